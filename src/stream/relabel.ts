import { collect } from '../catalog/index.ts'
import type { ParseEvent, Strand, ToolCall } from '../format/index.ts'

type Relabel = Extract<ParseEvent, { type: 'relabel' }>

/** The text of each kind, and whether there was a call. */
type Sent = Record<Strand, string> & { call: boolean }

/** Carries out a `relabel` on a stream, which cannot unsend: what went out as one kind goes out again as the other. */
export class Relabeller {
  /** What has gone out, while it may still be relabelled. */
  #sent: Sent | undefined
  /** The calls that went out were inside reasoning. They are in doubt until an answer or a call follows them. */
  #drafts: 'in doubt' | 'disowned' | undefined

  /** Gives the events back with no `relabel` among them. */
  apply(events: readonly ParseEvent[], mayRelabelLater: boolean): readonly ParseEvent[] {
    const sent = this.#sent
    const relabel = events.find(isRelabel)
    this.#sent = mayRelabelLater && !relabel ? keep(events, sent) : undefined
    if (!relabel) return this.#disownDrafts(events)

    const at = events.indexOf(relabel)
    const before = events.slice(0, at)
    if (relabel.as === 'reasoning' && (sent?.call || before.some(isCallStart))) {
      if (!sent && events.at(-1)?.type === 'finish') return collected(events)
      this.#drafts = 'in doubt'
    }
    return [...resend(before, relabel, sent), ...this.#disownDrafts(events.slice(at + 1))]
  }

  /** A draft cannot be taken back, but the turn need not end by asking for it to be run. */
  #disownDrafts(events: readonly ParseEvent[]): readonly ParseEvent[] {
    if (!this.#drafts) return events
    return events.flatMap((event) => {
      if (event.type === 'finish' && event.reason === 'tool_calls' && this.#drafts === 'disowned')
        return { ...event, reason: 'stop' }
      if (!this.#drafts || (event.type !== 'content' && !isCallStart(event))) return event
      const isNews = this.#drafts === 'in doubt'
      this.#drafts = isCallStart(event) ? undefined : 'disowned'
      return isNews ? [DRAFT_SENT, event] : event
    })
  }
}

const DRAFT_SENT: ParseEvent = {
  type: 'diagnostic',
  code: 'draft-sent',
  message:
    'A call that was sent turned out to be a draft inside reasoning. With prompt or startsIn, the start is not guessed.',
}

function isCallStart(event: ParseEvent): boolean {
  return event.type === 'call-start'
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

function isRelabel(event: ParseEvent): event is Relabel {
  return event.type === 'relabel'
}

function keep(events: readonly ParseEvent[], sent: Sent = { reasoning: '', content: '', call: false }): Sent {
  for (const event of events) {
    if (event.type === 'reasoning') sent.reasoning += event.text
    else if (event.type === 'content') sent.content += event.text
    else if (isCallStart(event)) sent.call = true
  }
  return sent
}

/** Wrongly labelled text that is still among the events `before` it has not gone out, so it goes out only once. */
function resend(before: readonly ParseEvent[], relabel: Relabel, sent?: Sent): ParseEvent[] {
  const wrong = relabel.as === 'content' ? 'reasoning' : 'content'
  const text = (sent?.[wrong] ?? '') + keep(before)[wrong]
  const resent = before.filter((event) => event.type !== wrong)
  if (text) resent.unshift({ type: relabel.as, text })
  if (sent?.[wrong]) {
    const message = `Text that was sent as ${wrong} turned out to be ${relabel.as}, and was sent again as that. With prompt or startsIn, the start is not guessed.`
    resent.push({ type: 'diagnostic', code: 'resent', message })
  }
  return resent
}
