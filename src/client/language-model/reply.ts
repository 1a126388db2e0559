/** A language model of the AI SDK, as an engine. */
import type {
  LanguageModelV3,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
  LanguageModelV3StreamResult,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider'
import { isObject, type Json } from '../../common/index.ts'
import type { EngineChoice, EngineChunk, EngineDelta } from '../../common/wire.ts'
import { chatCall } from '../../stream/chat.ts'
import { engineError } from '../../stream/errors.ts'
import type { Listener, Reply, Send } from '../transport.ts'
import type { SdkCall } from './call.ts'
import { countsOf, type Ending, reasonOf } from './ending.ts'

type Part = LanguageModelV3StreamPart

/** Reaches the model's own route of turns. It has no others. */
export function senderTo(model: LanguageModelV3, call: SdkCall): Send<ModelReply> {
  return async ({ body, readWith, signal }) => {
    if (!readWith) return new ModelReply({ failure: { statusCode: 404 } })
    const { stream, return_prompt_text } = body as Json
    const params = { ...call.paramsFor(body as Json), ...(signal && { abortSignal: signal }) }
    try {
      if (!stream) return new ModelReply({ whole: await model.doGenerate(params) })
      // Only the engine's own frames show its prompt.
      const hidesRaw = Boolean(return_prompt_text) && !params.includeRawChunks
      return new ModelReply({
        streamed: await model.doStream(hidesRaw ? { ...params, includeRawChunks: true } : params),
        hidesRaw,
      })
    } catch (failure) {
      if (!isObject(failure) || !(Number(failure.statusCode) >= 400)) throw failure
      return new ModelReply({ failure })
    }
  }
}

interface Outcome {
  whole?: LanguageModelV3GenerateResult
  streamed?: LanguageModelV3StreamResult
  hidesRaw?: boolean
  /** An `APICallError`. */
  failure?: Json
}

/** What the model gave, as an engine's reply. What chat has no word for goes round the parser. */
export class ModelReply implements Reply {
  readonly status: number
  readonly contentType: string
  /** Hears the parts of a stream that are no text, thought or call of the client's tools. */
  onOther: (part: Part) => void = (part) => this.others.push(part)
  readonly others: Part[] = []
  ending: Ending | undefined
  /** The provider's own notes: on the text and the reasoning, and on each call by its id. */
  readonly notes = new Map<string, SharedV3ProviderMetadata>()
  /** Each call's index and arguments so far, by its id. It has none if the provider runs it. */
  readonly #calls = new Map<string, { index: number; sent: string }>()
  #reader: ReadableStreamDefaultReader<Part> | undefined

  constructor(readonly outcome: Outcome) {
    this.status = Number(outcome.failure?.statusCode ?? 200)
    this.contentType = outcome.streamed ? 'text/event-stream' : 'application/json'
    this.ending = outcome.whole
  }

  async text(): Promise<string> {
    const { whole, failure } = this.outcome
    if (!whole) return String(failure?.responseBody ?? failure?.message ?? '')
    const message = { content: '', reasoning_content: '', tool_calls: [] as object[] }
    for (const part of whole.content) {
      if (part.type === 'text') message.content += part.text
      else if (part.type === 'reasoning') message.reasoning_content += part.text
      else if (part.type !== 'tool-call' || part.providerExecuted) continue
      else message.tool_calls.push(chatCall({ id: part.toolCallId, name: part.toolName, arguments: part.input }))
      this.#note(part.type === 'tool-call' ? part.toolCallId : part.type, part)
    }
    const choices = [{ message, finish_reason: reasonOf(whole) }]
    return JSON.stringify({ choices, usage: countsOf(whole), prompt_text: promptIn(whole.response?.body) })
  }

  peek = async (): Promise<string> => ''

  async listen(listener: Listener): Promise<void> {
    const reader = this.outcome.streamed?.stream.getReader() as ReadableStreamDefaultReader<Part>
    this.#reader = reader
    try {
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        const chunk = this.#chunkOf(read.value)
        if (chunk) await listener({ chunk })
      }
      listener('', {})
    } catch (error) {
      listener('', { error: error ?? 'no reason was given' })
    }
  }

  cancel(): void {
    const source = this.#reader ?? this.outcome.streamed?.stream
    source?.cancel().catch(() => {})
  }

  #chunkOf(part: Part): EngineChunk | undefined {
    const [, strand, stage] = /^(text|reasoning)-(\w+)$/.exec(part.type) ?? []
    if (strand) this.#note(strand, part)
    if (part.type === 'text-delta') return saying({ content: part.delta })
    if (part.type === 'reasoning-delta') return saying({ reasoning_content: part.delta })
    if (stage) return undefined
    if (part.type === 'error') throw Object.assign(engineError(wordsOf(part.error)), { cause: part })
    if (part.type === 'finish') {
      this.ending = part
      return { choices: [{ finish_reason: reasonOf(part) }], usage: countsOf(part) }
    }
    if (part.type === 'tool-input-start' && !part.providerExecuted) return this.#calling(part.id, '', part.toolName)
    if (part.type === 'tool-input-delta' && this.#calls.has(part.id)) return this.#calling(part.id, part.delta)
    if (part.type === 'tool-input-end' && this.#calls.has(part.id)) return undefined
    if (part.type === 'tool-call' && !part.providerExecuted) {
      this.#note(part.toolCallId, part)
      const sent = this.#calls.get(part.toolCallId)?.sent
      const rest = part.input.startsWith(sent ?? '') ? part.input.slice(sent?.length) : ''
      return this.#calling(part.toolCallId, rest, sent === undefined ? part.toolName : undefined)
    }
    if (part.type !== 'raw' || !this.outcome.hidesRaw) this.onOther(part)
    const prompt_text = part.type === 'raw' ? promptIn(part.rawValue) : undefined
    return prompt_text === undefined ? undefined : { prompt_text }
  }

  #calling(id: string, text: string, name?: string): EngineChunk {
    const call = this.#calls.get(id) ?? { index: this.#calls.size, sent: '' }
    this.#calls.set(id, call)
    call.sent += text
    return saying({ tool_calls: [{ index: call.index, id, function: { name, arguments: text } }] })
  }

  #note(key: string, part: object): void {
    const { providerMetadata } = part as { providerMetadata?: SharedV3ProviderMetadata }
    if (providerMetadata) this.notes.set(key, providerMetadata)
  }
}

const saying = (delta: EngineDelta): EngineChunk => ({ choices: [{ delta } satisfies EngineChoice] })

const wordsOf = (error: unknown): unknown => (error instanceof Error ? error.message : error)

function promptIn(body: unknown): string | undefined {
  return isObject(body) && typeof body.prompt_text === 'string' ? body.prompt_text : undefined
}
