/** The server's connections to its engine. */

import { StringDecoder } from 'node:string_decoder'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import { type Dispatcher, Pool } from 'undici'
import type { Reply, Send } from '../client/transport.ts'
import { merged, OptionsError, outlineOf } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'
import { MAX_WHOLE_SIZE } from '../stream/gather.ts'
import { BasePath } from './base-path.ts'
import type { Memory } from './memory.ts'
import type { Sources } from './read-bytes.ts'
import type { Secret } from './secret.ts'
import { writeBytes } from './write-bytes.ts'

const DROPPED = ['UND_ERR_SOCKET', 'ECONNRESET']
/** What each of a whole response's JSON values counts for, in bytes. It is parsed, but not checked or kept. */
const VALUE_WEIGHT = 24
const LONG_ANSWER = 2 ** 20
/** A body of up to this many bytes is not worth letting go of early. */
const KEPT_BODY = 2 ** 14

/** The limits on an engine's replies, and what to keep out of them. */
export interface Safeguards {
  memory: Memory
  /** The engine's key. It is redacted here, before anything can quote, cut or copy what the engine sent. */
  secret: Secret | undefined
  maxEventSize: number
}

/** What else a client's requests may be sent with. */
export interface Sending {
  /** Is told how many milliseconds each took to be answered. */
  onWait?(path: string, ms: number): void
  /** What the client's body was read from. */
  sources?: Sources | undefined
}

/** A pool of connections to one engine. It follows no redirect and uses no proxy, so it can reach no other. */
export class Connection {
  readonly #pool: Pool
  readonly #base: BasePath
  readonly #safeguards: Safeguards

  /** `onDropped` is told when the engine closes a connection, as it does when it exits. */
  constructor(upstream: string, safeguards: Safeguards, onDropped: () => void) {
    this.#safeguards = safeguards
    const url = URL.canParse(upstream) ? new URL(upstream) : undefined
    if (!url || !/^https?:$/.test(url.protocol))
      throw new OptionsError('The upstream must be an http or https address, such as http://127.0.0.1:8000.')
    if (url.username || url.password || url.search)
      throw new OptionsError(
        'The upstream address must hold no credentials or query. Give its key as the upstream key.',
      )
    // A model may think for any length of time.
    this.#pool = new Pool(url.origin, { headersTimeout: 0, bodyTimeout: 0 })
    this.#pool.on('disconnect', (_origin, _targets, { code }) => DROPPED.includes(code) && onDropped())
    this.#base = new BasePath(url.pathname)
  }

  /** Sends one client's requests. A body that is a `Buffer` goes as it is. */
  sender(
    given: Record<string, string>,
    hangUp = new AbortController().signal,
    { onWait, sources }: Sending = {},
  ): Send<EngineReply> {
    const headers = merged({ 'content-type': 'application/json' }, given)
    return async ({ path, body, signal = hangUp }) => {
      let sent = 0
      const reply = await this.#base.reach(path, async (own) => {
        const blocks = body && (Buffer.isBuffer(body) ? [body] : await writeBytes(body, sources))
        signal.throwIfAborted()
        sent ||= performance.now()
        const answer = new EngineReply(signal, this.#safeguards)
        this.#pool.dispatch(blocks ? posting(own, headers, blocks) : { path: own, method: 'GET', headers }, answer)
        await answer.started
        return answer
      })
      onWait?.(path, performance.now() - sent)
      return reply
    }
  }

  async close(): Promise<void> {
    await this.#pool.close()
  }
}

function tooLarge(maxSize: number): StreamError {
  const cure = maxSize === MAX_WHOLE_SIZE ? '' : ', or raise --max-bytes-in-flight'
  return new StreamError(
    'event-too-large',
    `The engine's response would take over ${maxSize} bytes. Ask for a stream${cure}.`,
  )
}

/** Undici keeps a request until its answer has ended, so a large body is handed over by a source that then lets it go. */
function posting(path: string, headers: Record<string, string>, blocks: Buffer[]): Dispatcher.DispatchOptions {
  const size = blocks.reduce((sum, block) => sum + block.length, 0)
  if (blocks.length === 1 && size <= KEPT_BODY) return { path, method: 'POST', headers, body: blocks[0] }
  const body = emptying(blocks) as never
  return { path, method: 'POST', headers: merged(headers, { 'content-length': String(size) }), body }
}

function* emptying(blocks: Buffer[]): Generator<Buffer> {
  while (blocks.length > 0) yield blocks.shift() as Buffer
}

/** Takes all that one read of the socket gave. With the last of it comes `end`, and the error if the body broke off. */
type Listener<Data> = (data: Data, end?: { error?: Error }) => void

/**
 * Receives an engine's answer straight from undici's parser. A `Readable` between them would be slower, and would
 * throw away the text that came just before a reset.
 */
export class EngineReply implements Reply, Dispatcher.DispatchHandler {
  status = 0
  contentType: string | undefined
  /** Where a redirect points, less its query. */
  redirect: string | undefined
  /** Settles when the status has come. */
  readonly started: Promise<void>
  readonly #signal: AbortSignal
  readonly #safeguards: Safeguards
  #start!: { resolve(): void; reject(error: unknown): void }
  #controller: Dispatcher.DispatchController | undefined
  #headers: Record<string, string | string[] | undefined> = {}
  #chunks: Buffer[] = []
  #end: { error?: Error } | undefined
  #listener: Listener<Buffer> | undefined
  #onFirstRead: (() => void) | undefined
  #scheduled = false
  #text: Promise<string> | undefined

