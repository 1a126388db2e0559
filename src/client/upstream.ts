import { type Diagnostic, type Json, merged, RequestError } from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import type { Engine } from '../engines/index.ts'
import { CONSTRAINT_FIELDS } from '../grammar/constraints.ts'
import { forTemplate } from '../request/adjust.ts'
import type { AdjustOptions } from '../request/options.ts'
import { prepareRequest } from '../request/prepare.ts'
import { engineError } from '../stream/errors.ts'
import { impliedBy, type StreamOptions } from '../stream/options.ts'
import { EngineState } from './engine-state.ts'
import { forAnyTemplate, withGaps, withSomeFormat } from './gaps.ts'
import { type ChatJob, hasResponseFormat } from './job.ts'
import { withLearnedFormat } from './learning.ts'
import { servedAs } from './model-names.ts'
import { type ClientSignal, RequestMonitor } from './monitor.ts'
import type { ClientOptions } from './options.ts'
import { promptSizeIn } from './overflow.ts'
import { renderer } from './prompt.ts'
import { Retries, unreported } from './retries.ts'
import { sendWithRetries } from './retry.ts'
import { type AskRoute, forAllClients } from './routes.ts'
import { estimateTokens, inStandardTerms, TOKENS_ESTIMATED } from './standard.ts'
import { nameIn } from './start-history.ts'
import { type Configured, conductOf, configured, lacksGrammars, targetOf } from './target.ts'
import { accepted, type Reply, type Send } from './transport.ts'
import { examineEngine } from './trial.ts'
import { formatNotEnforced, type OnWarning, UNKNOWN_ENGINE, warner } from './warnings.ts'

/** A client's request in OpenAI's terms, with what it asked for that those cannot say. */
export interface ClientRequest extends Pick<AdjustOptions, 'thinking' | 'thinkingBudget'> {
  request: Json
  /** The field in which the client asked for an output format, if that is not `response_format`. */
  formatField?: string | undefined
  /** The fields of the request that a translation wrote, and that OpenAI does not know. Only a translation has this. */
  extensions?: readonly string[]
  /** A store has put back reasoning that the client did not send. */
  restoresReasoning?: boolean
  warnings?: readonly Diagnostic[]
}

/** The engine's reply, which may be an error, and how to read it if it is not. */
export interface Exchange<Received> {
  reply: Received
  options: StreamOptions
  /** A client that speaks the engine's own API is to get the reply exactly as it is. */
  verbatim?: boolean | undefined
  /** The response, for a client that wants no stream. Throws a `StreamError` if the engine refused or failed. */
  whole(): Promise<EngineChunk>
  /** What is read of the reply must pass through these. */
  retries?: Retries
}

interface Job extends ChatJob {
  monitor: RequestMonitor
  isEngineGuessed: boolean
  warnings: readonly Diagnostic[]
  /** Gives the job with what trials have shown, where its request depends on that. */
  afterTrials(): Promise<Job>
  /** The same, but only with what its template lacks, which takes no generation. */
  withTemplateGaps(): Promise<Job>
}

/** One engine, and what has been learnt of it. The server, `createFetch` and the middleware all ask through this. */
export class Upstream {
  readonly #shared: Configured
  readonly #models: Record<string, Configured | string>
  readonly #streamOptions: StreamOptions
  readonly #warn: OnWarning
  #state: EngineState

