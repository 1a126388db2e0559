import type { ParseEvent, SpanKind } from '../common/index.ts'
import { inert, oneLine, paint, type Style } from './terminal.ts'

/** The colour of each kind of text, in every command. */
export const STYLES: Record<SpanKind, Style> = {
  reasoning: 'magenta',
  content: 'green',
  call: 'cyan',
  framing: 'gray',
  problem: 'red',
}

/** The line that opens a field. */
export function heading(kind: SpanKind, title: string, detail = ''): string {
  return `${paint('bold', paint(STYLES[kind], `── ${oneLine(title)}`))}${detail && `  ${inert(detail)}`}\n`
}

/** Turns events into text for a terminal, with a heading wherever the strand changes. */
export class StrandView {
  private strand: string | undefined
  private atLineStart = true

  show(events: readonly ParseEvent[]): string {
    return events.map((event) => this.showOne(event)).join('')
  }

  private showOne(event: ParseEvent): string {
    switch (event.type) {
      case 'reasoning':
      case 'content':
        return this.enter(event.type, event.type, event.type) + this.text(event.type, event.text)
      case 'call-start':
        return this.enter(`call ${event.index}`, 'call', `call ${event.name}`, event.id)
      case 'call-arguments':
        return this.enter(`call ${event.index}`, 'call', 'call, continued') + this.text('call', event.text)
      case 'call-end':
        return event.complete ? '' : this.heading('problem', 'cut', 'this call is unfinished and must not be run')
      case 'relabel':
        return this.heading('problem', 'relabel', `the text so far was really ${event.as}`)
      case 'diagnostic':
        return this.heading('problem', event.code, event.message)
      case 'finish':
        return this.heading('framing', 'finish', event.reason)
    }
  }

  private enter(strand: string, kind: SpanKind, title: string, detail?: string): string {
    const line = strand === this.strand ? '' : this.heading(kind, title, detail)
    this.strand = strand
    return line
  }

  private heading(kind: SpanKind, title: string, detail?: string): string {
    const lineBreak = this.atLineStart ? '' : '\n'
    this.strand = undefined
    this.atLineStart = true
    return lineBreak + heading(kind, title, detail)
  }

  private text(kind: SpanKind, text: string): string {
    this.atLineStart = text.endsWith('\n')
    return paint(STYLES[kind], inert(text))
  }
}
