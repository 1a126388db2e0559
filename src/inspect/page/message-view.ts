import { collect } from '../../catalog/index.ts'
import type { ParseEvent, SpanKind } from '../../common/index.ts'
import type { Timeline } from '../timeline.ts'
import { byId, element, fill } from './dom.ts'

/** Shows the message as a client holds it after `step`, and the events that this step gave. */
export function showMessage({ steps }: Timeline, step: number): void {
  fill(byId('message'), fields(steps.slice(0, step + 1).flat()))
  fill(byId('events'), (steps[step] ?? []).map(eventLine))
}

function* fields(events: ParseEvent[]): Generator<HTMLElement> {
  const { reasoning, content, diagnostics, finishReason } = collect(events)
  if (reasoning) yield field('reasoning', 'reasoning', reasoning)
  if (content) yield field('content', 'content', content)
  for (const { name, text, state } of callsIn(events)) {
    yield field(state === 'cut' ? 'problem' : 'call', `${state}: ${name}`, text)
  }
  for (const { code, message } of diagnostics) yield field('problem', code, message)
  if (events.at(-1)?.type === 'finish') yield field('framing', 'finish reason', finishReason)
}

/** Unlike a message, this also holds the call that is still being written. */
function callsIn(events: ParseEvent[]) {
  const calls = new Map<number, { name: string; text: string; state: string }>()
  for (const event of events) {
    if (event.type === 'call-start') calls.set(event.index, { name: event.name, text: '', state: 'open call' })
    const call = 'index' in event ? calls.get(event.index) : undefined
    if (call && event.type === 'call-arguments') call.text += event.text
    if (call && event.type === 'call-end') call.state = event.complete ? 'call' : 'cut'
  }
  return calls.values()
}

function field(kind: SpanKind, title: string, text: string): HTMLElement {
  return element('article', kind, element('h3', '', title), element('pre', '', text))
}

function eventLine({ type, ...details }: ParseEvent): HTMLElement {
  const values = Object.values(details).map((value) => JSON.stringify(value))
  return element('li', '', element('b', '', type), ` ${values.join(' ')}`)
}
