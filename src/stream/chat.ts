import type { Message, ToolCall } from '../format/index.ts'
import type { Reading, StreamEvent } from './events.ts'
import type { Settings } from './options.ts'
import {
  type ChatChunk,
  type ChatCompletion,
  type ChatDelta,
  type ChatEnvelope,
  type ChatMessage,
  type ChatToolCall,
  type EngineChoice,
  type EngineChunk,
  type Json,
  mintId,
  unixTime,
} from './wire.ts'

/** The fields that are read and written anew. All others are carried over as they are. */
const CHUNK_FIELDS = ['id', 'object', 'created', 'model', 'choices', 'usage']
const CHOICE_FIELDS = ['index', 'delta', 'message', 'text', 'finish_reason']
const DELTA_FIELDS = ['role', 'content', 'reasoning', 'reasoning_content', 'tool_calls']
/** On every chunk, so no reason to send one. */
const ROUTINE_FIELDS = ['system_fingerprint', 'service_tier']

/** Spells events as OpenAI's chat objects, round all that the engine sent beside its text. */
export class ChatBuilder {
  readonly #settings: Settings
  readonly #chunkFields: string[]
  readonly #choiceFields: string[]
  /** The choices whose role has been sent. */
  readonly #opened = new Set<number>()
  /** Stands in for what the engine leaves out. */
  #envelope: ChatEnvelope | undefined

  constructor(settings: Settings) {
    const ids = settings.detokenizer ? ['prompt_token_ids', 'token_ids'] : []
    const consumed = settings.echo ? [] : ['prompt_text', ...ids]
    this.#settings = settings
    this.#chunkFields = [...CHUNK_FIELDS, ...consumed]
    this.#choiceFields = [...CHOICE_FIELDS, ...consumed]
  }

  /** A chunk for each event. What came beside the text rides on the last, which is empty if the text is being held. */
  chunks({ chunk, events, usage }: Reading): ChatChunk[] {
    const extras = without(chunk, this.#chunkFields)
    const news = Boolean(usage) || saysSomething(without(extras, ROUTINE_FIELDS))
    const choices = (chunk.choices ?? []).flatMap((choice, at) => this.#choices(choice, events[at] ?? [], news))
    const groups = choices.length === 0 && news ? [[]] : choices.map((choice) => [choice])
    const envelope = this.#envelopeOf(chunk, 'chat.completion.chunk' as const)
    return groups.map((group, at) => ({
      ...envelope,
      ...extras,
      choices: group,
      ...(usage && at === groups.length - 1 && { usage }),
    }))
  }

  /** A whole response, from each choice's message. */
  completion({ chunk, usage }: Reading, messages: readonly Message[]): ChatCompletion {
    const choices = messages.map((message, at) => {
      const choice = chunk.choices?.[at] ?? {}
      return {
        index: choice.index ?? at,
        message: { ...this.#message(message), ...without(choice.message ?? {}, DELTA_FIELDS) },
        ...this.#choiceExtras(choice),
        finish_reason: message.finishReason,
      }
    })
    const envelope = this.#envelopeOf(chunk, 'chat.completion' as const)
    return { ...envelope, ...without(chunk, this.#chunkFields), choices, ...(usage && { usage }) }
  }

  #envelopeOf<Kind>({ id, created, model }: EngineChunk, object: Kind): ChatEnvelope & { object: Kind } {
    this.#envelope ??= {
      id: id ?? mintId('chatcmpl-'),
      created: created ?? unixTime(),
      model: model ?? this.#settings.parser?.model ?? '',
    }
    const first = this.#envelope
    return { id: id ?? first.id, object, created: created ?? first.created, model: model ?? first.model }
  }

  #choices(choice: EngineChoice, events: readonly StreamEvent[], news: boolean): ChatChunk['choices'] {
    const index = choice.index ?? 0
    const choices = events.flatMap((event): ChatChunk['choices'] => {
      const delta = this.#delta(event)
      return delta ? [{ index, delta, finish_reason: event.type === 'finish' ? event.reason : null }] : []
    })
    const extras = this.#choiceExtras(choice)
    const deltaExtras = without(choice.delta ?? {}, DELTA_FIELDS)
    const last = choices.pop()
    if (last || news || saysSomething(extras) || saysSomething(deltaExtras)) {
      const delta = { ...last?.delta, ...deltaExtras }
      choices.push({ index, delta, ...extras, finish_reason: last?.finish_reason ?? null })
    }
    // The role goes alone: the openai SDK counts twice any logprobs that come with a choice's first chunk.
    if (!this.#opened.has(index)) choices.unshift({ index, delta: { role: 'assistant' }, finish_reason: null })
    this.#opened.add(index)
    return choices
  }

  #delta(event: StreamEvent): ChatDelta | undefined {
    switch (event.type) {
      case 'content':
        return { content: event.text }
      case 'reasoning':
        return this.#reasoning(event.text)
      case 'call-start':
        return { tool_calls: [{ index: event.index, ...chatCall({ ...event, arguments: '' }) }] }
      case 'call-arguments':
        return { tool_calls: [{ index: event.index, function: { arguments: event.text } }] }
      case 'finish':
        return {}
      default:
        return undefined
    }
  }

  #message({ reasoning, content, toolCalls, cutCall }: Message): ChatMessage {
    return {
      role: 'assistant',
      content: content || (toolCalls.length > 0 ? null : ''),
      ...(reasoning && this.#reasoning(reasoning)),
      ...(toolCalls.length > 0 && { tool_calls: toolCalls.map(chatCall) }),
      ...(cutCall && { cut_call: chatCall(cutCall) }),
    }
  }

  #reasoning(text: string): Pick<ChatDelta, 'reasoning' | 'reasoning_content'> {
    return Object.fromEntries(this.#settings.reasoningFields.map((field) => [field, text]))
  }

  #choiceExtras(choice: EngineChoice): Json {
    const extras = without(choice, this.#choiceFields)
    if (choice.logprobs) extras.logprobs = chatLogprobs(choice.logprobs)
    return extras
  }
}

/** A call, as chat messages spell it. */
export function chatCall({ id, name, arguments: text }: ToolCall): ChatToolCall {
  return { id, type: 'function', function: { name, arguments: text } }
}

interface CompletionLogprobs {
  tokens?: string[]
  token_logprobs?: (number | null)[]
  top_logprobs?: (Record<string, number> | null)[]
}

/** Completions give their logprobs in columns, and chat clients read rows. */
function chatLogprobs(logprobs: CompletionLogprobs): object {
  if (!Array.isArray(logprobs.tokens)) return logprobs
  const row = (token: string, logprob?: number | null) => ({ token, logprob, bytes: null })
  const content = logprobs.tokens.map((token, at) => ({
    ...row(token, logprobs.token_logprobs?.[at]),
    top_logprobs: Object.entries(logprobs.top_logprobs?.[at] ?? {}).map((entry) => row(...entry)),
  }))
  return { content }
}

/** `__proto__` is left out too, as assigning it would change the copy's prototype. */
function without(object: object, fields: readonly string[]): Json {
  const rest: Json = {}
  for (const field of Object.keys(object)) {
    if (!fields.includes(field) && field !== '__proto__') rest[field] = (object as Json)[field]
  }
  return rest
}

function saysSomething(fields: Json): boolean {
  return Object.values(fields).some((value) => value !== null && value !== undefined)
}
