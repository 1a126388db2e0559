import type { ParseEvent, Strand } from '../format/index.ts'

type Relabel = Extract<ParseEvent, { type: 'relabel' }>

/** Carries out a `relabel` on a stream, which cannot unsend: what went out as one kind goes out again as the other. */
export class Relabeller {
  /** The text that has gone out, while it may still be relabelled. */
  #sent: Record<Strand, string> | undefined

  /** Gives the events back with no `relabel` among them. */
  apply(events: readonly ParseEvent[], mayRelabelLater: boolean): readonly ParseEvent[] {
    const sent = this.#sent
    const relabel = events.find(isRelabel)
    this.#sent = mayRelabelLater && !relabel ? keep(events, sent) : undefined
    return relabel ? resend(events, relabel, sent) : events
  }
}

function isRelabel(event: ParseEvent): event is Relabel {
  return event.type === 'relabel'
}

function keep(events: readonly ParseEvent[], sent = { reasoning: '', content: '' }): Record<Strand, string> {
  for (const event of events) {
    if (event.type === 'reasoning') sent.reasoning += event.text
    else if (event.type === 'content') sent.content += event.text
  }
  return sent
}

/** Wrongly labelled text that is still among `events` has not gone out, so it goes out only once. */
function resend(events: readonly ParseEvent[], relabel: Relabel, sent?: Record<Strand, string>): ParseEvent[] {
  const wrong = relabel.as === 'content' ? 'reasoning' : 'content'
  const at = events.indexOf(relabel)
  const before = events.slice(0, at)
  const text = (sent?.[wrong] ?? '') + keep(before)[wrong]
  const resent = before.filter((event) => event.type !== wrong)
  if (text) resent.unshift({ type: relabel.as, text })
  if (sent?.[wrong]) {
    const message = `Text that was sent as ${wrong} turned out to be ${relabel.as}, and was sent again as that. With prompt or startsIn, the start is not guessed.`
    resent.push({ type: 'diagnostic', code: 'resent', message })
  }
  return resent.concat(events.slice(at + 1))
}
