import type { Json, Message, ToolCall } from '../common/index.ts'
import {
  type ChatChunk,
  type ChatCompletion,
  type ChatDelta,
  type ChatMessage,
  type ChatMetadata,
  type ChatToolCall,
  type EngineChoice,
  type EngineChunk,
  mintId,
  unixTime,
} from '../common/wire.ts'
import { CustomCalls } from './custom-calls.ts'
import type { ParsedChunk, StreamEvent } from './events.ts'
import type { StreamSettings } from './options.ts'

/** The fields that are read and written anew. All others are carried over as they are. */
const CHUNK_FIELDS = ['id', 'object', 'created', 'model', 'choices', 'usage']
const CHOICE_FIELDS = ['index', 'delta', 'message', 'text', 'finish_reason']
const DELTA_FIELDS = ['role', 'content', 'reasoning', 'reasoning_content', 'tool_calls']
/** Engines put these on every chunk, so they alone are no reason to send one. */
const ROUTINE_FIELDS = ['system_fingerprint', 'service_tier']

type ChunkChoice = ChatChunk['choices'][number]

/** Builds OpenAI's chat objects from events, and carries over all that the engine sent beside its text. */
export class ChatBuilder {
  readonly customCalls: CustomCalls | undefined
  readonly #settings: StreamSettings
  readonly #chunkFields: string[]
  readonly #choiceFields: string[]
  /** The choices whose role has been sent. */
  readonly #opened = new Set<number>()
  /** Stands in for what the engine leaves out. */
  #metadata: ChatMetadata | undefined

  constructor(settings: StreamSettings) {
    const ids = settings.detokenizer ? ['prompt_token_ids', 'token_ids'] : []
    const consumed = settings.echo ? [] : ['prompt_text', ...ids]
    this.customCalls = CustomCalls.of(settings)
    this.#settings = settings
    this.#chunkFields = [...CHUNK_FIELDS, ...consumed]
    this.#choiceFields = [...CHOICE_FIELDS, ...consumed]
  }

