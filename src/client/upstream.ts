import { type Diagnostic, type Json, merged } from '../common/index.ts'
import { type AdjustOptions, promptRequest } from '../request/index.ts'
import { engineError } from '../stream/errors.ts'
import { impliedBy, type StreamOptions } from '../stream/options.ts'
import type { EngineChunk } from '../stream/wire.ts'
import { Knowledge, nameIn } from './knowledge.ts'
import { CLIENT_OPTIONS, type ClientOptions, checkClientOptions, type ModelSettings } from './options.ts'
import { type Attempt, adjustOptions, type Concessions, type Plan, planFor, type Render } from './plan.ts'
import { renderPrompt } from './prompt.ts'
import { concessionFor, refusalIn } from './refusal.ts'
import { lacksGrammars, targetOf } from './target.ts'
import { accepted, gather, jsonIn, type Reply, type Send } from './transport.ts'
import { Warnings } from './warnings.ts'
import { type HangUp, Watch } from './watch.ts'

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
  /** The response, for a client that wants no stream. Throws a `StreamError` if the engine refused or failed. */
  whole(): Promise<EngineChunk>
}

/** One engine, and what has been learnt of it. The server, `createFetch` and the middleware all ask through this. */
export class Upstream {
  readonly #shared: ModelSettings
  readonly #models: Map<unknown, ModelSettings>
  readonly #reading: StreamOptions
  readonly #warnings: Warnings
  #knowledge: Knowledge

  constructor(given: ClientOptions) {
    const options = checkClientOptions(given, CLIENT_OPTIONS)
    const { models = {}, onWarning, reasoningField, onDiagnostic, record, maxEventSize, ...shared } = options
    this.#shared = shared
    this.#models = new Map(Object.entries(models))
    this.#reading = { reasoningField, onDiagnostic, record, maxEventSize }
    this.#warnings = new Warnings(onWarning)
    this.#knowledge = new Knowledge(shared.engine)
  }

  /** Adjusts a chat request and sends it. Only a request that the engine takes is warned about. */
  async chat<Answer extends Reply>(asked: Asked, send: Send<Answer>, hangUp?: HangUp): Promise<Answered<Answer>> {
    const { target, render, guessed, watch } = await this.#aim(asked, send, hangUp)
    const plan = await planFor(asked.request, target, render, watch.lessons.habits)
    const { reply, attempt } = await persist(plan, watch.sender(send))
    if (accepted(reply)) {
      const parses = attempt.options.parse !== false
      if (guessed && parses) this.#warnings.engineGuessed()
      if (!parses && lacksGrammars(target)) this.#warnings.unenforced(asked.request, 'chat', asked.formatField)
      this.#warnings.report([...(asked.warnings ?? []), ...attempt.warnings], asked.formatField)
    }
    const { maxEventSize } = this.#reading
    const options = merged(this.#reading, attempt.options, watch.hooks(attempt.occasion))
    // An engine may answer with JSON whatever it was asked for.
    const streams = attempt.gathers && accepted(reply) && !/json/i.test(reply.contentType ?? '')
    const gathering = streams ? merged(attempt.options, impliedBy(asked.request), { maxEventSize }) : undefined
    return { reply, options, verbatim: attempt.verbatim, whole: wholeOf(reply, watch, gathering) }
  }

  /** Sends a completions request as it is. */
  async complete<Answer extends Reply>(asked: Asked, send: Send<Answer>, hangUp?: HangUp): Promise<Answered<Answer>> {
    const { target, watch } = await this.#aim(asked, send, hangUp)
    const reply = await watch.sender(send)({ path: '/v1/completions', body: asked.request })
    // On this route, llama.cpp ignores the field without a word.
    const unenforced = lacksGrammars(target) || target.engine === 'llama.cpp'
    if (accepted(reply) && unenforced) this.#warnings.unenforced(asked.request, 'completions')
    return { reply, options: merged(this.#reading, watch.hooks()), verbatim: true, whole: wholeOf(reply, watch) }
  }

  /** The size of a chat request's prompt. An engine that will not tokenize it is asked for one token, and its usage. */
  async countTokens(asked: Asked, send: Send, hangUp?: HangUp): Promise<number> {
    const { target, render } = await this.#aim(asked, send, hangUp)
    const { ids } = await render(
      target.format ? promptRequest(asked.request, adjustOptions(target)) : asked.request,
      true,
    )
    if (ids) return ids.length
    const { stream_options, stop, ...request } = asked.request
    const { whole } = await this.chat({ ...asked, request: { ...request, stream: false, max_tokens: 1 } }, send, hangUp)
    const count = (await whole()).usage?.prompt_tokens
    if (typeof count !== 'number') throw engineError('The engine reports no token counts.')
    return count
  }

  /** There is a sign that the engine has restarted, such as a connection that it closed. The next request asks it. */
  doubt(): void {
    this.#knowledge.prober.doubt()
  }

  readonly #forget = (): void => {
    this.#knowledge = new Knowledge(this.#shared.engine)
  }

  async #aim({ request, thinking, thinkingBudget }: Asked, send: Send, hangUp: HangUp) {
    const knowledge = this.#knowledge
    const model = nameIn(request.model)
    const profile = await knowledge.profile(model, send)
    const watch = new Watch({ knowledge, model, hangUp, warnings: this.#warnings, forget: this.#forget })
    const settings = merged(this.#shared, this.#models.get(request.model))
    const detected = merged(profile, {
      engineParsesReasoning: profile.engineParsesReasoning || watch.lessons.engineParses.get(model),
    })
    const wishes = {
      thinking: thinking ?? settings.thinking,
      thinkingBudget: thinkingBudget ?? settings.thinkingBudget,
    }
    const target = targetOf(model || undefined, merged(settings, wishes), detected)
    const known = { profile, routes: knowledge.routes }
    const render: Render = (seen, needsIds) => renderPrompt(merged(target, known, { request: seen, needsIds }), send)
    return { target, render, watch, guessed: !settings.engine && !profile.engine }
  }
}

/** Tries again for as long as the engine refuses something that the request can do without. Each is given up once. */
async function persist<Answer extends Reply>(
  plan: Plan,
  send: Send<Answer>,
): Promise<{ reply: Answer; attempt: Attempt }> {
  const conceded: Concessions = {}
  const warnings: Diagnostic[] = []
  for (;;) {
    const attempt = plan(conceded)
    const reply = await send({ path: attempt.path, body: attempt.body })
    const concession = concessionFor(await refusalIn(reply, attempt), attempt, conceded)
    if (!concession) return { reply, attempt: { ...attempt, warnings: [...attempt.warnings, ...warnings] } }
    reply.cancel()
    Object.assign(conceded, concession.options)
    warnings.push(concession.warning)
  }
}

/** `gathering` is how to read a reply that streams. */
function wholeOf(reply: Reply, watch: Watch, gathering?: StreamOptions): () => Promise<EngineChunk> {
  return () =>
    (gathering ? gather(reply, gathering) : jsonIn(reply)).catch((error) => {
      if (accepted(reply)) watch.failed(error)
      throw error
    })
}
