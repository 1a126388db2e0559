import type { Diagnostic } from '../format/index.ts'
import { type AdjustOptions, promptRequest } from '../request/index.ts'
import { merged } from '../request/json.ts'
import { engineError } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import type { EngineChunk, Json } from '../stream/wire.ts'
import { CLIENT_OPTIONS, type ClientOptions, checkClientOptions, type ModelSettings } from './options.ts'
import { type Attempt, adjustOptions, type Plan, planFor, type Render } from './plan.ts'
import { ProfileCache } from './profile.ts'
import { renderPrompt } from './prompt.ts'
import { concessionFor, refusalIn } from './refusal.ts'
import { lacksGrammars, targetOf } from './target.ts'
import { accepted, type Call, jsonIn, type Reply, type Send, textIn } from './transport.ts'
import { Warnings } from './warnings.ts'

/** A client's request in OpenAI's terms, with what it asked for that those cannot say. */
export interface Asked extends Pick<AdjustOptions, 'thinking' | 'thinkingBudget'> {
  request: Json
  /** The field in which the client asked for an output format, if that is not `response_format`. */
  formatField?: string | undefined
  warnings?: readonly Diagnostic[]
}

/** The engine's reply, which may be an error, and how to read it if it is not. */
export interface Answered<Answer> {
  reply: Answer
  options: StreamOptions
  /** A client that speaks the engine's own API is to get the reply exactly as it is. */
  verbatim?: boolean | undefined
}

/** Clients choose the models' names, so there must be limits. */
const MAX_NAME_LENGTH = 500
const MAX_LEARNT = 1000

/** One engine, and what has been learnt of it. The server, `createFetch` and the middleware all ask through this. */
export class Upstream {
  readonly #shared: ModelSettings
  readonly #models: Map<unknown, ModelSettings>
  readonly #reading: StreamOptions
  readonly #profile: ProfileCache
  readonly #warnings: Warnings
  /** The models whose reasoning the engine has been seen to take out itself. */
  readonly #engineParsed = new Set<string | undefined>()

  constructor(given: ClientOptions) {
    const options = checkClientOptions(given, CLIENT_OPTIONS)
    const { models = {}, onWarning, reasoningField, onDiagnostic, record, maxEventSize, ...shared } = options
    this.#shared = shared
    this.#models = new Map(Object.entries(models))
    this.#reading = { reasoningField, onDiagnostic, record, maxEventSize }
    this.#profile = new ProfileCache(shared.engine)
    this.#warnings = new Warnings(onWarning)
  }

  /** Adjusts a chat request and sends it. Only a request that the engine takes is warned about. */
  async chat<Answer extends Reply>(asked: Asked, send: Send<Answer>): Promise<Answered<Answer>> {
    const { model, target, render, guessed } = await this.#aim(asked, send)
    const { reply, attempt } = await this.#persist(await planFor(asked.request, target, render), send)
    if (accepted(reply)) {
      const parses = attempt.options.parse !== false
      if (guessed && parses) this.#warnings.engineGuessed()
      if (!parses && lacksGrammars(target)) this.#warnings.unenforced(asked.request, 'chat', asked.formatField)
      this.#warnings.report([...(asked.warnings ?? []), ...attempt.warnings], asked.formatField)
    }
    const options = merged(this.#reading, attempt.options, this.#learner(model))
    return { reply, options, verbatim: attempt.verbatim }
  }

  /** Sends a completions request as it is. */
  async complete<Answer extends Reply>(asked: Asked, send: Send<Answer>): Promise<Answered<Answer>> {
    const { target } = await this.#aim(asked, send)
    const reply = await this.#send(send, { path: '/v1/completions', body: asked.request })
    // On this route, llama.cpp ignores the field without a word.
    const unenforced = lacksGrammars(target) || target.engine === 'llama.cpp'
    if (accepted(reply) && unenforced) this.#warnings.unenforced(asked.request, 'completions')
    return { reply, options: this.#reading, verbatim: true }
  }

  /** The size of a chat request's prompt. An engine that will not tokenize it is asked for one token, and its usage. */
  async countTokens(asked: Asked, send: Send): Promise<number> {
    const { target, render } = await this.#aim(asked, send)
    const { ids } = await render(
      target.format ? promptRequest(asked.request, adjustOptions(target)) : asked.request,
      true,
    )
    if (ids) return ids.length
    const { stream_options, ...request } = asked.request
    const { reply } = await this.chat({ ...asked, request: { ...request, stream: false, max_tokens: 1 } }, send)
    const count = ((await jsonIn(reply)) as EngineChunk).usage?.prompt_tokens
    if (typeof count !== 'number') throw engineError('The engine reports no token counts.')
    return count
  }

  async #aim({ request, thinking, thinkingBudget }: Asked, send: Send) {
    const profile = await this.#profile.get(send)
    const settings = merged(this.#shared, this.#models.get(request.model))
    const model = textIn(request.model)?.slice(0, MAX_NAME_LENGTH)
    const detected = merged(profile, {
      engineParsesReasoning: profile.engineParsesReasoning || this.#engineParsed.has(model),
    })
    const wishes = {
      thinking: thinking ?? settings.thinking,
      thinkingBudget: thinkingBudget ?? settings.thinkingBudget,
    }
    const target = targetOf(model, merged(settings, wishes), detected)
    const render: Render = (seen, needsIds) => renderPrompt(merged(target, { request: seen, profile, needsIds }), send)
    return { model, target, render, guessed: !settings.engine && !profile.engine }
  }

  /** Tries again for as long as the engine refuses something that the request can do without. Each is given up once. */
  async #persist<Answer extends Reply>(plan: Plan, send: Send<Answer>): Promise<{ reply: Answer; attempt: Attempt }> {
    const conceded: Partial<AdjustOptions> = {}
    const warnings: Diagnostic[] = []
    for (;;) {
      const attempt = plan(conceded)
      const reply = await this.#send(send, attempt)
      const concession = concessionFor(await refusalIn(reply, attempt), attempt, conceded)
      if (!concession) return { reply, attempt: { ...attempt, warnings: [...attempt.warnings, ...warnings] } }
      reply.cancel()
      Object.assign(conceded, concession.options)
      warnings.push(concession.warning)
    }
  }

  async #send<Answer extends Reply>(send: Send<Answer>, { path, body }: Call): Promise<Answer> {
    try {
      return await send({ path, body })
    } catch (error) {
      if ((error as Error)?.name === 'AbortError') throw error
      this.#profile.expire()
      this.#engineParsed.clear()
      throw error
    }
  }

  /** Made apart from the request, so that a long stream does not keep the conversation in memory. */
  #learner(model: string | undefined): StreamOptions {
    return {
      onEngineReasoning: () => {
        if (this.#engineParsed.size >= MAX_LEARNT) this.#engineParsed.clear()
        this.#engineParsed.add(model)
      },
      onDiagnostic: (diagnostic, choice) => {
        // The text was raw after all, so the engine has been restarted without its parser.
        if (diagnostic.code === 'resent') this.#engineParsed.delete(model)
        return this.#reading.onDiagnostic?.(diagnostic, choice)
      },
    }
  }
}
