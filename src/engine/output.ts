import type { ParseEvent, SpanKind, Strand, Trace } from '../format/index.ts'

/** Gathers the events of one push, and tells the trace what became of the text. */
export class Output {
  private events: ParseEvent[] | undefined = undefined

  constructor(readonly trace: Trace | undefined) {}

  /** Hands over the events so far. They are never touched again. */
  drain(): readonly ParseEvent[] {
    const { events } = this
    this.events = undefined
    return events ?? []
  }

  emit(event: ParseEvent): void {
    if (this.events === undefined) this.events = [event]
    else this.events.push(event)
  }

  text(type: Strand, text: string): void {
    const last = this.events?.[this.events.length - 1]
    if (last?.type === type) last.text += text
    else this.emit({ type, text })
  }

  arguments(index: number, text: string): void {
    const last = this.events?.[this.events.length - 1]
    if (last?.type === 'call-arguments') last.text += text
    else this.emit({ type: 'call-arguments', index, text })
  }

  account(kind: SpanKind, text: string): void {
    if (this.trace !== undefined && text !== '') this.trace(kind, text)
  }
}
