import type { ParseEvent, Strand, Trace } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import * as flows from '../scan/flow.ts'
import type { Flow } from '../scan/index.ts'
import type { Output } from './output.ts'
import { type Scanning, Shortcut } from './shortcut.ts'
import type { StopStrings } from './stop-strings.ts'
import type { Strands } from './strands.ts'

const { ANY_TEXT, hasSign, MARKER_START, SHORT_DELTA, SIGN } = flows
const { codeAt, isHalf, isLineBreak, lengthOf } = strings

/** Flags the characters that begin a stop string. */
const STOP_START = 2 * ANY_TEXT
/** What the backlog may weigh: its characters, and this much for each delta. */
const MAX_BACKLOG = 4096
const DELTA_WEIGHT = 32

/**
 * The shortcut for prose. Markdown and the watch for calls are shown its text late, in batches. While they are at rest,
 * a delta with no sign means nothing to them, so they are spared it.
 */
export class ProseShortcut extends Shortcut {
  private readonly strand: Strand
  private readonly trace: Trace | undefined
  private readonly stops: StopStrings | undefined
  private readonly flags: Uint8Array
  /** The flags of a delta that needs more than to be sent. */
  private cares = ANY_TEXT
  private hasCaughtUp = false
  private isAtRest = false
  /** The text that has been sent, and that they have yet to be shown. */
  private backlog = ''
  private weight = 0
  /** The last character of a delta that they have been spared since the backlog, or 0. */
  private spared = 0

  constructor(
    scanner: Scanning,
    flow: Flow,
    end: number,
    private readonly strands: Strands,
    private readonly output: Output,
  ) {
    super(scanner, flow, end)
    const { strand, stops } = strands.writer
    this.strand = strand
    this.trace = output.trace
    this.stops = stops
    this.flags = stops === undefined ? flow.flags : flow.flagsWith(stops.strings, STOP_START)
  }

  push(delta: string): readonly ParseEvent[] {
    const { flags } = this
    const length = lengthOf(delta)
    this.end += length
    if (length > SHORT_DELTA) return this.pushLong(delta)
    let found = 0
    let last = 0
    for (let at = 0; at < length; at++) {
      last = codeAt(delta, at)
      found |= flags[last & 0xff] as number
    }
    if (this.needsCare(found, last)) return this.read(delta, found, last)
    this.spared = last
    return this.send(delta)
  }

  override leave(position: number): void {
    const { strands } = this
    const backlog = this.takeBacklog()
    const length = lengthOf(backlog)
    this.backlog = ''
    this.weight = 0
    if (length === 0) return
    if (this.hasCaughtUp) strands.watch.skipTo(position - length)
    strands.follow(backlog, position - length)
    strands.writer.last = codeAt(backlog, length - 1)
  }

  private pushLong(delta: string): readonly ParseEvent[] {
    const last = codeAt(delta, lengthOf(delta) - 1)
    const found = this.flow.flagsInLong(delta) | (this.stops?.passes(delta) === false ? STOP_START : 0)
    if (this.needsCare(found, last)) return this.read(delta, found, last)
    this.spared = last
    return this.send(delta)
  }

  /** Whitespace, which is 0x20 or below, may be framing, and tells Markdown how the next line is indented. */
  private needsCare(found: number, last: number): boolean {
    return (found & this.cares) !== 0 || last <= 0x20 || isHalf(last)
  }

  private read(delta: string, found: number, last: number): readonly ParseEvent[] {
    const { flow, state, stops } = this
    let text = delta
    if (state !== 0 || (found & MARKER_START) !== 0 || isLineBreak(last) || isHalf(last)) {
      const step = flow.follow(state, delta, 0, lengthOf(delta))
      if (step < 0) return this.scan(delta)
      if ((state | (step >> 1)) !== 0) text = this.hold(delta, step >> 1)
    }
    const length = lengthOf(text)
    if (this.isAtRest && (found & SIGN) !== 0) this.isAtRest = !hasSign(delta)
    this.backlog = this.takeBacklog() + text
    this.weight += length + DELTA_WEIGHT
    if (this.weight > MAX_BACKLOG) this.catchUp()
    const mayStop = stops !== undefined && (found & STOP_START || state !== 0 || stops.isHolding) && !stops.passes(text)
    this.cares = this.isAtRest && this.state === 0 && !mayStop ? MARKER_START | SIGN | STOP_START : ANY_TEXT
    if (!mayStop) return length === 0 ? [] : this.send(text)
    stops.write(text)
    return stops.met === undefined ? this.output.drain() : this.scan('')
  }

  private send(text: string): readonly ParseEvent[] {
    const { strand, trace } = this
    if (trace !== undefined) trace(strand, text)
    return [{ type: strand, text }]
  }

  /** A delta is spared only if the backlog has no sign either, so its last character stands for both. */
  private takeBacklog(): string {
    const { spared } = this
    this.spared = 0
    return spared === 0 ? this.backlog : String.fromCharCode(spared)
  }

  private catchUp(): void {
    const { held } = this
    this.leave(this.end - lengthOf(held))
    this.isAtRest = this.strands.catchUp() && !hasSign(held)
    this.hasCaughtUp = true
  }
}
