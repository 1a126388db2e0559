/** Tells a template that was made for another model: its turns are marked with text for which this one has no token. */
import type { Target } from '../client/target.ts'
import type { Json } from '../common/index.ts'
import type { Link } from './link.ts'

const [FIRST, WORD] = ['Good day', 'Hi']
/** Some models were trained on `[INST]` and `<<SYS>>` as plain text, so those say nothing. */
const MARKER = /(?<!<)<[^<>\s]{3,40}>/g
const MAX_MARKERS = 6
/** With its line break, a marker that is one token adds two to a prompt. */
const MOST_FOR_A_TOKEN = 3

/** The markers between a chat's turns, if each is spelled out in several tokens. Nothing where that cannot be seen. */
export async function foreignMarkers(link: Link, { engine, format }: Target, model: string): Promise<string[]> {
  const chat = (words: string): Json => ({
    model,
    max_tokens: 1,
    messages: [
      { role: 'user', content: FIRST },
      { role: 'assistant', content: WORD },
      { role: 'user', content: `${WORD}\n${words}${WORD}` },
    ],
  })
  const promptOf = async (words: string) => (await link.describe('engine', { request: chat(words) })).prompt
  const sizeOf = async (words: string) =>
    (await link.ask('engine', { request: chat(words) })).promptTokens ?? Number.NaN
  const { text = '', ids } = await promptOf('')
  // Only an engine that sends its prompt as text is sure to read a marker in a message as it reads the template's.
  if (!text.includes(FIRST) || !(ids || engine.completionsApi)) return []

  // Many families share the markers of reasoning.
  const shared = `${format?.reasoning?.open}${format?.reasoning?.close}`
  const between = new Set(text.slice(text.indexOf(FIRST)).match(MARKER))
  const markers = [...between].filter((marker) => !shared.includes(marker)).slice(0, MAX_MARKERS)
  const size = ids?.length ?? (await sizeOf(''))
  for (const marker of markers) {
    const longer = ids && ((await promptOf(`${marker}\n`)).ids ?? [])
    const added = (longer?.length ?? (await sizeOf(`${marker}\n`))) - size
    // A token for each character is the mark of a stand-in, such as the fake engine.
    const isSpelled = added > MOST_FOR_A_TOKEN && added <= marker.length
    if (!isSpelled || (ids && longer && !holdsAddition(ids, longer))) return []
  }
  return markers
}

/**
 * Whether the tokens that a marker in a message adds to a prompt stand in the prompt already. An engine may spell out
 * what a user writes, to keep it from being taken for markup, so their number alone says nothing.
 */
function holdsAddition(ids: number[], longer: number[]): boolean {
  const from = longer.findIndex((id, at) => id !== ids[at])
  // The tokens at either end may have merged with their neighbours.
  const inner = longer.slice(from + 1, from + longer.length - ids.length - 2)
  return `,${ids},`.includes(`,${inner},`)
}
