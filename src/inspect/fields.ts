/** The message as a client holds it, in a form that can be read at any step without going through the steps before. */
import type { ParseEvent, SpanKind, Strand } from '../common/index.ts'
import { countUpTo, type Timeline } from './timeline.ts'

/** How a field is headed from a step on. */
export interface Heading {
  kind: SpanKind
  title: string
  /** A warning beside the title. */
  note?: string
}

/** The reasoning, the answer, a call, a diagnostic or the finish reason. */
export class Field {
  /** All that it comes to. */
  text = ''
  /** The steps that change it, in order. */
  readonly changes: number[] = []
  private readonly lengths: number[] = []
  private readonly headings: (Heading | undefined)[] = []

  constructor(
    readonly part: Strand | 'call' | 'diagnostic' | 'finish',
    step: number,
    heading: Heading,
  ) {
    this.head(step, heading)
  }

  /** With no heading, the field is gone. */
  head(step: number, heading: Heading | undefined): void {
    this.changes.push(step)
    this.lengths.push(this.text.length)
    this.headings.push(heading)
  }

  add(step: number, text: string): this {
    this.text += text
    this.head(step, this.headings.at(-1))
    return this
  }

  /** Nothing, if the field is not there after `step`. */
  headingAt(step: number): Heading | undefined {
    return this.headings[countUpTo(this.changes, step) - 1]
  }

  lengthAt(step: number): number {
    return this.lengths[countUpTo(this.changes, step) - 1] ?? 0
  }
}

const ORDER: Field['part'][] = ['reasoning', 'content', 'call', 'diagnostic', 'finish']

/** Every field that the message has at any step, in the order in which they are shown. */
export function fieldsOf({ steps, drafts }: Timeline): Field[] {
  const fields: Field[] = []
  const prose = new Map<Strand, Field>()
  const calls = new Map<number, { field: Field; title: string }>()
  const begin = (...args: ConstructorParameters<typeof Field>) => fields[fields.push(new Field(...args)) - 1] as Field
  const write = (strand: Strand, step: number, text: string) => {
    const field = prose.get(strand) ?? begin(strand, step, { kind: strand, title: strand })
    prose.set(strand, field.add(step, text))
  }
  const headCall = (index: number, step: number, kind: SpanKind, note?: string) => {
    const call = calls.get(index)
    call?.field.head(step, { kind, title: call.title, note })
  }

  function take(event: ParseEvent, step: number): unknown {
    switch (event.type) {
      case 'reasoning':
      case 'content':
        return write(event.type, step, event.text)
      case 'relabel': {
        const text = (prose.get('reasoning')?.text ?? '') + (prose.get('content')?.text ?? '')
        for (const field of prose.values()) field.head(step, undefined)
        prose.clear()
        return text && write(event.as, step, text)
      }
      case 'call-start': {
        const title = `call ${event.name}`
        return calls.set(event.index, { title, field: begin('call', step, { kind: 'call', title, note: 'open' }) })
      }
      case 'call-arguments':
        return calls.get(event.index)?.field.add(step, event.text)
      case 'call-end':
        if (event.complete) return headCall(event.index, step, 'call')
        return headCall(event.index, step, 'problem', 'cut, so it must not be run')
      case 'diagnostic':
        return begin('diagnostic', step, { kind: 'problem', title: event.code }).add(step, event.message)
      case 'finish':
        return begin('finish', step, { kind: 'framing', title: 'finish' }).add(step, event.reason)
    }
  }

  for (const [step, events] of steps.entries()) for (const event of events) take(event, step)
  for (const { call, step } of drafts) calls.get(call)?.field.head(step, undefined)
  return fields.sort((a, b) => ORDER.indexOf(a.part) - ORDER.indexOf(b.part))
}