  /** Our chunks for one of the engine's. */
  chunks(parsed: ParsedChunk): ChatChunk[] {
    const { chunk } = parsed
    if (!chunk.choices?.some(this.#isNew)) return this.deltas(parsed)
    // The role goes alone: the openai SDK counts twice any logprobs that come with a choice's first chunk.
    const roles = [...new Set(chunk.choices.filter(this.#isNew).map(({ index }) => index ?? 0))].map((index) => {
      this.#opened.add(index)
      return this.#chunk(chunk, [{ index, delta: { role: 'assistant' }, finish_reason: null }])
    })
    return [...roles, ...this.deltas(parsed)]
  }

  /** A chunk for each event. The engine's other fields go on the last, which has no text if that is being held. */
  deltas({ chunk, events, usage }: ParsedChunk): ChatChunk[] {
    const mustSend = Boolean(usage) || hasExtras(chunk, this.#chunkFields)
    const chunks: ChatChunk[] = []
    chunk.choices?.forEach((choice, at) => {
      for (const each of this.#choices(choice, events[at] ?? [], mustSend)) chunks.push(this.#chunk(chunk, [each]))
    })
    if (mustSend && chunks.length === 0) chunks.push(this.#chunk(chunk, []))
    if (usage) Object.assign(chunks.at(-1) as ChatChunk, { usage })
    return chunks
  }

  /** Whether a chunk of one choice has only its fields copied: no role is added, and no logprobs or usage rewritten. */
  keepsFields({ chunk, usage }: ParsedChunk): boolean {
    const choice = chunk.choices?.[0] ?? {}
    const isAsSent = !isInColumns(choice.logprobs) && usage === this.plainUsage(chunk)
    return isAsSent && this.#opened.has(choice.index ?? 0)
  }

  /** The usage that goes out with a chunk's choice, where nothing has been added to it. */
  plainUsage({ usage }: EngineChunk): ParsedChunk['usage'] {
    return this.#settings.usageOnce ? undefined : (usage ?? undefined)
  }

  /** A whole response, from each choice's message. */
  completion({ chunk, events, usage }: ParsedChunk, messages: readonly Message[]): ChatCompletion {
    const choices = messages.map((collected, at) => {
      const choice = chunk.choices?.[at] ?? {}
      const message = carry(choice.message ?? {}, DELTA_FIELDS, this.#message(collected))
      const built = { index: choice.index ?? at, message, finish_reason: collected.finishReason }
      return this.#carryChoice(choice, withDiagnostics(built, events[at]?.at(-1)))
    })
    const response = carry(chunk, this.#chunkFields, this.#withMetadata(chunk, 'chat.completion' as const, choices))
    return usage ? Object.assign(response, { usage }) : response
  }

  readonly #isNew = ({ index }: EngineChoice): boolean => !this.#opened.has(index ?? 0)

  readonly #call = (call: ToolCall): ChatToolCall => this.customCalls?.whole(call) ?? chatCall(call)

  #chunk(sent: EngineChunk, choices: ChunkChoice[]): ChatChunk {
    return carry(sent, this.#chunkFields, this.#withMetadata(sent, 'chat.completion.chunk' as const, choices))
  }

  #withMetadata<Kind, Choices>({ id, created, model }: EngineChunk, object: Kind, choices: Choices) {
    this.#metadata ??= {
      id: id ?? mintId('chatcmpl-'),
      created: created ?? unixTime(),
      model: model ?? this.#settings.parser?.model ?? '',
    }
    const first = this.#metadata
    return { id: id ?? first.id, object, created: created ?? first.created, model: model ?? first.model, choices }
  }

  #choices(choice: EngineChoice, events: readonly StreamEvent[], mustSend: boolean): ChunkChoice[] {
    const index = choice.index ?? 0
    const said = choice.delta ?? {}
    const choices: ChunkChoice[] = []
    for (const event of events) {
      const delta = this.customCalls?.delta(event, index) ?? this.#delta(event)
      const isOfHeld = this.#settings.holdCalls && (event.type === 'call-arguments' || event.type === 'call-end')
      const finish_reason = event.type === 'finish' ? event.reason : null
      if (isOfHeld) extendCall(choices.at(-1)?.delta, delta)
      else if (delta) choices.push(withDiagnostics({ index, delta, finish_reason }, event))
    }
    if (choices.length === 0 && (mustSend || hasExtras(choice, this.#choiceFields) || hasExtras(said, DELTA_FIELDS))) {
      choices.push({ index, delta: {}, finish_reason: null })
    }
    const last = choices.at(-1)
    if (last) carry(said, DELTA_FIELDS, this.#carryChoice(choice, last).delta)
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
      ...(toolCalls.length > 0 && { tool_calls: toolCalls.map(this.#call) }),
      ...(cutCall && { cut_call: this.#call(cutCall) }),
    }
  }

  #reasoning(text: string): Pick<ChatDelta, 'reasoning' | 'reasoning_content'> {
    const field = this.#settings.reasoningField ?? 'reasoning_content'
    return field === 'both' ? { reasoning_content: text, reasoning: text } : { [field]: text }
  }

  /** A choice's null fields are carried over only at the finish, to keep the other frames short. */
  #carryChoice<Built extends Pick<ChunkChoice, 'logprobs' | 'finish_reason'>>(
    choice: EngineChoice,
    built: Built,
  ): Built {
    carry(choice, this.#choiceFields, built, built.finish_reason !== null)
    if (isInColumns(choice.logprobs)) built.logprobs = inRows(choice.logprobs)
    return built
  }
}

/** A held call goes out in one chunk, so its text joins the delta that begins it. */
function extendCall(begun: ChatDelta | undefined, more: ChatDelta | undefined): void {
  type Piece = { function?: { arguments: string }; custom?: { input: string } } | undefined
  const [call, piece]: Piece[] = [begun?.tool_calls?.[0], more?.tool_calls?.[0]]
  if (call?.function) call.function.arguments += piece?.function?.arguments ?? ''
  if (call?.custom) call.custom.input += piece?.custom?.input ?? ''
}

function withDiagnostics<Choice>(choice: Choice, last: StreamEvent | undefined): Choice {
  return last?.type === 'finish' && last.diagnostics ? { ...choice, diagnostics: last.diagnostics } : choice
}

/** A call, as chat messages spell it. */
export function chatCall({ id, name, arguments: text }: ToolCall): ChatToolCall {
  return { id, type: 'function', function: { name, arguments: text } }
}

interface CompletionLogprobs {
  tokens: string[]
  token_logprobs?: (number | null)[]
  top_logprobs?: (Record<string, number> | null)[]
}

/** Completions give their logprobs in columns, and chat clients read rows. */
function isInColumns(logprobs: object | null | undefined): logprobs is CompletionLogprobs {
  return Array.isArray((logprobs as CompletionLogprobs | undefined)?.tokens)
}

function inRows(logprobs: CompletionLogprobs): object {
  const row = ([token, logprob]: [string, number]) => ({ token, logprob, bytes: null })
  const content = logprobs.tokens.map((token, at) => ({
    token,
    logprob: logprobs.token_logprobs?.[at],
    bytes: null,
    top_logprobs: Object.entries(logprobs.top_logprobs?.[at] ?? {}).map(row),
  }))
  return { content }
}

/** Copies all but the `known` fields, and `__proto__`, which would change the copy's prototype. */
function carry<Target extends object>(source: object, known: readonly string[], target: Target, nulls = true): Target {
  for (const field in source) {
    const value = (source as Json)[field]
    if ((nulls || value !== null) && !known.includes(field) && field !== '__proto__') (target as Json)[field] = value
  }
  return target
}

/** Whether some field beyond the `known` ones has a value. */
function hasExtras(source: object, known: readonly string[]): boolean {
  for (const field in source) {
    if ((source as Json)[field] != null && !known.includes(field) && !ROUTINE_FIELDS.includes(field)) return true
  }
  return false
}
