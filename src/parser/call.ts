import type { BodyReader, CallSink, Cause, Copier } from '../bodies/body.ts'
import { codeAt, type DiagnosticCode, type JsonSchema, lengthOf, sliceOf } from '../common/index.ts'
import type { Identity } from '../format/index.ts'
import { shapeId } from '../format/index.ts'
import type { Ending, Flow, Markers, Match } from '../scan/index.ts'
import type { CallRules } from './call-rules.ts'
import { Closing, type ClosingCall } from './closing.ts'
import { uniqueText } from './ids.ts'
import type { TurnOptions } from './options.ts'
import { OtherBodies } from './other-bodies.ts'
import type { TurnMode } from './scanner.ts'
import type { Turn } from './turn.ts'

/** A `live` call is being sent. One that is `cut` at a limit has ended for the client, but is still read past. */
type CallState = 'unnamed' | 'live' | 'dropped' | 'cut'

/** A call, from its opener to its closer. Its body reads the arguments; this decides what becomes of them. */
export class OpenCall implements TurnMode, CallSink, ClosingCall {
  parameters: JsonSchema | undefined = undefined
  name: string | undefined = undefined
  index = -1
  lastWritten = 0
  /** Where in the output the call begins. */
  private readonly start: number
  private bodyEnd = 0
  /** The marker that is being taken, which is the cause of most diagnostics. */
  private marker: string
  private hasTriedOthers = false
  private body: BodyReader
  private state: CallState = 'unnamed'
  private size = 0
  private readonly maxSize: number
  private readonly isRepeat: boolean
  /** Arguments that came before the name. */
  private early = ''
  /** The text of a call that may be dropped, for its diagnostic. */
  private source = ''
  private dropReason = 'The call has no name'
  private expected: 'closer' | 'stop' | undefined = undefined

  constructor(
    private readonly turn: Turn,
    private readonly rules: CallRules,
    /** Where the turn goes on. */
    private readonly after: TurnMode,
    private readonly identity: Identity,
    opener: string,
  ) {
    this.start = turn.scanner.position
    this.marker = opener
    this.maxSize = turn.limits.callSize
    this.isRepeat = turn.thoughtCalls?.repeats?.has(turn.scanner.position) === true
    turn.enter(this)
    turn.signal?.('opened')
    if (identity.name !== undefined) this.identify(identity.name, identity.id)
    this.marker = ''
    this.body = rules.parts.reader(this)
  }

  get markers(): Markers<unknown> {
    return this.body.markers
  }

  get position(): number {
    return this.turn.scanner.position
  }

  get isLive(): boolean {
    return this.state === 'live'
  }

  get flow(): Flow | undefined {
    return this.isLive ? this.body.flow : undefined
  }

  get copier(): Copier | undefined {
    return this.body.copier
  }

  /** Counts arguments that are about to go out, unless they would pass the limit. */
  admits(length: number): boolean {
    if (this.size + length > this.maxSize) return false
    this.size += length
    return true
  }

  take(match: Match<unknown>): boolean {
    this.marker = match.text
    const isTaken = this.body.take(match)
    this.marker = ''
    if (!isTaken) return false
    this.noteText(match.text)
    this.moveOn(lengthOf(match.text))
    return true
  }

  read(text: string, at: number): number {
    // A lookahead may be decided by the arguments' first character, so a dry run reads that one alone.
    const readsOne = this.size === 0 && this.state === 'live' && this.turn.isDryRun
    const end = this.body.read(readsOne ? sliceOf(text, 0, at + 1) : text, at)
    if (this.state !== 'live' || this.turn.output.trace !== undefined) this.noteText(sliceOf(text, at, end))
    if (this.expected !== undefined) this.moveOn(end - at)
    return end
  }

  unfinished(text: string, ending: Ending): boolean {
    if (ending === 'stop' && text.trim() === '') return false
    if (this.body.unfinished?.(text) === false) return false
    this.body.end(false)
    this.noteText(text, 'problem')
    this.endCut(text)
    return true
  }

  end(ending: Ending): void {
    this.endHere(ending)
    this.turn.scanner.mode.end(ending)
  }

