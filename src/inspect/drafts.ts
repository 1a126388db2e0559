/** Under a wrong guess, a parser may send a call that `collect` later drops. The inspector gives the account of `collect`. */
import { collect } from '../catalog/index.ts'
import type { ParseEvent, Place } from '../common/index.ts'

/** A call that was sent, by its index, and the step that showed it to be a draft. */
export interface Draft {
  call: number
  step: number
}

/** Puts what `collect` finds into the steps: a diagnostic where each draft is dropped, and the message's finish reason. */
export function withdrawDrafts(steps: ParseEvent[][], placeOf: (call: number) => Place): Draft[] {
  const drafts: Draft[] = []
  for (const step of decidingSteps(steps)) {
    const events = steps[step] as ParseEvent[]
    const sofar = steps.slice(0, step + 1).flatMap((each) => each.flatMap(numbered))
    const { toolCalls, diagnostics, finishReason } = collect(sofar)
    const known = new Set([...toolCalls.map(({ id }) => Number(id)), ...drafts.map(({ call }) => call)])
    const finish = events.at(-1)?.type === 'finish' && events.pop()
    for (const event of sofar) {
      if (event.type !== 'call-end' || !event.complete || known.has(event.index)) continue
      const diagnostic = diagnostics[drafts.length]
      if (diagnostic) events.push({ type: 'diagnostic', ...diagnostic, at: placeOf(event.index), call: event.index })
      drafts.push({ call: event.index, step })
    }
    if (finish) events.push({ type: 'finish', reason: finishReason })
  }
  return drafts
}

/** A draft is dropped at the relabel, at the first answer or call after it, or at the end. */
function decidingSteps(steps: ParseEvent[][]): Set<number> {
  const relabel = steps.findIndex((events) => events.some(({ type }) => type === 'relabel'))
  if (relabel < 0) return new Set()
  const goesOn = (events: ParseEvent[]) => events.some(({ type }) => type === 'content' || type === 'call-start')
  const next = steps.findIndex((events, step) => step > relabel && goesOn(events))
  return new Set([relabel, Math.max(relabel, next), steps.length - 1])
}

/** With each call's index as its id and no diagnostics, a message shows which calls were dropped, and why. */
function numbered(event: ParseEvent): ParseEvent[] {
  if (event.type === 'diagnostic') return []
  return [event.type === 'call-start' ? { ...event, id: String(event.index) } : event]
}
