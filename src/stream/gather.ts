import type { Json } from '../common/index.ts'
import type { EngineChoice, EngineChunk, Usage } from '../common/wire.ts'
import { ChoiceCalls } from './calls.ts'
import { StreamError } from './errors.ts'
import type { ParsedChunk, Writer } from './events.ts'

/** A whole response is kept in memory, and this is more than any real one. */
export const MAX_WHOLE_SIZE = 256 * 2 ** 20

/** The fields of a choice whose pieces add up. Of any other, the latest value stands. */
const PIECES = ['delta', 'text', 'logprobs', 'token_ids']

/**
 * Joins an engine's stream into the whole response that it would have sent, still unparsed. A choice ends where the
 * relay's parser finishes it, so a stop string can cancel the engine. It sends nothing.
 */
export class Gatherer implements Writer {
  readonly #envelope: Json = Object.create(null)
  readonly #choices = new Map<number, Json>()
  #usage: Usage | undefined
  #deltas = 0
  #size = 0

  /** An engine that was cancelled before it reported any usage wrote at least one token for each delta. */
  get response(): EngineChunk {
    const choices = [...this.#choices].sort(([a], [b]) => a - b).map(([, choice]) => asWhole(choice))
    const usage = this.#usage ?? { prompt_tokens: 0, completion_tokens: this.#deltas, total_tokens: this.#deltas }
    return { ...this.#envelope, choices, usage }
  }

  write({ chunk, events, usage }: ParsedChunk, data = ''): string {
    for (const [field, value] of Object.entries(chunk)) this.#envelope[field] = value ?? this.#envelope[field] ?? value
    this.#usage = usage ?? this.#usage
    chunk.choices?.forEach((sent, at) => {
      const choice = this.#choiceAt(sent.index ?? 0)
      if (choice.finish_reason) return
      this.#count(sent, data)
      for (const [field, value] of Object.entries(sent))
        choice[field] = PIECES.includes(field) ? added(choice[field], value) : (value ?? choice[field] ?? value)
      if (events[at]?.at(-1)?.type === 'finish') choice.finish_reason ||= 'stop'
    })
    return ''
  }

  end = (): string => ''
  fail = (): string => ''
  keepAlive = (): string => ''

  #choiceAt(index: number): Json {
    const choice = this.#choices.get(index) ?? Object.assign(Object.create(null), { index })
    this.#choices.set(index, choice)
    return choice
  }

  #count({ delta, text, logprobs }: EngineChoice, data: string): void {
    const said = text || delta?.content || delta?.reasoning_content || delta?.reasoning
    if (said) this.#deltas++
    this.#size += said && !logprobs ? said.length : data.length
    if (this.#size > MAX_WHOLE_SIZE)
      throw new StreamError('event-too-large', `The engine's response is over ${MAX_WHOLE_SIZE} characters.`)
  }
}

function asWhole({ delta, ...choice }: EngineChoice): EngineChoice {
  return delta ? { ...choice, message: { ...delta, tool_calls: ChoiceCalls.joined(delta.tool_calls ?? []) } } : choice
}

/** Texts and lists grow, also inside an object. The piece is never kept itself, as the next frame may overwrite it. */
function added(sum: unknown, piece: unknown): unknown {
  if (piece === null || piece === undefined) return sum ?? piece
  if (typeof piece === 'string') return typeof sum === 'string' ? sum + piece : piece
  if (typeof piece !== 'object') return piece
  if (Array.isArray(piece)) {
    const list = Array.isArray(sum) ? sum : []
    for (const item of piece) list.push(item)
    return list
  }
  const fields: Json = typeof sum === 'object' && sum !== null ? sum : Object.create(null)
  // Some engines repeat the role in every delta.
  for (const [field, value] of Object.entries(piece)) if (field !== 'role') fields[field] = added(fields[field], value)
  return fields
}
