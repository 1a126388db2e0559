import { lengthOf, type ParseEvent, type Place, STOP_REASONS, type Strand, type Trace } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { OpenCall } from './call.ts'
import { CallShortcut } from './call-shortcut.ts'
import type { TurnOptions } from './options.ts'
import { tailOf } from './prompt.ts'
import { Prose } from './prose.ts'
import { ProseShortcut } from './prose-shortcut.ts'
import type { Shortcut } from './shortcut.ts'
import type { Start } from './strands.ts'
import { Turn } from './turn.ts'

/** Reads one turn. */
export interface Parser {
  /** Reads the next piece of the output. The events are the caller's to keep. */
  push(delta: string): readonly ParseEvent[]
  /** Ends the turn with the engine's finish reason. The last of the events is `finish`. */
  end(finishReason?: string | null): readonly ParseEvent[]
  /** One of the caller's stop strings has been met, so the rest of the output is not needed. */
  readonly stopped: boolean
  /** Which one. */
  readonly stopString: string | undefined
  /** A `relabel` event may still come. */
  readonly mayRelabel: boolean
  /** Where each finished call stands in the output, from its opener to the end of its arguments. */
  readonly callPlaces: readonly Place[]
}

export class TurnParser implements Parser {
  private readonly turn: Turn
  private readonly prose: Prose
  private shortcut: Shortcut | undefined = undefined
  private ended = false
  /** How much text had come when the last shortcut began or ended. */
  private length = 0

  constructor(format: Format, options: TurnOptions, usualStart: Strand, trace?: Trace, whole?: string) {
    const tail =
      options.startsIn === undefined && options.prompt !== undefined ? tailOf(format, options.prompt).text : ''
    this.turn = new Turn(format, options, trace && tail ? skipping(tail.length, trace) : trace)
    this.prose = new Prose(this.turn, startOf(format, options, usualStart))
    if (tail !== '') this.readPrompt(tail)
    this.turn.whole = whole
  }

  get stopped(): boolean {
    return this.stopString !== undefined
  }

  get stopString(): string | undefined {
    return this.prose.strands.stops?.met
  }

  get mayRelabel(): boolean {
    const { guessed, isThinking } = this.prose.strands
    const { content, messages } = this.turn.format
    return guessed || (isThinking && content !== undefined && messages === undefined)
  }

  get callPlaces(): readonly Place[] {
    return this.turn.finishedCalls
  }

  push(delta: string): readonly ParseEvent[] {
    if (typeof delta !== 'string')
      throw new TypeError(`push() takes text, not ${delta === null ? 'null' : typeof delta}.`)
    return this.shortcut === undefined ? this.pushFirst(delta) : this.shortcut.push(delta)
  }

  /** Looks for a shortcut only when more text comes, since a whole text needs none. */
  private pushFirst(delta: string): readonly ParseEvent[] {
    const shortcut = this.findShortcut()
    if (shortcut === undefined) {
      this.length += lengthOf(delta)
      return this.scan(delta)
    }
    this.shortcut = shortcut
    return shortcut.push(delta)
  }

  end(finishReason?: string | null): readonly ParseEvent[] {
    const { turn } = this
    const given = finishReason ?? 'stop'
    this.feed(this.shortcut?.held ?? '')
    this.ended = true
    turn.scanner.end(STOP_REASONS.includes(given) ? 'stop' : 'cut')
    if (turn.scanner.halted) this.prose.strands.answer.pause()
    else this.prose.strands.watch.report()
    const reason = this.stopped || turn.hasRunOn ? 'stop' : given
    if (turn.isForced && turn.calls === 0)
      turn.report('missing-call', 'The tool choice demands a call, but the model made none.', this.endPlace)
    const hasCalls = STOP_REASONS.includes(reason) && turn.finishedCalls.length > 0
    turn.output.emit({ type: 'finish', reason: turn.hasCutCall ? 'length' : hasCalls ? 'tool_calls' : reason })
    return turn.output.drain()
  }

  /** Reads text that the shortcut cannot. */
  scan(delta: string): readonly ParseEvent[] {
    this.feed(delta)
    return this.turn.output.drain()
  }

  private get endPlace(): Place {
    const end = this.stopped ? this.turn.promptLength : this.length
    return { start: end, end }
  }

  private findShortcut(): Shortcut | undefined {
    const { prose } = this
    const { scanner, output } = this.turn
    const { mode } = scanner
    if (!scanner.isIdle || !output.isEmpty || this.ended) return undefined
    if (mode === prose) {
      const { flow } = prose
      return flow && new ProseShortcut(this, flow, this.length, prose.strands, output)
    }
    if (!(mode instanceof OpenCall)) return undefined
    const { flow } = mode
    return flow && new CallShortcut(this, flow, this.length, mode, output)
  }

  private feed(delta: string): void {
    if (this.ended) throw new Error('This parser has ended. Create one for each turn.')
    const { shortcut } = this
    const { scanner } = this.turn
    if (shortcut !== undefined) {
      this.length = shortcut.end
      scanner.position = shortcut.end - lengthOf(delta)
      shortcut.leave(scanner.position)
      this.shortcut = undefined
    }
    scanner.push(delta)
  }

  /** Runs the prompt's own part of the turn through the same modes, unheard, except for a call that it leaves open. */
  private readPrompt(tail: string): void {
    const { turn, prose } = this
    const { scanner, output, compiled } = turn
    const { strands } = prose
    const { stops } = strands
    if (stops) stops.muted = true
    // What a lookahead still held at the end of the prompt would be read again as output.
    turn.unquotedUntil = turn.promptLength = this.length = tail.length
    turn.thoughtEnd = { at: tail.length, closes: false }
    scanner.push(tail)
    const opensCall = compiled.triggers.some((trigger) => scanner.held.includes(trigger))
    if (!opensCall) scanner.flush('cut')
    if (stops) stops.muted = false
    strands.watch.forget()
    strands.writer.forgetWhitespace()
    strands.mayOpen ||= strands.isThinking && !strands.writer.begun
    prose.strippingRuledOut &&= turn.afterCall !== prose
    prose.strippingRuledOut ||= strands.thought.begun || strands.answer.begun

    const events = output.drain()
    const hasOpenCall =
      events.findLast(({ type }) => type === 'call-start' || type === 'call-end')?.type === 'call-start'
    if (hasOpenCall) for (const event of events) if (event.type.startsWith('call-')) output.emit(event)
    if (!hasOpenCall) turn.calls = turn.finishedCalls.length = 0
  }
}

function startOf({ reasoning, messages }: Format, { startsIn, prompt, assume }: TurnOptions, usual: Strand): Start {
  if (startsIn !== undefined) return { strand: startsIn, guessed: false }
  // A header says what each message is, so there is nothing to guess.
  if (prompt !== undefined || messages !== undefined || reasoning === undefined)
    return { strand: 'content', guessed: false }
  return { strand: assume ?? usual, guessed: true }
}

/** A trace that does not hear of the first `length` characters. */
function skipping(length: number, trace: Trace): Trace {
  let left = length
  return (kind, text) => {
    if (text.length > left) trace(kind, text.slice(left))
    left = Math.max(0, left - text.length)
  }
}
