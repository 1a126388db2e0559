/** The turns that `unbraid bench` and the project's own benchmarks time. */
import type { ParserOptions } from '../../catalog/options.ts'
import type { ChatTool, JsonSchema } from '../../common/index.ts'
import { type Format, renderTurn } from '../../format/index.ts'
import type { Expectation } from '../../transcripts/case.ts'
import type { Texts } from './texts.ts'
import { cutIntoTokens } from './tokens.ts'

interface Said {
  reasoning: string
  content?: string
  toolCalls?: { name: string; arguments: Record<string, unknown> }[]
}

/** A turn that any format can spell. */
export interface Workload {
  name: string
  /** What most of its length is. */
  bulk: 'text' | 'arguments' | 'markup'
  /** The workload of which this is ten times as much. */
  tenTimes?: string
  say(texts: Texts): Said
}

/** A turn as an engine delivers it. */
export interface Delivery {
  options: ParserOptions & { format: Format }
  deltas: string[]
  /** It is not streamed: the one delta is a whole response. */
  whole: boolean
  /** The token on which the engine stopped, which is not among the deltas. */
  stop?: string
  finishReason: string
  expect?: Expectation
}

const object = (properties: Record<string, JsonSchema>) => ({ type: 'object', properties })
const string = { type: 'string' }
const integer = { type: 'integer' }
const boolean = { type: 'boolean' }

const tool = (name: string, properties: Record<string, JsonSchema>): ChatTool => ({
  type: 'function',
  function: { name, parameters: object(properties) },
})

/** The tools that every workload's request declares. */
export const tools = [
  tool('get_weather', { city: string, days: integer }),
  tool('search', { query: string, exact: boolean }),
  tool('read_file', { path: string }),
  tool('write_file', { path: string, content: string }),
  tool('add_items', { items: { type: 'array', items: object({ id: integer, name: string, sold: boolean }) } }),
]

/** Draws lines until there are about `bytes` of them, in an order that is fixed but too irregular to be learned. */
function draw(lines: string[], bytes: number): string[] {
  const drawn = []
  for (let size = 0, seed = 1; size < bytes; ) {
    seed = (seed * 48_271) % 0x7fff_ffff
    const line = lines[seed % lines.length] ?? ''
    drawn.push(line)
    size += Buffer.byteLength(line) + 1
  }
  return drawn
}

/** Trimmed, since parsers disagree about outer whitespace and that is not what is timed. */
const fill = (lines: string[], bytes: number) => draw(lines, bytes).join('\n').trim()

const thinking = (language: 'english' | 'chinese', bytes: number) => (texts: Texts) => ({
  reasoning: fill(texts[language], bytes),
  content: fill(texts[language], 200),
})

const calling = (calls: (texts: Texts) => Said['toolCalls']) => (texts: Texts) => ({
  reasoning: texts.short.reasoning,
  toolCalls: calls(texts),
})

const writingFile = (bytes: number) =>
  calling(({ phrases, source }) => [
    { name: 'write_file', arguments: { path: phrases[2], content: fill(source, bytes) } },
  ])

const threeCalls = calling(({ phrases: [city, query, path] }) => [
  { name: 'get_weather', arguments: { city, days: 3 } },
  { name: 'search', arguments: { query, exact: true } },
  { name: 'read_file', arguments: { path } },
])

const addingItems = calling(({ phrases }) => {
  const items = draw(phrases, 5_000).map((name, id) => ({ id, name, sold: id % 3 === 0 }))
  return [{ name: 'add_items', arguments: { items } }]
})

export const workloads: Workload[] = [
  { name: 'english', bulk: 'text', say: thinking('english', 20_000) },
  { name: 'english-200k', bulk: 'text', tenTimes: 'english', say: thinking('english', 200_000) },
  { name: 'chinese', bulk: 'text', say: thinking('chinese', 20_000) },
  { name: 'code', bulk: 'text', say: ({ short, markup }) => ({ ...short, content: fill(markup, 20_000) }) },
  { name: 'calls', bulk: 'markup', say: threeCalls },
  { name: 'file-20k', bulk: 'arguments', say: writingFile(20_000) },
  { name: 'file-200k', bulk: 'arguments', tenTimes: 'file-20k', say: writingFile(200_000) },
  { name: 'file-2m', bulk: 'arguments', tenTimes: 'file-200k', say: writingFile(2_000_000) },
  { name: 'array', bulk: 'arguments', say: addingItems },
  { name: 'short', bulk: 'markup', say: ({ short }) => short },
]

/** The tokens in one delta, by the name of each way to deliver a turn. */
export const deltaSizes = { token: 1, '16-token': 16, whole: Number.POSITIVE_INFINITY }

export type DeltaSize = keyof typeof deltaSizes

/** What stands before and after the reasoning, or nothing if the format has none. */
export function reasoningFrame(format: Format): [before: string, after: string] | undefined {
  const [before = '', after] = renderTurn(format, { reasoning: '\0', content: '\0' }).split('\0').slice(0, -1)
  return after === undefined ? undefined : [before, after]
}

/** A model that cannot reason says the same in its answer, unless it is calling tools. */
function withoutReasoning({ reasoning, content, toolCalls }: Said): Said {
  return toolCalls ? { reasoning: '', toolCalls } : { reasoning: '', content: `${reasoning}\n${content}` }
}

/** Engines keep back the token on which they stop. */
export function splitStop(format: Format, text: string): [sent: string, stop: string] {
  const stop = format.stops.find((token) => text.endsWith(token)) ?? ''
  return [text.slice(0, text.length - stop.length), stop]
}

/** The workload in the format's markup, and what a parser should make of it. */
export function spell(format: Format, workload: Workload, texts: Texts): { text: string; expect: Expectation } {
  const said = reasoningFrame(format) ? workload.say(texts) : withoutReasoning(workload.say(texts))
  const toolCalls = (said.toolCalls ?? []).map((call) => ({ ...call, arguments: JSON.stringify(call.arguments) }))
  return { text: renderTurn(format, said), expect: { content: '', ...said, toolCalls } }
}

/** Joins tokens into deltas. They pass through JSON, so as to lie in memory as they do when read off the wire. */
export function deliver(tokens: string[], size: DeltaSize): Pick<Delivery, 'deltas' | 'whole'> {
  const step = deltaSizes[size]
  const deltas = []
  for (let at = 0; at < tokens.length; at += step) deltas.push(tokens.slice(at, at + step).join(''))
  return { deltas: JSON.parse(JSON.stringify(deltas)), whole: size === 'whole' }
}

/** Returns the workload's delivery for any size of delta. */
export function prepare(format: Format, workload: Workload, texts: Texts): (size: DeltaSize) => Delivery {
  const { text, expect } = spell(format, workload, texts)
  const [sent, stop] = splitStop(format, text)
  const tokens = cutIntoTokens(format, sent)
  const options = { format, tools, startsIn: 'content' as const }
  return (size) => ({ options, ...deliver(tokens, size), stop, finishReason: 'stop', expect })
}
