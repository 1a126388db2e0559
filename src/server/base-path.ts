import { accepted, isOfModel, type Reply } from '../client/transport.ts'

const V1 = '/v1'
const VERSION = /\/v\d\w*(\/|$)/

/**
 * Where an upstream has OpenAI's routes. Its address may end just before `/v1`, or be all that an SDK puts before
 * `/chat/completions`. The likelier is tried first, and the one that answers is kept.
 */
export class BasePath {
  /** Where the engine's own routes are. */
  readonly #root: string
  #bases: string[]

  constructor(pathname: string) {
    const given = pathname.replace(/\/+$/, '')
    this.#root = given.replace(/\/v1$/, '')
    if (given.endsWith(V1)) this.#bases = [given]
    else this.#bases = VERSION.test(given) ? [given, given + V1] : [given + V1, given]
  }

  /** Asks for `path`, which is written as from an engine's root. `send` is given the upstream's own. */
  async reach<Answer extends Reply>(path: string, send: (path: string) => Promise<Answer>): Promise<Answer> {
    if (!path.startsWith(`${V1}/`)) return send(this.#root + path)
    const route = path.slice(V1.length)
    const [likely = '', other] = this.#bases
    const reply = await send(likely + route)
    if (other === undefined) return reply
    if (isApi(reply) && accepted(reply)) this.#bases = [likely]
    if (reply.status !== 404 || isOfModel(await reply.text())) return reply

    const second = await send(other + route)
    if (!isApi(second) || second.status === 404) {
      second.cancel()
      return reply
    }
    if (accepted(second)) this.#bases = [other]
    return second
  }
}

/** A site may answer every path with a page. */
const isApi = ({ contentType = '' }: Reply): boolean => /json|event-stream/i.test(contentType)
