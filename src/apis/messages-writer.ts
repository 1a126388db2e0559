import { escapeJson, isObject, type Json, type Message, parseJson, type ToolCall } from '../common/index.ts'
import { mintId } from '../common/wire.ts'
import type { ApiFailure } from '../stream/errors.ts'
import type { StreamEvent } from '../stream/events.ts'
import { inAnthropicWords } from '../stream/overflow.ts'
import { EventWriter, fieldsOf, namedFrame } from './event-writer.ts'

/** Clients want a thinking block signed, and hand the signature back. Nothing checks it. */
const SIGNATURE = 'unbraid'

const STOP_REASONS: Record<string, string> = { tool_calls: 'tool_use', length: 'max_tokens', content_filter: 'refusal' }

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  503: 'overloaded_error',
  504: 'timeout_error',
  529: 'overloaded_error',
}

/** Anthropic's error shape. */
export function anthropicError({ status, code, message: said, detail }: ApiFailure): { type: 'error'; error: Json } {
  const message = code === 'context-full' ? inAnthropicWords(said, detail) : said
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error')
  return { type: 'error', error: { type, message, ...(isObject(detail?.details) && { details: detail.details }) } }
}

const frame = (type: string, fields: Json) => namedFrame(type, fieldsOf(fields))

const delta = (index: number | undefined, type: string, field: string, text: string) =>
  namedFrame('content_block_delta', `,"index":${index},"delta":{"type":"${type}","${field}":"${escapeJson(text)}"}`)

/** Writes a turn as Anthropic's content blocks. */
export class MessagesWriter extends EventWriter {
  readonly #envelope: Json
  readonly #stopSequences: readonly string[]
  /** A held call's arguments come in one piece. */
  readonly #areCallsHeld: boolean
  /** The index and kind of the latest block; it has no kind once it has been stopped. */
  #index = -1
  #open: 'thinking' | 'text' | 'tool_use' | undefined
  /** Each call's block. */
  readonly #blocks: number[] = []

  constructor(model: string, stopSequences: readonly string[], areCallsHeld = false) {
    super()
    this.#areCallsHeld = areCallsHeld
    this.#envelope = { id: mintId('msg_'), type: 'message', role: 'assistant', model }
    this.#stopSequences = stopSequences
  }

  /** A cut call is left out, as its input would have to be made up. */
  protected whole({ reasoning, content, toolCalls }: Message): string {
    const prose = [
      reasoning && JSON.stringify({ type: 'thinking', thinking: reasoning, signature: SIGNATURE }),
      content && JSON.stringify({ type: 'text', text: content }),
    ]
    const blocks = [...prose.filter(Boolean), ...toolCalls.map(toolUse)]
    return `{"content":[${blocks}]${fieldsOf({ usage: this.#usageFields(), ...this.#envelope, ...this.#ending() })}}`
  }

  protected start(): string {
    const message = {
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage: this.#usageFields(),
      ...this.#envelope,
    }
    return frame('message_start', { message })
  }

  protected event(event: StreamEvent): string {
    switch (event.type) {
      case 'reasoning': {
        const start = this.#open === 'thinking' ? '' : this.#start('thinking', { thinking: '', signature: '' })
        return start + delta(this.#index, 'thinking_delta', 'thinking', event.text)
      }
      case 'content': {
        const start = this.#open === 'text' ? '' : this.#start('text', { text: '' })
        return start + delta(this.#index, 'text_delta', 'text', event.text)
      }
      case 'call-start':
        this.#blocks[event.index] = this.#index + 1
        return this.#start('tool_use', { id: event.id, name: event.name, input: {} })
      case 'call-arguments': {
        // An engine's call with no arguments is known as such only at the end, and its block began with `{}`.
        if (event.text === '{}' && this.#blocks[event.index] !== this.#index) return ''
        const text = this.#areCallsHeld ? inputOf(event.text) : event.text
        return delta(this.#blocks[event.index], 'input_json_delta', 'partial_json', text)
      }
      case 'call-end':
        // Clients may run a call once its block stops, so a cut one stays open in case an error follows.
        return event.complete && this.#blocks[event.index] === this.#index ? this.#stop() : ''
      default:
        return ''
    }
  }

  protected complete(): string {
    return (
      this.#stop() +
      frame('message_delta', { delta: this.#ending(), usage: this.#usageFields() }) +
      namedFrame('message_stop', '')
    )
  }

  protected error(failure: ApiFailure): string {
    return frame('error', { error: anthropicError(failure).error })
  }

  protected ping(): string {
    return namedFrame('ping', '')
  }

  #start(type: 'thinking' | 'text' | 'tool_use', fields: Json): string {
    const stop = this.#stop()
    this.#open = type
    return stop + frame('content_block_start', { index: ++this.#index, content_block: { type, ...fields } })
  }

  #stop(): string {
    if (!this.#open) return ''
    const signature = this.#open === 'thinking' ? delta(this.#index, 'signature_delta', 'signature', SIGNATURE) : ''
    this.#open = undefined
    return signature + frame('content_block_stop', { index: this.#index })
  }

  #ending(): Json {
    const { reason, stop, diagnostics } = this.finish
    const met = reason === 'stop' && stop !== undefined && this.#stopSequences.includes(stop)
    return {
      stop_reason: met ? 'stop_sequence' : (STOP_REASONS[reason] ?? 'end_turn'),
      stop_sequence: met ? stop : null,
      diagnostics,
    }
  }

  /** Anthropic counts cached tokens apart from the input, where OpenAI counts them within it. */
  #usageFields(): Json {
    const { prompt_tokens = 0, completion_tokens = 0, prompt_tokens_details, completion_tokens_details } = this.usage
    const cached = prompt_tokens_details?.cached_tokens ?? 0
    const thinking = completion_tokens_details?.reasoning_tokens
    return {
      input_tokens: prompt_tokens - cached,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: cached,
      output_tokens: completion_tokens,
      ...(thinking !== undefined && { output_tokens_details: { thinking_tokens: thinking } }),
    }
  }
}

/** The input must be an object. Arguments that are not one are quoted in it, so that the client can correct the model. */
function inputOf(text: string): string {
  return isObject(parseJson(text)) ? text : JSON.stringify({ invalid_json: text })
}

function toolUse({ id, name, arguments: text }: ToolCall): string {
  return `{"type":"tool_use"${fieldsOf({ id, name })},"input":${inputOf(text)}}`
}
