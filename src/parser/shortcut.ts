import type { Copier } from '../bodies/body.ts'
import { escapeJson, type ParseEvent, type Strand } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import * as flows from '../scan/flow.ts'
import type { Flow } from '../scan/index.ts'
import type { OpenCall } from './call.ts'
import type { CallWatch } from './call-watch.ts'
import type { MarkdownCode } from './markdown.ts'
import type { Output } from './output.ts'
import type { StrandWriter } from './strand-writer.ts'
import type { Strands } from './strands.ts'

const { ANY_TEXT, CODE_MARK, MARKER_START } = flows
const { sliceOf, codeAt, isHalf, isLineBreak, lengthOf } = strings

/** Reads any text the long way, and so ends a shortcut. */
export interface Scanning {
  scan(text: string): readonly ParseEvent[]
}

/**
 * Takes deltas straight to their event while a mode's text only passes through. It reads no marker: what may be one goes to
 * the scanner, at once or with the next delta, and since any split gives one result, that changes nothing.
 */
export abstract class Shortcut {
  /** Where in the output the text so far ends. */
  end = 0
  /** The text that the scanner has yet to see. */
  held = ''
  /** The flow's number for that text, 0 for none. So `state | nextState` is 0 if none was held, and none is now. */
  protected state = 0

  constructor(
    protected readonly scanner: Scanning,
    protected readonly flow: Flow,
  ) {}

  abstract push(delta: string): readonly ParseEvent[]

  /** Gives up, and has the scanner read what was held and the delta. */
  protected scan(delta: string): readonly ParseEvent[] {
    return this.scanner.scan(this.held + delta)
  }

  /** Moves on to `state`. Returns what was held and the delta, less what is held now. */
  protected hold(delta: string, state: number): string {
    const before = this.held
    const after = this.flow.held[state] as string
    this.state = state
    this.held = after
    if (state === 0) return before + delta
    const keep = lengthOf(delta) - lengthOf(after)
    return keep > 0 ? before + sliceOf(delta, 0, keep) : sliceOf(before, 0, lengthOf(before) + keep)
  }
}

export class ProseShortcut extends Shortcut {
  private readonly writer: StrandWriter
  private readonly code: MarkdownCode
  private readonly watch: CallWatch
  /** The flags of a delta that needs more than to be sent. */
  private cares = ANY_TEXT

  constructor(scanner: Scanning, flow: Flow, { writer, code, watch }: Strands) {
    super(scanner, flow)
    this.writer = writer
    this.code = code
    this.watch = watch
  }

  push(delta: string): readonly ParseEvent[] {
    const { writer } = this
    const length = lengthOf(delta)
    if (length === 0) return []
    this.end += length
    const last = codeAt(delta, length - 1)
    const found = this.flow.flagsIn(delta)
    if (found & this.cares || last <= 0x20 || isHalf(last)) return this.read(delta, found)
    writer.last = this.code.last = last
    return [{ type: writer.strand, text: delta }]
  }

  private read(delta: string, flags: number): readonly ParseEvent[] {
    const { flow, state, writer, code, watch } = this
    const length = lengthOf(delta)
    let text = delta
    let last = codeAt(delta, length - 1)
    let found = flags
    this.cares = ANY_TEXT
    if (state !== 0 || mustWait(last) || found & MARKER_START) {
      const step = flow.follow(state, delta, 0, length)
      if (step < 0) return this.scan(delta)
      const nextState = step >> 1
      if ((state | nextState) !== 0) text = this.hold(delta, nextState)
      if (nextState !== 0) {
        if (text === '') return []
        last = codeAt(text, lengthOf(text) - 1)
      }
      found |= flow.heldFlags[state] as number
    }
    // Markdown can mostly skip a delta that has no code mark and does not end in whitespace (0x20 or below).
    if (found & CODE_MARK || last <= 0x20 || code.needsAllText) code.read(text)
    if (found & watch.wants) watch.read(text, this.end - lengthOf(this.held) - lengthOf(text))
    if (this.state === 0 && !code.needsAllText) this.cares = MARKER_START | CODE_MARK | watch.wants
    writer.last = code.last = last
    return [{ type: writer.strand, text }]
  }
}

/** The same where there is a trace, as there is for token ids. The scanner tells it of the text that it reads itself. */
export class TracedShortcut extends ProseShortcut {
  private hasScanned = false

  constructor(
    scanner: Scanning,
    flow: Flow,
    strands: Strands,
    private readonly output: Output,
  ) {
    super(scanner, flow, strands)
  }

  protected override scan(delta: string): readonly ParseEvent[] {
    this.hasScanned = true
    return super.scan(delta)
  }

  override push(delta: string): readonly ParseEvent[] {
    const events = super.push(delta)
    const event = this.hasScanned ? undefined : (events[0] as { type: Strand; text: string } | undefined)
    if (event !== undefined) this.output.traceAs(event.type, event.text)
    return events
  }
}

/** A line break at the end of a delta may be framing, and half a surrogate pair needs its other half. */
function mustWait(last: number): boolean {
  return isLineBreak(last) || isHalf(last)
}

export class CallShortcut extends Shortcut {
  /** Absent for a raw string. */
  private readonly copier: Copier | undefined

  constructor(
    scanner: Scanning,
    flow: Flow,
    private readonly call: OpenCall,
    private readonly output: Output,
  ) {
    super(scanner, flow)
    this.copier = flow.kind === 'raw' ? undefined : call.copier
  }

  push(delta: string): readonly ParseEvent[] {
    const { call, copier, state } = this
    const size = lengthOf(delta)
    this.end += size
    const step = this.flow.follow(state, delta, 0, size)
    if (step < 0) return this.scan(delta)
    const nextState = step >> 1
    const text = (state | nextState) === 0 ? delta : this.hold(delta, nextState)
    // A step's low bit says this of the delta. Of held text it is not known.
    const mayNeedEscape = (state | (step & 1)) !== 0
    if (copier === undefined) return this.pushRaw(mayNeedEscape ? escapeJson(text) : text)
    const length = lengthOf(text)
    if (length === 0) return []
    const copied = copier.copy(text, mayNeedEscape)
    const json = copier.release(copied === length ? text : sliceOf(text, 0, copied))
    const sent = lengthOf(json)
    if (copied < length || !call.admits(sent)) return this.convert(text, json, copied)
    return sent === 0 ? [] : [{ type: 'call-arguments', index: call.index, text: json }]
  }

  private pushRaw(json: string): readonly ParseEvent[] {
    const { call } = this
    const length = lengthOf(json)
    if (length === 0) return []
    if (!call.admits(length)) return this.convert(json, json, length)
    call.lastWritten = codeAt(json, length - 1)
    return [{ type: 'call-arguments', index: call.index, text: json }]
  }

  /** Sends what was copied, and has the rest converted or else scanned. */
  private convert(json: string, sure: string, copied: number): readonly ParseEvent[] {
    const { call, copier } = this
    const length = lengthOf(json)
    call.write(sure)
    const end = copier === undefined ? copied : copier.convert(json, copied)
    return end === length && call.isLive
      ? this.output.drain()
      : this.scanner.scan(sliceOf(json, end, length) + this.held)
  }
}
