import { type Copier, escapeJson, type Flow, type ParseEvent } from '../format/index.ts'
import * as strings from '../format/strings.ts'
import type { OpenCall } from './call.ts'
import type { StrandWriter } from './strand-writer.ts'

const { between, lengthOf } = strings

/**
 * Takes deltas straight to their event while a mode's text is flowing. It decides nothing: what it cannot vouch for
 * goes to the scanner, at once or with the next delta, and since any split gives one result, that changes nothing.
 */
export class Shortcut {
  private flow: Flow | undefined = undefined
  private state = 0
  private writer: StrandWriter | undefined = undefined
  private call: OpenCall | undefined = undefined
  private copier: Copier | undefined = undefined

  constructor(private readonly scanner: { scan(text: string): readonly ParseEvent[] }) {}

  openProse(flow: Flow | undefined, writer: StrandWriter): void {
    this.flow = flow
    this.writer = writer
  }

  openCall(call: OpenCall): void {
    this.flow = call.flow
    if (this.flow === undefined) return
    this.writer = undefined
    this.call = call
    this.copier = call.copier
  }

  /** Returns the text that the scanner has yet to see. */
  close(): string {
    const deferred = this.flow?.deferred[this.state] ?? ''
    this.flow = undefined
    this.call = undefined
    this.copier = undefined
    this.state = 0
    return deferred
  }

  push(delta: string): readonly ParseEvent[] {
    const { flow, state, writer } = this
    if (flow === undefined) return this.scanner.scan(delta)
    const step = flow.follow(state, delta)
    if (step < 0) return this.scanner.scan(this.close() + delta)
    // Most deltas defer nothing, and go out as they came in.
    const text = (state | (step >> 1)) === 0 ? delta : this.defer(flow, delta, step >> 1)
    if (lengthOf(text) === 0) return []
    if (writer === undefined) return this.passArguments(flow, text, (state | (step & 1)) !== 0)
    writer.last = text
    return [{ type: writer.strand, text }]
  }

  /** What was deferred and the delta, less what `state` defers. */
  private defer({ deferred }: Flow, delta: string, state: number): string {
    const before = deferred[this.state] as string
    const keep = lengthOf(delta) - lengthOf(deferred[state] as string)
    this.state = state
    return keep >= 0 ? before + between(delta, 0, keep) : between(before, 0, lengthOf(before) + keep)
  }

  private passArguments(flow: Flow, text: string, isSpecial: boolean): readonly ParseEvent[] {
    const call = this.call as OpenCall
    const json = isSpecial && flow.kind === 'raw' ? escapeJson(text) : text
    const copied = this.copier === undefined ? lengthOf(json) : this.copier.copy(json, isSpecial)
    if (copied === lengthOf(json) && call.admits(copied))
      return [{ type: 'call-arguments', index: call.index, text: json }]
    call.write(between(json, 0, copied))
    return this.scanner.scan(between(json, copied, lengthOf(json)) + this.close())
  }
}
