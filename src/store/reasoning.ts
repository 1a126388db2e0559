/**
 * Puts back the reasoning that a client dropped from its history. It works on chat messages, so it serves every API.
 *
 * A turn is known again by its first call, if that has a random id. Any other is known by what it says together with
 * all that came before it, so that the "Yes." or `call_0` of one conversation never gets the reasoning of another.
 */
import { isObject, type Json, parseJson, writeJson } from '../common/index.ts'
import { digest, type Lists, type Room, type Shelf } from './shelf.ts'

const RANDOM_ID = /[a-z\d]{16}|[a-f\d]{8}-[a-f\d]{4}-/i
/** Some families' ids are the tool's name, which may be long, and a count. */
const NUMBERED_ID = /[^a-z\d]\d{1,9}$/i

interface Call {
  id?: unknown
  function?: { name?: string; arguments?: unknown }
}

/** A request's messages, with the name that each of its turns was kept under. */
export class History {
  readonly #messages: Json[]
  readonly #turns: { at: number; name: string }[] = []
  /** Stands for all the messages. */
  #context = ''

  constructor(messages: Json[]) {
    this.#messages = messages
    for (const [at, message] of messages.entries()) {
      if (message.role === 'assistant') this.#turns.push({ at, name: this.#nameOf(message) })
      this.#context = digest(this.#context + gistOf(message))
    }
  }

  /** The messages, with each turn's whole reasoning where it was kept. */
  async withReasoning(shelf: Shelf, room: Room): Promise<Json[]> {
    const messages = [...this.#messages]
    const roots = await shelf.roots(this.#turns.map(({ name }) => name))
    const shortened = this.#turns.map(({ at }, turn) => {
      const sent = Buffer.byteLength(JSON.stringify(reasoningOf(messages[at] as Json)))
      return sent < (roots[turn]?.size ?? 0) ? roots[turn] : undefined
    })
    const kept = await shelf.open(shortened, room)
    for (const [turn, { at }] of this.#turns.entries()) {
      const reasoning = kept[turn]?.[0] as string | undefined
      const message = messages[at] as Json
      if (reasoning && lacks(message, reasoning)) messages[at] = { ...message, reasoning_content: reasoning, reasoning }
    }
    return messages
  }

  /** The reasoning of the turns that answer these messages. */
  listsOf(answers: readonly Json[]): Lists {
    return new Map(answers.filter(reasoningOf).map((turn) => [this.#nameOf(turn), [reasoningOf(turn)]]))
  }

  #nameOf(turn: Json): string {
    const id = String(callsOf(turn)[0]?.id)
    const isRandom = RANDOM_ID.test(id) && !NUMBERED_ID.test(id)
    return `reasoning ${isRandom ? id : digest(this.#context + gistOf({ ...turn, role: 'assistant' }))}`
  }
}

/** The openai SDK keeps the last piece of streamed reasoning, and some clients move it all into the answer. */
function lacks(message: Json, reasoning: string): boolean {
  const sent = reasoningOf(message)
  return sent ? reasoning.endsWith(sent) : !isQuoted(reasoning, textOf(message))
}

/** An answer may well repeat a short thought, but not between tags. */
function isQuoted(reasoning: string, text: string): boolean {
  return text.trimStart().startsWith('<') && text.includes(reasoning.trim())
}

function reasoningOf({ reasoning_content, reasoning }: Json): string {
  const text = reasoning_content || reasoning
  return typeof text === 'string' ? text : ''
}

function callsOf({ tool_calls }: Json): Call[] {
  return Array.isArray(tool_calls) ? tool_calls : []
}

function textOf({ content }: Json): string {
  return Array.isArray(content) ? content.map((part) => part?.text ?? '').join('') : String(content ?? '')
}

/** What stays of a message when a client takes it apart and writes it again: not its ids, spacing or order of keys. */
function gistOf(message: Json): string {
  const { role, content } = message
  const text = role === 'assistant' ? textOf(message).replace(/\s+/g, '') : textOf(message)
  const media = Array.isArray(content)
    ? content.flatMap((part) => (part?.type === 'text' ? [] : part?.[part.type]))
    : []
  const calls = callsOf(message).map(({ function: called }) => [called?.name, inOrder(argumentsOf(called?.arguments))])
  return writeJson([role, text, role === 'assistant' ? calls : media])
}

function argumentsOf(given: unknown): unknown {
  return typeof given === 'string' ? (parseJson(given) ?? {}) : given
}

function inOrder(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inOrder)
  if (!isObject(value)) return value
  return Object.keys(value)
    .sort()
    .map((key) => [key, inOrder(value[key])])
}
