/** The server's connections to its engine. */
import { StringDecoder } from 'node:string_decoder'
import { type Dispatcher, Pool } from 'undici'
import type { Reply, Send } from '../client/transport.ts'
import { OptionsError } from '../format/index.ts'
import { merged } from '../request/json.ts'
import { StreamError } from '../stream/errors.ts'
import { MAX_WHOLE_SIZE } from '../stream/gather.ts'

const DROPPED = ['UND_ERR_SOCKET', 'ECONNRESET']

/** A pool of connections to one engine. It follows no redirect and uses no proxy, so it can reach no other. */
export class Connection {
  readonly #pool: Pool
  readonly #prefix: string

  /** `onDropped` is told when the engine closes a connection, as it does when it exits. */
  constructor(upstream: string, onDropped: () => void) {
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
    this.#prefix = url.pathname.replace(/(\/v1)?\/*$/, '')
  }

  /** Sends one client's requests. `onWait` is told how many milliseconds each took to be answered. */
  sender(
    given: Record<string, string>,
    hangUp: AbortSignal,
    onWait: (path: string, ms: number) => void,
  ): Send<EngineReply> {
    const headers = merged(given, { 'content-type': 'application/json' })
    return async ({ path, body, signal = hangUp }) => {
      signal.throwIfAborted()
      const request = {
        path: this.#prefix + path,
        method: body ? 'POST' : 'GET',
        headers,
        body: body && JSON.stringify(body),
      }
      const reply = new EngineReply(signal)
      const sent = performance.now()
      this.#pool.dispatch(request, reply)
      await reply.started
      onWait(path, performance.now() - sent)
      return reply
    }
  }

  close(): Promise<void> {
    return this.#pool.close()
  }
}

/** Takes all that one read of the socket gave. With the last text comes `end`, and the error if the body broke off. */
type Listener = (text: string, end?: { error?: Error }) => void

/**
 * Receives an engine's answer straight from undici's parser. A `Readable` between them would be slower, and would
 * throw away the text that came just before a reset.
 */
export class EngineReply implements Reply, Dispatcher.DispatchHandler {
  status = 0
  contentType: string | undefined
  retryAfter: string | undefined
  /** Settles when the status has come. */
  readonly started: Promise<void>
  readonly #signal: AbortSignal
  #start!: { resolve(): void; reject(error: unknown): void }
  #controller: Dispatcher.DispatchController | undefined
  #chunks: Buffer[] = []
  /** On a frame's few bytes, this is several times as fast as a TextDecoder. */
  readonly #decoder = new StringDecoder()
  #atStart = true
  #end: { error?: Error } | undefined
  #listener: Listener | undefined
  #onFirstRead: (() => void) | undefined
  #scheduled = false
  #text: Promise<string> | undefined

  constructor(signal: AbortSignal) {
    this.#signal = signal
    this.started = new Promise((resolve, reject) => {
      this.#start = { resolve, reject }
    })
    signal.addEventListener('abort', this.cancel)
  }

  /** Hands over the body, from its start. */
  listen(listener: Listener): void {
    this.#listener = listener
    this.#deliver()
  }

  text(): Promise<string> {
    this.#text ??= new Promise((resolve, reject) => {
      let whole = ''
      this.listen((text, end) => {
        whole += text
        if (whole.length > MAX_WHOLE_SIZE) {
          reject(new StreamError('event-too-large', `The engine's response is over ${MAX_WHOLE_SIZE} characters.`))
          this.cancel()
        } else if (end?.error)
          reject(new StreamError('connection-lost', `The engine's response broke off: ${end.error.message}`))
        else if (end) resolve(whole)
      })
    })
    return this.#text
  }

  async peek(): Promise<string> {
    if (this.#chunks.length === 0 && !this.#end) {
      await new Promise<void>((resolve) => {
        this.#onFirstRead = resolve
      })
    }
    return Buffer.concat(this.#chunks).toString()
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
    this.retryAfter = headers['retry-after']?.toString()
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
    const text = this.#decoder.write(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks))
    const atStart = this.#atStart
    this.#atStart &&= text === ''
    listener(atStart ? text.replace(/^\uFEFF/, '') : text, this.#end)
  }
}
