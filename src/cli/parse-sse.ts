import { collect } from '../catalog/index.ts'
import type { Message, ParseEvent } from '../common/index.ts'
import { InputError } from '../files/errors.ts'
import { inputName, readBytes } from '../files/read.ts'
import type { StreamOptions } from '../stream/options.ts'
import { listeningRelay } from '../transcripts/capture.ts'
import { StrandView } from './strands.ts'
import { print, printJson } from './terminal.ts'

/** Shows an engine's event stream: its first choice live, and any others after it. A failure comes last of all. */
export async function printStream(path: string, options: StreamOptions, json: boolean): Promise<void> {
  const choices = new Map<number, ParseEvent[]>()
  const parsed: Message[] = []
  const relay = listeningRelay({ ...options, record: ({ message }) => parsed.push(message) }, ({ chunk, events }) => {
    for (const [at, { index = 0 }] of (chunk.choices ?? []).entries()) {
      const unshown = choices.get(index) ?? []
      choices.set(index, unshown)
      for (const event of events[at] ?? []) unshown.push(event)
    }
  })
  const view = new StrandView()
  for await (const bytes of readBytes(path)) {
    relay.push(bytes)
    if (!json) await print(view.show(choices.get(0)?.splice(0) ?? []))
    if (relay.done) break
  }
  relay.end()
  for (const [, events] of [...choices].sort(([a], [b]) => a - b)) {
    const unfinished = relay.error && events.at(-1)?.type !== 'finish'
    if (unfinished) events.push({ type: 'finish', reason: 'length' })
    await (json ? printJson(messageOf(events, parsed)) : print(view.show(events)))
  }
  if (relay.error) throw new InputError(inputName(path), relay.error)
}

/** A stream sends relabelled text twice. The parser's own message has it once, but lacks what the engine parsed. */
function messageOf(events: ParseEvent[], parsed: Message[]): Message {
  const sent = collect(events)
  if (!sent.diagnostics.some(({ code }) => code === 'resent')) return sent
  return (
    parsed.find(({ reasoning, content }) => sent.reasoning.endsWith(reasoning) && sent.content.endsWith(content)) ??
    sent
  )
}
