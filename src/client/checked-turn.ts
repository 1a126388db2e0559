/** A choice's turn as `retries` sees it, and how a later try amends it. */
import { callKey } from '../catalog/calls.ts'
import type { Diagnostic, ToolCall } from '../common/index.ts'
import { mintId } from '../common/wire.ts'
import { isFault, isVerdict } from '../stream/check/checker.ts'
import type { Finish, StreamEvent } from '../stream/events.ts'

export interface CheckedCall extends ToolCall {
  diagnostics: Diagnostic[]
}

export const isBad = (call: CheckedCall): boolean => call.diagnostics.some(isFault)

/** These say that some of a turn was meant as a call, and did not become one. */
const ATTEMPTS = ['call-as-text', 'quoted-call', 'dropped-call']

export class CheckedTurn {
  reasoning = ''
  content = ''
  calls: CheckedCall[] = []
  /** The diagnostic of a forced call that was not made. */
  missing: Diagnostic | undefined
  finish: Finish | undefined
  /** It tried to make a call that did not count, so its words are no answer. */
  hasFailedCall = false
  /** The part of the answer that the client has not been sent. */
  #unsent = ''

  /** `report` is told at once of the diagnostics that hold whatever becomes of the calls. */
  constructor(
    readonly index: number,
    private readonly isForced: boolean,
    private readonly report: (diagnostic: Diagnostic) => void,
  ) {}

  get faults(): Diagnostic[] {
    return [...this.calls.flatMap((call) => call.diagnostics.filter(isFault)), ...(this.missing ? [this.missing] : [])]
  }

  /** The model ended it by itself, and no limit or filter did. */
  get isWhole(): boolean {
    return this.finish?.reason === 'stop' || this.finish?.reason === 'tool_calls'
  }

  /** Takes an event, and says whether it can go on to the client now. A forced turn's answer may be in place of its call. */
  take(event: StreamEvent): boolean {
    if (event.type === 'reasoning') this.reasoning += event.text
    else if (event.type === 'content') this.content += event.text
    else if (event.type === 'finish') this.finish = event
    else if (event.type === 'call-start')
      this.calls.push({ id: event.id, name: event.name, arguments: '', diagnostics: [] })
    else if (event.type === 'call-arguments') (this.calls[event.index] as CheckedCall).arguments = event.text
    else if (event.type === 'diagnostic') {
      const { type, ...diagnostic } = event
      this.hasFailedCall ||= ATTEMPTS.includes(event.code)
      if (event.call !== undefined) this.calls[event.call]?.diagnostics.push(diagnostic)
      else if (event.code === 'missing-call') this.missing = diagnostic
      else this.report(diagnostic)
    }
    if (event.type === 'content' && this.isForced) this.#unsent += event.text
    return event.type === 'reasoning' || (event.type === 'content' && !this.isForced)
  }

  /** Takes what the model did when it was told of the faults. Its words are kept only if they are its answer. */
  amend(next: CheckedTurn): void {
    if (next.calls.length > 0) {
      if (this.missing) this.#unsent = ''
      this.missing = undefined
      this.calls = withOwnIds(amended(this.calls, next.calls))
    } else if (this.missing) this.#unsent = next.content || this.#unsent
    else if (!this.isForced && !next.hasFailedCall && next.content.trim() !== '') {
      this.calls = this.calls.filter((call) => !isBad(call))
      this.#unsent = (this.content && '\n\n') + next.content
    } else return
    this.finish = this.calls.length > 0 ? { type: 'finish', reason: 'tool_calls' } : next.finish
  }

  /** All that was held back, as it stands. The diagnostics of the calls that go out are reported now. */
  release(): StreamEvent[] {
    const events: StreamEvent[] = this.#unsent ? [{ type: 'content', text: this.#unsent }] : []
    const diagnostics = this.missing ? [this.missing] : []
    for (const [index, { id, name, arguments: text, diagnostics: own }] of this.calls.entries()) {
      events.push({ type: 'call-start', index, id, name }, { type: 'call-arguments', index, text })
      events.push({ type: 'call-end', index, complete: true })
      for (const diagnostic of own) diagnostics.push({ ...diagnostic, call: index })
    }
    for (const diagnostic of diagnostics) this.report(diagnostic)
    const verdicts = diagnostics.filter(isVerdict)
    if (this.finish) events.push({ ...this.finish, diagnostics: verdicts.length > 0 ? verdicts : undefined })
    return events
  }
}

/**
 * A model either writes all its calls again, or only those that were wrong. In the second case each takes the place of
 * a wrong one, its namesake if there is one, and a good call that is repeated counts once.
 */
function amended(calls: readonly CheckedCall[], next: readonly CheckedCall[]): CheckedCall[] {
  const good = new Set(calls.filter((call) => !isBad(call)).map(callKey))
  const fresh = next.filter((call) => !good.has(callKey(call)))
  const isRewritten = rewriteTest(calls.filter(isBad))
  const isInPlace = (call: CheckedCall, at: number) => isBad(call) || isRewritten(call, next[at] as CheckedCall)
  const mended = (call: CheckedCall, at: number) => (isBad(next[at] as CheckedCall) && !isBad(call) ? call : next[at])
  if (fresh.length === next.length && next.length === calls.length && calls.every(isInPlace))
    return calls.map(mended) as CheckedCall[]
  const take = (at: number) => (at < 0 ? undefined : fresh.splice(at, 1)[0])
  const byName = calls.map((call) => (isBad(call) ? take(fresh.findIndex(({ name }) => name === call.name)) : call))
  return [...calls.map((call, at) => byName[at] ?? fresh.shift() ?? call), ...fresh]
}

/** A wrong call may be mended as two. So a good call counts as written again only if some of what set it apart remains. */
function rewriteTest(wrong: readonly CheckedCall[]): (good: CheckedCall, next: CheckedCall) => boolean {
  const names = new Set(wrong.map(({ name }) => name))
  const shared = new Set(wrong.flatMap(wordsOf))
  return (good, next) => {
    const own = names.has(good.name) ? wordsOf(good).filter((word) => !shared.has(word)) : []
    const written = new Set(wordsOf(next))
    return good.name === next.name && (own.length === 0 || own.some((word) => written.has(word)))
  }
}

/** The words of a call's values. */
function wordsOf(call: CheckedCall): string[] {
  const values = call.arguments.replace(/"[^"]*"\s*:/g, '')
  return values.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
}

/** Some models and engines number their ids afresh in each turn. */
function withOwnIds(calls: readonly CheckedCall[]): CheckedCall[] {
  const ids = new Set<string>()
  return calls.map((call, index) => {
    const renumbered = call.id.replace(/\d+$/, String(index))
    const id = [call.id, renumbered].find((each) => !ids.has(each)) ?? mintId('call_')
    ids.add(id)
    return { ...call, id }
  })
}
