import type { ParserOptions } from '../../catalog/index.ts'
import type { Diagnostic, Place } from '../../common/index.ts'
import type { StreamEvent } from '../events.ts'
import { type CallChecker, isForced, isVerdict } from './checker.ts'

const MISSING: Diagnostic = {
  code: 'missing-call',
  message: 'The tool choice demands a call, but the model made none.',
}

/** Puts one choice's held calls through the checker. Its finish event then lists all that speaks against them. */
export class TurnCheck {
  /** What the check has found that the parser had not. */
  readonly found: Diagnostic[] = []
  readonly #verdicts: Diagnostic[] = []
  #hasCall = false

  constructor(
    private readonly checker: CallChecker,
    private readonly rules: ParserOptions,
    /** A call that the engine parsed has no place in the output. */
    private readonly placeOf: (call: { index: number; id: string }) => Place | undefined,
  ) {}

  pass(events: readonly StreamEvent[]): readonly StreamEvent[] {
    const passed: StreamEvent[] = []
    /** The call whose events these are, and what the check has yet to say of it. */
    let open: { index: number; id: string; name: string; found: Diagnostic[] } | undefined
    for (const event of events) {
      if (event.type === 'call-start') {
        this.#hasCall = true
        open = { index: event.index, id: event.id, name: event.name, found: [] }
        passed.push(event)
      } else if (event.type === 'call-arguments' && open) {
        const { text, found } = this.checker.check(open.name, event.text)
        open.found = found
        passed.push({ ...event, text })
      } else if (event.type === 'diagnostic') {
        const { type, ...diagnostic } = event
        const isConfirmed = !open || !isVerdict(diagnostic) || open.found.some(({ code }) => code === event.code)
        // The parser has said it first, or has blamed what the check could mend.
        if (open) open.found = open.found.filter(({ code }) => code !== event.code)
        if (isConfirmed) passed.push(this.#noted(open ? { ...diagnostic, call: open.index } : diagnostic))
      } else if (event.type === 'call-end') {
        for (const each of open?.found ?? []) {
          const at = open && this.placeOf(open)
          passed.push(this.#added({ ...each, ...(at && { at }), call: event.index }))
        }
        open = undefined
        passed.push(event)
      } else if (event.type === 'finish') {
        const isMissing = isForced(this.rules) && !this.#hasCall && this.#verdicts.length === 0
        if (isMissing && event.reason === 'stop') passed.push(this.#added(MISSING))
        passed.push(this.#verdicts.length > 0 ? { ...event, diagnostics: this.#verdicts } : event)
      } else passed.push(event)
    }
    return passed
  }

  #added(diagnostic: Diagnostic): StreamEvent {
    this.found.push(diagnostic)
    return this.#noted(diagnostic)
  }

  #noted(diagnostic: Diagnostic): StreamEvent {
    // Of a call that was cut, nothing is sent that would need a verdict.
    const isOfSent = diagnostic.call !== undefined || diagnostic.code === MISSING.code
    if (isOfSent && isVerdict(diagnostic)) this.#verdicts.push(diagnostic)
    return { type: 'diagnostic', ...diagnostic }
  }
}