  identify(written: string, id?: string): void {
    const { turn } = this
    let name = written
    let tool = turn.tool(name)
    if (tool === undefined) {
      name = turn.nameFor(written)
      tool = turn.tool(name)
    }
    this.name = name
    this.parameters = tool?.parameters
    const dropReason = this.isRepeat ? 'The call repeats one before it in the reasoning' : reasonToDrop(turn, name)
    if (this.state !== 'unnamed') return
    if (dropReason !== undefined) {
      this.state = 'dropped'
      this.dropReason = dropReason
    } else if (turn.calls > turn.limits.calls) this.state = 'cut'
    else this.announce(name, id)
    // That is no flaw in the call's markup, so no lookahead hears of it.
    if (name !== written)
      this.report('bent-markup', `Read "${written}" as the tool "${name}".`, this.placeOfName(written))
    if (tool === undefined && turn.options.tools !== undefined) {
      if (dropReason === undefined)
        this.report(
          'undeclared-tool',
          `The model called "${name}", which is not among the tools.`,
          this.placeOfName(name),
        )
      turn.signal?.('undeclared')
    }
    turn.signal?.('named')
    if (this.early !== '') this.write(this.early)
  }

  isNamed(written: string): boolean {
    return this.turn.nameFor(written) === this.name
  }

  causeOf(text: string, argument?: string): Cause {
    return { ...this.turn.placeOf(text), argument }
  }

  write(json: string): void {
    if (lengthOf(json) === 0) return
    if (this.state === 'unnamed') this.early = this.hold(this.early, json)
    this.lastWritten = codeAt(json, lengthOf(json) - 1)
    if (!this.isLive) return
    const { turn } = this
    if (turn.isDryRun && this.size === 0 && json.startsWith('{')) turn.signal?.('arguments')
    if (this.admits(lengthOf(json))) turn.output.arguments(this.index, json)
    else this.overflow(json)
  }

  hold(held: string, more: string): string {
    if (this.size + lengthOf(held) + lengthOf(more) > this.maxSize) this.overflow('')
    return this.state === 'cut' ? more : held + more
  }

  nest(depth: number): boolean {
    const { limits } = this.turn
    if (depth > limits.depth) this.exceed(`${limits.depth} levels of nesting (limits.depth)`)
    return depth <= limits.depth
  }

  mended(message: string, cause?: Cause): void {
    this.report('bent-markup', message, cause)
    this.turn.signal?.('malformed')
  }

  skipped(text: string, start = this.position - lengthOf(text), end = start + lengthOf(text)): void {
    if (text === '' || text.trim() === '') return
    this.report('skipped-text', `Skipped text inside a call: ${text.trim()}`, {
      start: Math.max(this.start, start),
      end,
    })
    this.turn.signal?.('malformed')
  }

  invalid(message: string, cause?: Cause): void {
    this.report('invalid-arguments', message, cause)
    this.turn.signal?.('invalid')
  }

  expectObject(): void {
    if (this.isLive) this.turn.signal?.('arguments')
  }

  doubt(): void {
    this.turn.signal?.('foreign')
  }

  report(code: DiagnosticCode, message: string, cause: Cause = this.turn.placeOf(this.marker)): void {
    if (this.state !== 'cut') this.turn.report(code, message, cause, this.index < 0 ? undefined : this.index)
  }

  tryOtherBodies(otherwise: () => void): void {
    if (this.hasTriedOthers) otherwise()
    else this.enter(new OtherBodies(this, this.rules.otherBodies, otherwise))
    this.hasTriedOthers = true
  }

  enter(reader: BodyReader): void {
    this.body = reader
  }

  expectCloser(): void {
    this.expected = 'closer'
  }

  expectStop(): void {
    this.expected = 'stop'
  }

  /** Tells the trace that text is the call's, and keeps it while the call may yet be dropped. */
  noteText(text: string, kind: 'call' | 'problem' = 'call'): void {
    if (this.state === 'unnamed' || this.state === 'dropped') this.source = this.hold(this.source, text)
    this.turn.output.traceAs(this.state === 'dropped' || this.state === 'cut' ? 'problem' : kind, text)
  }

  /** Ends the call as one that the model finished, with or without its closers. */
  endWhole(closed: boolean): void {
    const { turn, identity } = this
    const lateName = this.state === 'unnamed' ? identity.nameLater?.(this.early) : undefined
    if (lateName !== undefined) this.identify(lateName, identity.id)
    if (this.state === 'live') {
      if (this.size === 0) turn.output.arguments(this.index, '{}')
      turn.output.emit({ type: 'call-end', index: this.index, complete: true })
      turn.finishedCalls.push(turn.inOutput(this.start, this.bodyEnd))
    } else this.reportDropped()
    turn.signal?.(closed ? 'closed' : 'unclosed')
    turn.enter(this.after)
  }

