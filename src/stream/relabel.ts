import { collect } from '../catalog/index.ts'
import type { ParseEvent, Strand, ToolCall } from '../common/index.ts'
import { GrowingText } from './growing-text.ts'

type Relabel = Extract<ParseEvent, { type: 'relabel' }>

/** The text of each strand so far. The `outline` has the calls' starts and ends, and one event for each run of text. */
type Sent = Record<Strand, GrowingText> & { outline: ParseEvent[] }

/** Carries out a `relabel` on a stream, which cannot unsend: what went out as one kind goes out again as the other. */
export class Relabeller {
  /** What has gone out, while it may still be relabelled. */
  #sent: Sent | undefined
  /** The same, once calls have gone out that were inside reasoning. That happens only without `holdDrafts`. */
  #withDrafts: Sent | undefined

  /** Gives the events back with no `relabel` among them. */
  apply(events: readonly ParseEvent[], mayRelabelLater: boolean): readonly ParseEvent[] {
    const sent = this.#sent
    const relabel = events.find((event) => event.type === 'relabel')
    this.#sent = mayRelabelLater && !relabel ? keep(events, sent) : undefined
    if (!relabel) return this.#reportDrafts(events)

    const at = events.indexOf(relabel)
    const before = events.slice(0, at)
    const resent = resend(before, relabel, sent)
    const all = keep([...before, relabel], sent)
    if (relabel.as === 'reasoning' && all.outline.some(({ type }) => type === 'call-end')) {
      if (!sent && events.at(-1)?.type === 'finish') return collected(events)
      this.#withDrafts = all
    }
    return [...resent, ...this.#reportDrafts(events.slice(at + 1))]
  }

  /** A draft that was sent cannot be taken back, but it is reported, and the finish reason does not ask to run it. */
  #reportDrafts(events: readonly ParseEvent[]): readonly ParseEvent[] {
    if (!this.#withDrafts) return events
    const { outline } = keep(events, this.#withDrafts)
    const finish = events.at(-1)
    if (finish?.type !== 'finish') return events
    const { diagnostics, finishReason } = collect(outline)
    return diagnostics.length > 0 ? [...events.slice(0, -1), DRAFT_SENT, { ...finish, reason: finishReason }] : events
  }
}

const DRAFT_SENT: ParseEvent = {
  type: 'diagnostic',
  code: 'draft-sent',
  message: 'A call that was sent turned out to be a draft inside reasoning. With holdDrafts, it would have been held.',
}

/** A whole turn, none of which has gone out, is put right as `collect` does it. */
function collected(events: readonly ParseEvent[]): ParseEvent[] {
  const { reasoning, content, toolCalls, cutCall, diagnostics, finishReason } = collect(events)
  const prose = (type: Strand, text: string) => (text ? [{ type, text }] : [])
  const spell = (call: ToolCall, index: number): ParseEvent[] => [
    { type: 'call-start', index, id: call.id, name: call.name },
    { type: 'call-arguments', index, text: call.arguments },
    { type: 'call-end', index, complete: call !== cutCall },
  ]
  return [
    ...prose('reasoning', reasoning),
    ...prose('content', content),
    ...toolCalls.concat(cutCall ?? []).flatMap(spell),
    ...diagnostics.map((diagnostic) => ({ type: 'diagnostic' as const, ...diagnostic })),
    { ...events.at(-1), type: 'finish', reason: finishReason },
  ]
}

const nothingSent = (): Sent => ({ reasoning: new GrowingText(), content: new GrowingText(), outline: [] })

function keep(events: readonly ParseEvent[], sent: Sent = nothingSent()): Sent {
  for (const event of events) {
    if (event.type === 'reasoning') sent.reasoning.add(event.text)
    else if (event.type === 'content') sent.content.add(event.text)
    // The outline has no arguments to tell two calls of one tool apart, so each is named by its id.
    if (event.type === 'call-start') sent.outline.push({ ...event, name: event.id })
    else if (event.type !== 'call-arguments' && event.type !== 'diagnostic' && event.type !== sent.outline.at(-1)?.type)
      sent.outline.push(event)
  }
  return sent
}

/** Wrongly labelled text that is still among the events `before` it has not gone out, so it goes out only once. */
function resend(before: readonly ParseEvent[], relabel: Relabel, sent?: Sent): ParseEvent[] {
  const wrong = relabel.as === 'content' ? 'reasoning' : 'content'
  const mislabelled = sent?.[wrong].text ?? ''
  const text = mislabelled + keep(before)[wrong].text
  const resent = before.filter((event) => event.type !== wrong)
  if (text) resent.unshift({ type: relabel.as, text })
  if (mislabelled) {
    const message = `Text that was sent as ${wrong} turned out to be ${relabel.as}, and was sent again as that. With prompt or startsIn, the start is not guessed.`
    resent.push({ type: 'diagnostic', code: 'resent', message })
  }
  return resent
}
