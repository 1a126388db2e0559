import { collect } from '../catalog/index.ts'
import { type Message, OptionsError } from '../common/index.ts'
import type { ChatChunk, ChatCompletion, EngineChunk } from '../common/wire.ts'
import { ChatBuilder } from './chat.ts'
import { ChatWriter } from './chat-writer.ts'
import { StreamError } from './errors.ts'
import type { ParsedChunk, Sequel } from './events.ts'
import { type StreamOptions, type StreamSettings, streamSettings } from './options.ts'
import { ChunkReader } from './reader.ts'
import { QUIET_MS, Relay } from './relay.ts'

const encoder = new TextEncoder()

/**
 * Turns an engine's chat or completions SSE into `chat.completion.chunk` SSE with the strands apart.
 * If the engine fails, the client gets the text so far and then an error frame.
 *
 *     const response = await fetch(url, { method: 'POST', body })
 *     return new Response(wrapStream(response.body, { format: 'qwen3', tools }))
 */
export function wrapStream(
  body: ReadableStream<Uint8Array> | null,
  options: StreamOptions,
): ReadableStream<Uint8Array> {
  return chatStream(body, options)
}

/** `wrapStream`, for a response that may have a sequel. */
export function chatStream(body: ReadableStream<Uint8Array> | null, options: StreamOptions, sequel?: Sequel) {
  const settings = streamSettings(options)
  return relayStream(body, new Relay(settings, new ChatWriter(settings)).followedBy(sequel))
}

/** Runs a relay as a web stream. It reads only when it is read, and cancelling it cancels the source. */
function relayStream(body: ReadableStream<Uint8Array> | null, relay: Relay): ReadableStream<Uint8Array> {
  if (typeof body?.getReader !== 'function') {
    throw new OptionsError(
      "wrapStream needs a ReadableStream, such as a Response's body. For an SDK's stream, use wrapChunks.",
    )
  }
  const source = body.getReader()
  let client: ReadableStreamDefaultController<Uint8Array> | undefined
  let reading = false

  // Callbacks, where an async loop would be plainer: at one frame a read, its promises cost a tenth of the time.
  function read(): void {
    reading = true
    source.read().then(onRead, onBreak)
  }
  const onRead = ({ done, value }: ReadableStreamReadResult<Uint8Array>) => send(done ? relay.end() : relay.push(value))
  const onBreak = (error: unknown) => send(relay.end(error ?? 'no reason was given'))

  function send(output: string): void {
    reading = false
    if (output) client?.enqueue(encoder.encode(output))
    if (relay.done) {
      source.cancel().catch(() => {})
      if (relay.rest) sendLater(relay.rest)
      else client?.close()
    } else if (!output) read()
  }

  async function sendLater(rest: Promise<string>): Promise<void> {
    // A client that has stopped reading needs only one.
    const keepAlive = () => client?.desiredSize === 0 && client.enqueue(encoder.encode(relay.keepAlive()))
    const timer = setInterval(keepAlive, QUIET_MS / 2)
    send(await rest.finally(() => clearInterval(timer)))
  }

  function pull(controller: typeof client): void {
    client = controller
    if (!reading && !relay.done) read()
  }

  function cancel(reason: unknown): Promise<void> {
    client = undefined
    relay.cancel()
    return source.cancel(reason)
  }

  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 })
}

/**
 * Does what `wrapStream` does, for the chunk objects that an SDK's stream yields.
 * If the engine fails, it yields the text so far and then throws.
 */
export function wrapChunks(
  chunks: AsyncIterable<EngineChunk> | Iterable<EngineChunk>,
  options: StreamOptions,
): AsyncGenerator<ChatChunk, void, undefined> {
  const settings = streamSettings(options)
  if (typeof chunks !== 'object' || !chunks || !(Symbol.asyncIterator in chunks || Symbol.iterator in chunks)) {
    throw new OptionsError('wrapChunks needs an iterable of chunks: await the request, and give it `stream: true`.')
  }
  return chatChunks(chunks, settings)
}

async function* chatChunks(chunks: AsyncIterable<EngineChunk> | Iterable<EngineChunk>, settings: StreamSettings) {
  const reader = new ChunkReader(settings)
  const builder = new ChatBuilder(settings)
  try {
    for await (const chunk of chunks) {
      if (ArrayBuffer.isView(chunk))
        throw new OptionsError("wrapChunks takes an SDK's chunks. For a Response's body, use wrapStream.")
      for (const built of builder.chunks(reader.read(chunk))) yield built
      if (reader.stoppedEarly) break
    }
    const unfinished = reader.unfinished()
    if (unfinished) throw unfinished
    yield* builder.chunks(reader.end())
  } catch (error) {
    yield* builder.chunks(reader.abandon())
    throw error
  } finally {
    reader.abandon()
  }
}

/** Does what `wrapStream` does, for a whole chat or completions response. An engine's error is thrown. */
export function wrapResponse(response: EngineChunk, options: StreamOptions): ChatCompletion {
  if (isUnread(response)) {
    throw new OptionsError(
      'wrapResponse needs parsed JSON, such as `await response.json()`. For a stream, use wrapStream or wrapChunks.',
    )
  }
  return chatCompletion(response, options)
}

/** Whether this is text or bytes, or a promise, a `Response` or a stream that has yet to give them. */
function isUnread(response: unknown): boolean {
  const has = (method: string | symbol) => typeof Object(response)[method] === 'function'
  const isRaw = typeof response === 'string' || ArrayBuffer.isView(response)
  return isRaw || ['then', 'json', 'getReader', Symbol.asyncIterator].some(has)
}

/** `wrapResponse`, for a response that may have been `read` already. */
export function chatCompletion(response: EngineChunk, options: StreamOptions, read?: ReadResponse): ChatCompletion {
  const settings = streamSettings(options)
  const { parsed, messages } = read ?? readResponse(response, settings)
  return new ChatBuilder(settings).completion(parsed, messages)
}

/** A whole response's events, and each choice's message. */
export interface ReadResponse {
  parsed: ParsedChunk
  messages: Message[]
}

/** Reads a whole response as a stream of one chunk. It is whole, so a choice that gives no finish reason has stopped. */
export function readResponse(response: EngineChunk, settings: StreamSettings): ReadResponse {
  const reader = new ChunkReader({ ...settings, usageOnce: false })
  const choices = Array.isArray(response?.choices) && {
    choices: response.choices.map(
      (choice, index) => choice && { index, ...choice, finish_reason: choice.finish_reason || 'stop' },
    ),
  }
  const parsed = reader.read(choices ? { ...response, ...choices } : response)
  if (parsed.events.length === 0) throw new StreamError('unfinished', "The engine's response has no choices.")
  return { parsed, messages: parsed.events.map((events) => collect(events)) }
}
