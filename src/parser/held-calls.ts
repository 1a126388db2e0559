/** `holdCalls`, for a parser's own calls and for those that an engine has parsed. */
import type { ParseEvent, Place, ToolCall } from '../common/index.ts'
import type { Parser } from './parser.ts'

type DiagnosticEvent = Extract<ParseEvent, { type: 'diagnostic' }>

interface HeldCall extends ToolCall {
  diagnostics: DiagnosticEvent[]
}

const CUT: DiagnosticEvent = { type: 'diagnostic', code: 'cut-call', message: 'The output ends inside a call.' }
const CUT_CODES = [CUT.code, 'limit-exceeded']

/**
 * Lets each call out when it has finished: its start, all its arguments, its diagnostics and its end.
 * A cut call is only quoted in the diagnostic that says so, and takes up no index.
 */
export class CallHolder {
  readonly #open = new Map<number, HeldCall>()
  /** The index under which each finished call went out. */
  readonly #sent = new Map<number | undefined, number>()

  pass(events: readonly ParseEvent[]): readonly ParseEvent[] {
    if (events.length === 1 && isProse(events[0] as ParseEvent)) return events
    const passed: ParseEvent[] = []
    for (let at = 0; at < events.length; at++) {
      const event = events[at] as ParseEvent
      if (event.type === 'call-start')
        this.#open.set(event.index, { id: event.id, name: event.name, arguments: '', diagnostics: [] })
      else if (event.type === 'call-arguments') (this.#open.get(event.index) as HeldCall).arguments += event.text
      else if (event.type === 'diagnostic') this.#report(event, passed)
      else if (event.type !== 'call-end') passed.push(event)
      else if (event.complete) this.#send(event.index, passed)
      else {
        const next = events[at + 1]
        const isExplained = next?.type === 'diagnostic' && CUT_CODES.includes(next.code)
        this.#withhold(event.index, isExplained ? next : CUT, passed)
        if (isExplained) at++
      }
    }
    return passed
  }

  #send(own: number, passed: ParseEvent[]): void {
    const { id, name, arguments: text, diagnostics } = this.#close(own)
    const index = this.#sent.size
    this.#sent.set(own, index)
    passed.push({ type: 'call-start', index, id, name }, { type: 'call-arguments', index, text })
    for (const diagnostic of diagnostics) this.#report(diagnostic, passed)
    passed.push({ type: 'call-end', index, complete: true })
  }

  #withhold(own: number, why: DiagnosticEvent, passed: ParseEvent[]): void {
    const { name, arguments: text, diagnostics } = this.#close(own)
    const quoting = { ...why, message: `${why.message} This was held back: ${name} ${text}` }
    for (const diagnostic of [...diagnostics, quoting]) this.#report(diagnostic, passed)
  }

  #close(own: number): HeldCall {
    const call = this.#open.get(own) as HeldCall
    this.#open.delete(own)
    return call
  }

  /** A diagnostic waits with its call, whose index is not known until that has finished. */
  #report(event: DiagnosticEvent, passed: ParseEvent[]): void {
    const { call: own, ...diagnostic } = event
    const holder = own === undefined ? this.#open.values().next().value : this.#open.get(own)
    const call = this.#sent.get(own)
    if (holder) holder.diagnostics.push(event)
    else passed.push(call === undefined ? diagnostic : { ...event, call })
  }
}

const isProse = ({ type }: ParseEvent): boolean => type === 'content' || type === 'reasoning'

/** The same parser, with its calls held. */
export class HoldingParser implements Parser {
  readonly #holder = new CallHolder()

  constructor(private readonly parser: Parser) {}

  get stopped(): boolean {
    return this.parser.stopped
  }

  get stopString(): string | undefined {
    return this.parser.stopString
  }

  get callPlaces(): readonly Place[] {
    return this.parser.callPlaces
  }

  get mayRelabel(): boolean {
    return this.parser.mayRelabel
  }

  push(delta: string): readonly ParseEvent[] {
    return this.#holder.pass(this.parser.push(delta))
  }

  end(finishReason?: string | null): readonly ParseEvent[] {
    return this.#holder.pass(this.parser.end(finishReason))
  }
}
