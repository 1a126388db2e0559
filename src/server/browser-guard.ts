/** Keeps web pages out. Any page that its user opens can send requests to a server on that user's machine. */
import type { IncomingMessage } from 'node:http'
import { type AddressInfo, isIP, type Server, type Socket } from 'node:net'
import type { Context, MiddlewareHandler } from 'hono'
import { cors } from 'hono/cors'
import { OptionsError } from '../common/index.ts'
import { excerpt, StreamError } from '../stream/errors.ts'
import type { AppOptions } from './options.ts'

/** Names that an attacker cannot register and point at this machine: those with no dot, and two reserved domains. */
const PRIVATE_NAME = /^[^.]+$|(^|\.)(localhost|internal)\.?$/
const PREFLIGHT_SECONDS = 600

/** Refuses requests by the `Origin` and `Host` that a browser writes and a page cannot change. */
export class BrowserGuard {
  readonly #hasKey: boolean
  readonly #origins: string[]
  readonly #hosts: string[]
  readonly #cors: MiddlewareHandler | undefined

  constructor(options: Pick<AppOptions, 'apiKey' | 'cors' | 'allowedHosts'>) {
    this.#hasKey = options.apiKey !== undefined
    this.#origins = [options.cors ?? []].flat().map(readOrigin)
    this.#hosts = [options.allowedHosts ?? []].flat().map(readHost)
    const origin = this.#origins.includes('*') ? '*' : this.#origins
    if (origin.length > 0) this.#cors = cors({ origin, exposeHeaders: ['retry-after'], maxAge: PREFLIGHT_SECONDS })
  }

  /** Gives the answer or the refusal, with the headers that let a page read it. It answers a preflight itself. */
  async handle(
    c: Context,
    answer: () => Promise<Response>,
    refuse: (error: StreamError) => Response,
  ): Promise<Response> {
    const refusal = this.#hasKey ? undefined : this.#refusalOf(c)
    if (refusal) return refuse(refusal)
    if (!this.#cors) return answer()
    const preflight = await this.#cors(c, async () => {
      c.res = await answer()
    })
    return preflight ?? c.res
  }

  #refusalOf({ req, env }: Context): StreamError | undefined {
    const host = req.header('host')?.toLowerCase() ?? new URL(req.url).host
    const isOurs = this.#isOurs(host.replace(/:\d*$/, ''))
    if (!isOurs && listensOnLoopback(env?.incoming))
      return forbidden('foreign-host', `to the host ${excerpt(host)}`, '--allowed-host, or the option allowedHosts')
    const origin = req.header('origin')
    if (origin === undefined || this.#origins.includes(origin) || this.#origins.includes('*')) return undefined
    // A page can point its own name at this machine, but not over https.
    if (origin === `https://${host}` || (isOurs && origin === `http://${host}`)) return undefined
    return forbidden('foreign-origin', `from the page at ${excerpt(origin)}`, '--cors, or the option cors')
  }

  #isOurs(name: string): boolean {
    const isAddress = isIP(name.replace(/^\[(.*)\]$/, '$1')) !== 0
    return isAddress || PRIVATE_NAME.test(name) || this.#hosts.includes(name) || this.#hosts.includes('*')
  }
}

/** Only Node's server tells an app where it listens. One that is closing no longer says, but its socket does. */
function listensOnLoopback(incoming: IncomingMessage | undefined): boolean {
  const socket: (Socket & { server?: Server }) | undefined = incoming?.socket
  const bound = socket?.server?.address() as AddressInfo | null | undefined
  return /^(::1$|(::ffff:)?127\.)/.test(bound?.address ?? socket?.localAddress ?? '')
}

function forbidden(code: string, which: string, cure: string): StreamError {
  const message = `This server has no API key, so it refuses requests ${which}. To let them in, name it with ${cure}.`
  return new StreamError(code, message, { status: 403 })
}

/** An origin as a browser writes it. */
function readOrigin(given: string): string {
  if (given === '*') return given
  const url = bareUrl(given)
  if (url) return `${url.protocol}//${url.host}`
  throw new OptionsError(
    'Each origin in cors must be a scheme and a host, such as http://localhost:5173, or * for all.',
  )
}

function readHost(given: string): string {
  const name = given === '*' ? given : bareUrl(`http://${given}`)?.hostname
  if (name) return name
  throw new OptionsError('Each of allowedHosts must be a name, such as llm.example.com, or * for all.')
}

function bareUrl(text: string): URL | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined
  return url?.host && !url.host.includes('*') && url.pathname.length <= 1 ? url : undefined
}
