import { isObject, type Json, parseJson, RequestError, without, writeJson } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import type { Engine } from '../engines/index.ts'
import { type Format, shapeId, type Thinking } from '../format/index.ts'

/** Each message as the engine needs it. A message that needs no change is not copied. */
export function mendHistory(messages: unknown, format: Format, engine: Engine, warn: Warn): Json[] {
  if (!Array.isArray(messages)) throw new RequestError('messages', 'expected a list of messages')
  const ids = format.callId ? new CallIds(format) : undefined
  return messages.map((message: unknown, at) => {
    if (!isObject(message)) throw new RequestError(`messages[${at}]`, 'expected a message')
    if (message.role === 'tool') return ids?.answer(message) ?? message
    if (message.role !== 'assistant') return message
    const mended = mendCalls(renameReasoning(message, engine), at, warn)
    return ids?.rename(mended) ?? mended
  })
}

/** Moves a message's reasoning to where the template reads it. */
export function placeReasoning(message: Json, place: Thinking['earlierIn'], { reasoning }: Format): Json {
  const { reasoning_content: thought, content } = message
  const isCalling = Array.isArray(message.tool_calls) && message.tool_calls.length > 0
  if (!reasoning || !thought || typeof thought !== 'string' || (place === 'content' && !isCalling)) return message
  const text = Array.isArray(content) ? content.map((part) => part?.text ?? '').join('\n') : (content ?? '')
  const placed =
    place === 'markup'
      ? reasoning.open + thought + reasoning.close + text
      : [thought, text].filter(Boolean).join('\n\n')
  return { ...without(message, ['reasoning_content']), content: placed }
}

function renameReasoning(message: Json, { readsReasoning }: Engine): Json {
  const text = message.reasoning_content || message.reasoning
  if (typeof text !== 'string') return message
  if (readsReasoning) {
    // V8 is slow to add a key to a copy, so the key comes first.
    const both = { reasoning: text, ...message, reasoning_content: text }
    both.reasoning = text
    return both
  }
  return 'reasoning' in message ? { ...without(message, ['reasoning']), reasoning_content: text } : message
}

interface HistoryCall extends Json {
  function: Json & { name: string }
}

function mendCalls(message: Json, at: number, warn: Warn): Json {
  const calls = message.tool_calls
  if (calls == null) return message
  if (!Array.isArray(calls)) throw new RequestError(`messages[${at}].tool_calls`, 'expected a list of calls')
  const mended = calls.map((call: unknown, index) => {
    const place = (): string => `messages[${at}].tool_calls[${index}].function`
    if (!isObject(call) || !isObject(call.function) || typeof call.function.name !== 'string')
      throw new RequestError(place(), 'expected { name, arguments }')
    const given = call.function.arguments ?? ''
    if (typeof given === 'string' && isObject(parseJson(given))) return call
    // Engines parse these arguments for the template, and refuse the whole request if they cannot.
    if (given !== '' && !isObject(given))
      warn(
        'history-repaired',
        `${place()}.arguments is not a JSON object, as after a cut call; {} is sent in its place.`,
      )
    return { ...call, function: { ...call.function, arguments: isObject(given) ? writeJson(given) : '{}' } }
  })
  return mended.every((call, index) => call === calls[index]) ? message : { ...message, tool_calls: mended }
}

/** Gives each call an id in the family's shape, and each result the id of its call. The same history gets the same ids. */
class CallIds {
  private readonly used = new Set<string>()
  /** For each of the caller's ids, the new ones of its calls in the latest turn that has it. */
  private readonly renamed = new Map<unknown, { ids: string[]; answered: number; turn: Json }>()
  private count = 0

  constructor(private readonly format: Format) {}

  rename(message: Json): Json {
    const calls = (message.tool_calls ?? []) as HistoryCall[]
    const named = calls.map((call) => {
      const id = this.idFor(call)
      const known = this.renamed.get(call.id)
      if (known?.turn === message) known.ids.push(id)
      else this.renamed.set(call.id, { ids: [id], answered: 0, turn: message })
      return id === call.id ? call : { ...call, id }
    })
    return named.every((call, index) => call === calls[index]) ? message : { ...message, tool_calls: named }
  }

  answer(message: Json): Json {
    const known = this.renamed.get(message.tool_call_id)
    const id = known && (known.ids[known.answered++] ?? known.ids.at(-1))
    return id === undefined || id === message.tool_call_id ? message : { ...message, tool_call_id: id }
  }

  private idFor({ id, function: { name } }: HistoryCall): string {
    const shaped = (index: number, seed: string): string =>
      shapeId(this.format, { name, index, unique: seed.padStart(24, '0').slice(-24) })
    const seed = String(id).replace(/[^a-z\d]/gi, '')
    // An id in the family's shape keeps its own number, as in a history whose start was cut off.
    const stated = Number(/\d{1,9}$/.exec(String(id))?.[0] ?? 0)
    let index = shaped(stated, seed) === id ? stated : this.count
    let fresh = shaped(index, seed)
    if (this.used.has(fresh)) {
      index = this.count
      fresh = shaped(index, `Z${this.used.size}`)
    }
    this.count = Math.max(this.count, index + 1)
    this.used.add(fresh)
    return fresh
  }
}