  /** Takes checked options. `engine` stands in for one that they do not name. */
  constructor(
    { models = {}, onWarning, reasoningField, onDiagnostic, record, maxEventSize, ...shared }: ClientOptions,
    engine?: Engine,
  ) {
    this.#shared = configured(shared, engine)
    this.#models = Object.fromEntries(
      Object.entries(models).map(([name, own]) => [
        name,
        typeof own === 'string' ? own : configured({ ...shared, ...own }, engine),
      ]),
    )
    this.#streamOptions = { reasoningField, onDiagnostic, record, maxEventSize }
    this.#warn = warner(onWarning)
    this.#state = new EngineState(this.#shared.engine)
  }

  /** Adjusts a chat request and sends it. */
  async chat<Received extends Reply>(
    asked: ClientRequest,
    send: Send<Received>,
    signal?: ClientSignal,
  ): Promise<Exchange<Received>> {
    const exchange = await this.#try(asked, send, signal)
    const { request } = asked
    const { options } = exchange
    const count = (servedAs(this.#models, request.model).settings ?? this.#shared).retries
    if (!count || !options.tools?.length) return exchange
    const ask = (request: Json, signal: AbortSignal) =>
      this.#try({ ...asked, request }, (call) => send({ signal, ...call }), signal)
    return { ...exchange, options: unreported(options), retries: new Retries({ request, options, count, ask, signal }) }
  }

  async #try<Received extends Reply>(asked: ClientRequest, send: Send<Received>, signal?: ClientSignal) {
    const job = await this.#jobFor(asked, send, signal)
    const needsNoPreparing = job.target.mode === 'passthrough' && job.target.thinking === undefined
    return this.#sendChat(
      asked,
      needsNoPreparing ? await job.withTemplateGaps() : withPrepared(await job.afterTrials()),
      send,
    )
  }

  /** Sends a completions request as it is. */
  async complete<Received extends Reply>(asked: ClientRequest, send: Send<Received>, signal?: ClientSignal) {
    const { request, suggested: target, monitor } = await this.#lookUp(asked, send, signal)
    const reply = await monitor.sender(send)({ path: '/v1/completions', body: request })
    const ignoresResponseFormat = lacksGrammars(target) || target.engine.completionsIgnoreFormat
    if (accepted(reply) && ignoresResponseFormat && hasResponseFormat(request))
      this.#warn(formatNotEnforced('completions'))
    const options = merged(this.#streamOptions, monitor.callbacks())
    return { reply, options, verbatim: true, whole: () => monitor.whole(reply) }
  }

  /** The size of a chat request's prompt. An engine that will not tokenize it is asked for one token, and its usage. */
  async countTokens(asked: ClientRequest, send: Send, signal?: ClientSignal): Promise<number> {
    const job = withPrepared(await (await this.#jobFor(asked, send, signal)).withTemplateGaps())
    const { ids } = await promptOf(job)
    if (ids) return ids.length
    if (job.target.engine.isStandard || job.target.details.isHosted) {
      this.#warn(TOKENS_ESTIMATED)
      return estimateTokens(job.request)
    }
    const { target } = await job.afterTrials()
    const prepared = job.prepared && forOneToken(job.prepared)
    const count = await this.#sendChat(asked, { ...forOneToken(job), prepared, target }, send)
      .then(async ({ whole }) => (await whole()).usage?.prompt_tokens)
      .catch(promptSizeIn)
    if (typeof count !== 'number') throw engineError('The engine reports no token counts.')
    return count
  }

  /** The name under which the engine is asked for a client's model. */
  servedName(model: string): string {
    return servedAs(this.#models, model).name ?? model
  }

  /** Some engines tell it only with the tokens of a prompt. */
  async contextLength(model: string, send: Send): Promise<number | undefined> {
    const asked = { request: { model, messages: [{ role: 'user', content: 'Hi' }] } }
    const { target, request, render } = await this.#jobFor(asked, send, undefined)
    return target.contextLength ?? (await render(request, true, undefined).catch(() => undefined))?.contextLength
  }

  /** What is known of a chat request's model, after any trials, and as much of its prompt as can be had. */
  async describe(asked: ClientRequest, send: Send, signal?: ClientSignal) {
    const job = withPrepared(await (await this.#jobFor(asked, send, signal)).afterTrials())
    return { target: job.target, prompt: await promptOf(job) }
  }

  /** There is a sign that the engine has restarted, such as a connection that it closed. The next request asks it. */
  markStale(): void {
    this.#state.markStale()
    this.#state.dropTrials()
  }

  readonly #forget = (): void => {
    this.#state = new EngineState(this.#shared.engine)
  }

  /** What the settings and the engine's profile say of a request's model. No template is studied for this. */
  async #lookUp(given: ClientRequest, send: Send, signal: ClientSignal) {
    const { name, settings = this.#shared } = servedAs(this.#models, given.request.model)
    const asked = name ? merged(given, { request: { ...given.request, model: name } }) : given
    const state = this.#state
    const { thinking, thinkingBudget } = asked
    const model = nameIn(asked.request.model)
    const profile = await state.profile(model, send, settings.engine)
    const own = { thinking: thinking ?? settings.thinking, thinkingBudget: thinkingBudget ?? settings.thinkingBudget }
    const latestProfile = merged(profile, state.learned.engineParses.get(model) && { engineParsesReasoning: true })
    const suggested = targetOf(model || undefined, merged(settings, own), latestProfile)
    const { request, warnings = [] } = suggested.engine.isStandard ? inStandardTerms(asked) : asked
    const monitor = new RequestMonitor(state, model, signal, this.#warn, this.#forget)
    return { request, warnings, model, settings, state, profile, suggested, monitor }
  }

  async #jobFor(asked: ClientRequest, send: Send, signal: ClientSignal): Promise<Job> {
    const { request, warnings, model, settings, state, profile, suggested, monitor } = await this.#lookUp(
      asked,
      send,
      signal,
    )
    const { starts, engineParses, echoes, conduct, templates, shapes, refusals } = state.learned
    const askRoute: AskRoute = (call) => state.routes.ask(send, call)
    const target = await withLearnedFormat(suggested, request, profile, state, askRoute)
    const render = renderer(target, profile, askRoute, signal)
    const isEngineGuessed = !settings.engine && !profile.engine
    const job = {
      request,
      model,
      prepared: undefined,
      isTranslated: asked.extensions !== undefined,
      hasOurThoughts: asked.extensions !== undefined || asked.restoresReasoning === true,
      isPromptEchoed: echoes.get(model) === true,
      target,
      render,
      starts,
      refusals,
      monitor,
      isEngineGuessed,
      warnings,
      afterTrials,
      withTemplateGaps,
    }
    const byEngine = renderer(merged(target, { tokenizer: undefined }), profile, forAllClients(askRoute))
    const hasTools = Array.isArray(request.tools) && request.tools.length > 0
    async function withTemplateGaps(): Promise<Job> {
      const known = await withGaps(job, { templates, shapes, render: byEngine, ask: askRoute })
      const isUnseen = !known.format || known.mode === 'passthrough' || known.engine.isStandard
      if (!(isUnseen && asked.extensions)) return merged(job, { target: known })
      const fitted = forAnyTemplate(request, known)
      return merged(job, { target: known, request: fitted.request, warnings: [...warnings, ...fitted.warnings] })
    }
    async function afterTrials(): Promise<Job> {
      const hasGrammar = hasTools || CONSTRAINT_FIELDS.some((field) => request[field] != null)
      const fitted = await withTemplateGaps()
      const known = fitted.target
      if (!hasGrammar || !known.format || known.mode === 'passthrough') return fitted
      const isSaid = settings.engineParsesCalls !== undefined && settings.engineParsesReasoning !== undefined
      const mayTry = !isSaid && profile.isRecognised && known.engine === profile.engine && known.engine.examine
      const found = mayTry && (await conduct.of(model, () => examineEngine(request.model, known, send, byEngine)))
      const observed = engineParses.get(model) && { engineParsesReasoning: true }
      return merged(fitted, { target: merged(known, found && conductOf(settings, merged(found, observed))) })
    }
    return job
  }

  /** Only a request that the engine takes is warned about. */
  async #sendChat<Received extends Reply>(asked: ClientRequest, job: Job, send: Send<Received>) {
    const { monitor } = job
    const { reply, sent, warnings } = await sendWithRetries(job, monitor.sender(send))
    if (accepted(reply)) {
      if (job.isEngineGuessed && sent.options.parse !== false) this.#warn(UNKNOWN_ENGINE)
      const api = asked.formatField === 'text.format' ? 'responses' : 'chat'
      if (sent.ignoresResponseFormat) this.#warn(formatNotEnforced(api, job.target.engine.grammarAdvice))
      for (const warning of [...job.warnings, ...warnings]) this.#warn(warning)
    }
    const { maxEventSize } = this.#streamOptions
    const options = merged(
      merged(this.#streamOptions, { checkCalls: job.target.checkCalls && !sent.verbatim }),
      sent.options,
      merged(monitor.callbacks(sent, job.target), sent.leavesGrammar && { onEngineReasoning: undefined }),
    )
    // An engine may answer with JSON whatever it was asked for.
    const isSse = sent.body.stream && !/json/i.test(reply.contentType ?? '')
    const streams = accepted(reply) && (isSse || sent.options.readLine)
    const gathering = streams ? merged(sent.options, impliedBy(job.request), { maxEventSize }) : undefined
    return { reply, options, verbatim: sent.verbatim, whole: () => monitor.whole(reply, gathering) }
  }
}

function withPrepared(job: Job): Job {
  const { request } = job
  const target = withSomeFormat(job.target)
  try {
    return target.format ? merged(job, { target, prepared: prepareRequest(request, target.engine, target) }) : job
  } catch (error) {
    // Such a server may take what we do not know, such as tools of its own, so it is left to judge the request.
    if (target.engine.isStandard && error instanceof RequestError) return job
    throw error
  }
}

const promptOf = ({ render, request, prepared }: Job) =>
  render(prepared ? forTemplate(prepared) : request, true, prepared)

function forOneToken<Holder extends { request: Json }>(holder: Holder): Holder {
  const { stream_options, stop, ...request } = holder.request
  return { ...holder, request: { ...request, stream: false, max_tokens: 1 } }
}