  /** The turn ends with the arguments whole, before the call's last closer. */
  endUnclosed(ending: Ending, hasCloser: boolean): void {
    if (ending === 'cut') this.endCut('')
    else {
      if (!this.rules.closesUnseen && this.rules.closerLines.length > 0) this.mended('The call lacks a closer.')
      this.endWhole(hasCloser)
    }
  }

  private announce(name: string, id: string | undefined): void {
    const { turn } = this
    const index = turn.calls++
    this.state = 'live'
    this.index = index
    this.source = ''
    id ??= shapeId(turn.format, { name, index, unique: uniqueText() })
    turn.output.emit({ type: 'call-start', index, id, name })
    if (index === turn.limits.calls) this.exceed(`${index} calls in a turn (limits.calls)`)
  }

  /** `length` is that of the text which has just been read. */
  private moveOn(length: number): void {
    if (this.expected === undefined) return
    this.bodyEnd = this.position + length
    if (this.expected === 'stop') this.endHere('stop')
    else if (this.rules.closerLines.length === 0) this.endWhole(true)
    else this.turn.enter(new Closing(this.turn, this.rules, this))
  }

  /** The turn ends inside the body. */
  endHere(ending: Ending): void {
    this.bodyEnd ||= this.position
    const isWhole = this.body.end(ending === 'stop') || (this.rules.closesUnseen && this.size === 0)
    if (this.expected === 'closer' && this.rules.closerLines.length === 0) this.endWhole(true)
    else if (isWhole) this.endUnclosed(ending, false)
    else this.endCut('')
  }

  private endCut(held: string): void {
    const { turn } = this
    const rest = this.state === 'unnamed' ? this.source : held
    const place = { start: this.start, end: this.position + held.length }
    if (this.state === 'dropped') this.reportDropped()
    else this.markCut('cut-call', `The output ends inside a call${rest.trim() === '' ? '.' : `, at: ${rest}`}`, place)
    turn.signal?.('cut')
    turn.enter(turn.afterCall)
  }

  /** Sends as much of the JSON as the size limit has room for, and cuts the call. */
  private overflow(json: string): void {
    const fitting = json.slice(0, this.maxSize - this.size).replace(/[\ud800-\udbff]$/, '')
    if (fitting !== '') this.turn.output.arguments(this.index, fitting)
    this.size += json.length
    this.exceed(`${this.maxSize} characters (limits.callSize)`)
  }

  private exceed(limit: string): void {
    this.markCut('limit-exceeded', `The call is cut at the limit of ${limit}.`, { start: this.start, end: this.start })
    this.turn.signal?.('over-limit')
  }

  private markCut(code: DiagnosticCode, message: string, cause: Cause): void {
    const { turn } = this
    if (this.state === 'live') turn.output.emit({ type: 'call-end', index: this.index, complete: false })
    this.report(code, message, cause)
    turn.hasCutCall = true
    this.state = 'cut'
    this.source = ''
    this.early = ''
  }

  private reportDropped(): void {
    const { start, source } = this
    this.report('dropped-call', `${this.dropReason}, so this was dropped: ${source}`, {
      start,
      end: start + source.length,
    })
  }

  /** Where the marker that is being taken spells the name, or else that whole marker. */
  private placeOfName(name: string): Cause {
    const at = this.marker.lastIndexOf(name)
    return at < 0
      ? this.turn.placeOf(this.marker)
      : { start: this.position + at, end: this.position + at + name.length }
  }
}

/** Why the request rules a call out, if it does. */
function reasonToDrop({ options, calls }: Turn, name: string): string | undefined {
  return options.tools?.length === 0 ? 'The request has no tools' : ruledOut(options, calls, name)
}

/** Why the tool choice or the limit rules out a call that follows `calls` others, if either does. */
export function ruledOut(options: TurnOptions, calls: number, name: string): string | undefined {
  const chosenTool = typeof options.toolChoice === 'object' ? options.toolChoice?.function?.name : undefined
  if (options.toolChoice === 'none') return 'The tool choice is "none"'
  if (chosenTool !== undefined && name !== chosenTool) return `The tool choice is "${chosenTool}"`
  if (calls >= (options.maxCalls ?? Number.POSITIVE_INFINITY)) return `The request allows ${options.maxCalls} call(s)`
  return undefined
}
