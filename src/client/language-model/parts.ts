/** A parsed turn, as the AI SDK's parts. */
import type { LanguageModelV3Content, LanguageModelV3GenerateResult, LanguageModelV3StreamPart } from '@ai-sdk/provider'
import type { ToolCall } from '../../common/index.ts'
import type { ChatCompletion, Usage } from '../../common/wire.ts'
import type { ApiFailure } from '../../stream/errors.ts'
import type { ParsedChunk, Sequel, StreamEvent, Writer } from '../../stream/events.ts'
import { type StreamOptions, streamSettings } from '../../stream/options.ts'
import { Relay } from '../../stream/relay.ts'
import { endingOf } from './ending.ts'
import type { ModelReply } from './reply.ts'

type Part = LanguageModelV3StreamPart

const callPart = ({ id, name, arguments: input }: ToolCall, { notes }: ModelReply) =>
  ({ type: 'tool-call', toolCallId: id, toolName: name, input, providerMetadata: notes.get(id) }) as const

export function resultOf({ choices, usage }: ChatCompletion, reply: ModelReply): LanguageModelV3GenerateResult {
  const { message, finish_reason } = choices[0] as ChatCompletion['choices'][number]
  const { whole, streamed } = reply.outcome
  const prose = (type: 'text' | 'reasoning', text?: string | null) =>
    text ? [{ type, text, providerMetadata: reply.notes.get(type) }] : []
  const others: (Part | LanguageModelV3Content)[] = whole?.content ?? reply.others
  const content = [
    ...prose('reasoning', message.reasoning_content ?? message.reasoning),
    ...others.filter(isUnparsedContent),
    ...prose('text', message.content),
    ...(message.tool_calls ?? []).map(({ id, function: called }) => callPart({ id, ...called }, reply)),
  ]
  const warnings = reply.others.flatMap((part) => (part.type === 'stream-start' ? part.warnings : []))
  const { type, ...metadata } = reply.others.find((part) => part.type === 'response-metadata') ?? {}
  const [request, response] = [streamed?.request, { ...streamed?.response, ...metadata }]
  return { request, response, warnings, ...whole, content, ...endingOf(reply.ending, finish_reason, usage) }
}

function isUnparsedContent(part: Part | LanguageModelV3Content): part is LanguageModelV3Content {
  if (part.type === 'tool-call') return part.providerExecuted === true
  return !/^(text|reasoning|raw|ping|stream-start|response-metadata|tool-input-\w+)$/.test(part.type)
}

export function partsOf(reply: ModelReply, options: StreamOptions, sequel?: Sequel, signal?: AbortSignal) {
  let relay: Relay
  let resume: (() => void) | undefined
  let isGone = false

  function start(client: ReadableStreamDefaultController<Part>): void {
    const writer = new PartWriter(reply, (part) => client.enqueue(part))
    relay = new Relay(streamSettings(options), writer).followedBy(sequel)
    reply.onOther = (part) => relay.done || client.enqueue(part)
    reply.listen(async (input, end) => {
      if (relay.done) return
      relay.push(input)
      if (end) relay.end(end.error)
      if (relay.done) {
        reply.cancel()
        await relay.rest
        if (isGone) return
        if (signal?.aborted) client.error(signal.reason)
        else client.close()
      } else if (Number(client.desiredSize) < 0) await new Promise<void>((resolve) => (resume = resolve))
    })
  }

  function cancel(): void {
    isGone = true
    relay.cancel()
    reply.cancel()
    resume?.()
  }

  return new ReadableStream<Part>({ start, pull: () => resume?.(), cancel })
}

/** Hands each part to `send`, and so has no text to give. The SDK runs a call at once, so calls wait for the finish. */
class PartWriter implements Writer {
  readonly #calls: (ToolCall & { isWhole?: boolean })[] = []
  #block: { strand: 'text' | 'reasoning'; id: string } | undefined
  #blocks = 0
  #reason = 'other'
  #usage: Usage | undefined

  constructor(
    private readonly reply: ModelReply,
    private readonly send: (part: Part) => void,
  ) {}

  write({ events, usage }: ParsedChunk): string {
    this.#usage = usage ?? this.#usage
    for (const event of events[0] ?? []) this.#writeEvent(event)
    return ''
  }

  end(): string {
    this.#endBlock()
    // With this reason, the calls have turned out to be drafts.
    const meant = this.#reason === 'stop' ? [] : this.#calls.filter(({ isWhole }) => isWhole)
    for (const call of meant) this.send(callPart(call, this.reply))
    return this.#finish(this.#reason)
  }

  fail(failure: ApiFailure): string {
    const { cause } = failure as { cause?: Part }
    this.#endBlock()
    this.send(cause?.type === 'error' ? cause : { type: 'error', error: cause ?? failure })
    return this.#finish('error')
  }

  keepAlive = (): string => ''

  #finish(reason: string): string {
    this.send({ type: 'finish', ...endingOf(this.reply.ending, reason, this.#usage) })
    return ''
  }

  #writeEvent(event: StreamEvent): void {
    const call = 'index' in event ? this.#calls[event.index] : undefined
    if (event.type === 'content' || event.type === 'reasoning') {
      this.#writeProse(event.type === 'content' ? 'text' : 'reasoning', event.text)
    } else if (event.type === 'call-start') {
      this.#endBlock()
      this.#calls[event.index] = { id: event.id, name: event.name, arguments: '' }
      this.send({ type: 'tool-input-start', id: event.id, toolName: event.name })
    } else if (event.type === 'call-arguments' && call) {
      call.arguments += event.text
      this.send({ type: 'tool-input-delta', id: call.id, delta: event.text })
    } else if (event.type === 'call-end' && call) {
      call.isWhole = event.complete
      this.send({ type: 'tool-input-end', id: call.id })
    } else if (event.type === 'finish') this.#reason = event.reason
  }

  #writeProse(strand: 'text' | 'reasoning', delta: string): void {
    if (this.#block?.strand !== strand) {
      this.#endBlock()
      this.#block = { strand, id: `${strand}-${this.#blocks++}` }
      this.send({ type: `${strand}-start`, id: this.#block.id })
    }
    this.send({ type: `${strand}-delta`, id: this.#block.id, delta })
  }

  #endBlock(): void {
    if (!this.#block) return
    const { strand, id } = this.#block
    this.send({ type: `${strand}-end`, id, providerMetadata: this.reply.notes.get(strand) })
    this.#block = undefined
  }
}

/** For a stream that is passed through. A provider delivers a call that was cut as if it were whole. */
export function withoutCutCall(): TransformStream<Part, Part> {
  const calls: Extract<Part, { type: 'tool-call' }>[] = []
  /** The id of the call that the latest text belongs to. */
  let open: string | undefined
  return new TransformStream({
    transform(part, out) {
      if (part.type === 'tool-call') return void calls.push(part)
      if (part.type === 'tool-input-start') open = part.id
      if (part.type === 'text-delta' || part.type === 'reasoning-delta') open = undefined
      if (part.type === 'finish') {
        const { unified } = part.finishReason
        const cut = unified === 'stop' || unified === 'tool-calls' ? undefined : open
        for (const call of calls) if (call.toolCallId !== cut && unified !== 'error') out.enqueue(call)
      }
      out.enqueue(part)
    },
  })
}