  constructor(signal: AbortSignal, safeguards: Safeguards) {
    this.#safeguards = safeguards
    this.#signal = signal
    this.started = new Promise((resolve, reject) => {
      this.#start = { resolve, reject }
    })
    signal.addEventListener('abort', this.cancel)
  }

  /** As `follow`, for a stream that is to be gathered into a whole response. */
  listen(listener: Listener<string>): void {
    let size = 0
    this.follow((text, end) => {
      size += text.length
      if (size > this.#safeguards.memory.maxWeight) listener('', { error: tooLarge(this.#safeguards.memory.maxWeight) })
      else listener(text, end)
    })
  }

  /** Hands over a stream's text, from its start. */
  follow(listener: Listener<string>): void {
    const { secret, maxEventSize } = this.#safeguards
    const redact = secret?.streamRedactor(maxEventSize)
    // On a frame's few bytes, this is several times as fast as a TextDecoder.
    const decoder = new StringDecoder()
    let atStart = true
    this.#listen((bytes, end) => {
      const decoded = decoder.write(bytes)
      const text = atStart ? decoded.replace(/^\uFEFF/, '') : decoded
      atStart &&= decoded === ''
      listener(redact ? redact(text, end !== undefined) : text, end)
    })
  }

  /** Hands over a body of any type, from its start. */
  followBytes(listener: Listener<Buffer>): void {
    const redact = this.#safeguards.secret?.byteRedactor()
    this.#listen(redact ? (bytes, end) => listener(redact(bytes, end !== undefined), end) : listener)
  }

  header(name: string): string | undefined {
    const value = this.#headers[name]?.toString()
    return value && this.#redact(value)
  }

  text(): Promise<string> {
    this.#text ??= this.#readWhole()
    return this.#text
  }

  async peek(): Promise<string> {
    if (this.#chunks.length === 0 && !this.#end) {
      await new Promise<void>((resolve) => {
        this.#onFirstRead = resolve
      })
    }
    return this.#redact(Buffer.concat(this.#chunks).toString())
  }

  pause(): void {
    if (!this.#end) this.#controller?.pause()
  }

  resume(): void {
    if (!this.#end) this.#controller?.resume()
  }

  readonly cancel = (): void => {
    if (!this.#end) this.#controller?.abort(this.#signal.reason ?? new Error('It was cancelled.'))
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller
    if (this.#signal.aborted) this.cancel()
  }

  onResponseStart(_: unknown, status: number, headers: Record<string, string | string[] | undefined>): void {
    if (status < 200) return
    this.status = status
    this.contentType = headers['content-type']?.toString()
    this.#headers = headers
    if (status >= 300 && status < 400) this.redirect = headers.location?.toString().replace(/[?#].*/, '') ?? ''
    this.#start.resolve()
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#chunks.push(chunk)
    this.#schedule()
  }

  onResponseEnd(): void {
    this.#close({})
  }

  onResponseError(_: unknown, error: Error & { code?: string }): void {
    // The code says what happened without giving the engine's address away.
    const down = new StreamError('engine-unreachable', `The engine cannot be reached: ${error.code ?? error.message}`)
    this.#start.reject(this.#signal.aborted ? this.#signal.reason : down)
    this.#close({ error })
  }

  #listen(listener: Listener<Buffer>): void {
    this.#listener = listener
    this.#deliver()
  }

  /** The bytes stay off the heap until the last has come, so that only one response at a time is on it. */
  async #readWhole(): Promise<string> {
    const { memory, secret } = this.#safeguards
    if (this.redirect !== undefined) {
      this.cancel()
      return `The engine answered with a redirect (${this.status}), which is never followed. Give --upstream the address that it points to.`
    }
    const maxSize = Math.min(MAX_WHOLE_SIZE, memory.maxWeight)
    const buffer = memory.buffer(Number(this.#headers['content-length']))
    try {
      await new Promise<void>((resolve, reject) => {
        let size = 0
        this.#listen((part, end) => {
          size += part.length
          buffer.add(part)
          if (size > maxSize) reject(tooLarge(maxSize))
          else if (end?.error)
            reject(new StreamError('connection-lost', `The engine's response broke off: ${end.error.message}`))
          else if (end) resolve()
        })
      })
      const bytes = buffer.end()
      const mostValues = (memory.maxWeight - bytes.length) / VALUE_WEIGHT
      if (bytes.length > mostValues && outlineOf(bytes).values > mostValues) throw tooLarge(memory.maxWeight)
      const text = bytes.toString().replace(/^\uFEFF/, '')
      // It is about to be parsed, which is enough for one stall.
      if (text.length > LONG_ANSWER) await letOthersRun()
      return secret && this.status < 300 ? secret.redactAnswer(text) : this.#redact(text)
    } finally {
      buffer.drop()
      this.cancel()
    }
  }

  #redact(text: string): string {
    return this.#safeguards.secret?.redact(text) ?? text
  }

  #close(end: { error?: Error }): void {
    this.#end ??= end
    this.#signal.removeEventListener('abort', this.cancel)
    this.#schedule()
  }

  /** One read of the socket may hold many frames, each an HTTP chunk of its own. They are handled together. */
  #schedule(): void {
    if (this.#scheduled) return
    this.#scheduled = true
    process.nextTick(this.#deliver)
  }

  readonly #deliver = (): void => {
    this.#scheduled = false
    const chunks = this.#chunks
    const listener = this.#listener
    if (chunks.length === 0 && !this.#end) return
    this.#onFirstRead?.()
    this.#onFirstRead = undefined
    if (!listener) return
    this.#chunks = []
    if (this.#end) this.#listener = undefined
    listener(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks), this.#end)
  }
}
