import type { ParseEvent, SpanKind, Strand, TextEvent, Trace } from '../common/index.ts'

/** Gathers the events of one push, and tells the trace what became of the text. */
export class Output {
  private events: ParseEvent[] | undefined = undefined
  /** The last event, if more text may join it. */
  private last: TextEvent | undefined = undefined

  constructor(readonly trace: Trace | undefined) {}

  get isEmpty(): boolean {
    return this.events === undefined
  }

  /** Hands over the events so far. They are never touched again. */
  drain(): readonly ParseEvent[] {
    const { events } = this
    this.events = undefined
    this.last = undefined
    return events ?? []
  }

  emit(event: ParseEvent): void {
    this.last = undefined
    if (this.events === undefined) this.events = [event]
    else this.events.push(event)
  }

  text(type: Strand, text: string): void {
    const { last } = this
    if (last !== undefined && last.type === type) last.text += text
    else this.emitText({ type, text })
  }

  arguments(index: number, text: string): void {
    const { last } = this
    if (last !== undefined && last.type === 'call-arguments') last.text += text
    else this.emitText({ type: 'call-arguments', index, text })
  }

  private emitText(event: TextEvent): void {
    this.emit(event)
    this.last = event
  }

  traceAs(kind: SpanKind, text: string): void {
    if (this.trace !== undefined && text !== '') this.trace(kind, text)
  }
}
