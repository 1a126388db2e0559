import type { EngineChunk } from '../common/wire.ts'
import type { Conduct } from '../engines/index.ts'
import { StreamError } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import type { TurnReport } from '../stream/plug-ins.ts'
import type { EngineState } from './engine-state.ts'
import type { PlannedRequest } from './job.ts'
import { nameIn, type TurnKind } from './start-history.ts'
import { accepted, gather, isOfModel, jsonIn, type Reply, type Send } from './transport.ts'
import { type OnWarning, startLearned } from './warnings.ts'

/** Is aborted when the client gives up. What breaks then says nothing of the engine. */
export type ClientSignal = AbortSignal | null | undefined

/** How a request ends when its engine dies. */
const LOST_ENGINE_CODES = ['engine-unreachable', 'connection-lost', 'unfinished']
/** What a gateway says while its engine is away, and an engine while it loads. */
const AWAY_STATUSES = [502, 503]

/** Learns from what becomes of one request. It holds nothing of the conversation, so a long stream does not either. */
export class RequestMonitor {
  /** As it was when the request was planned, so that a turn which outlasts its engine teaches the next one nothing. */
  readonly #learned: EngineState['learned']
  readonly #sentAt = Date.now()

  /** `forget` drops all that is known of the engine. */
  constructor(
    private readonly state: EngineState,
    private readonly model: string,
    private readonly signal: ClientSignal,
    private readonly warn: OnWarning,
    private readonly forget: () => void,
  ) {
    this.#learned = state.learned
  }

  /** Sends requests for turns, and notes how the engine takes them. */
  sender<Answer extends Reply>(send: Send<Answer>): Send<Answer> {
    return async (call) => {
      try {
        const reply = await send(call)
        await this.#answered(reply)
        return reply
      } catch (error) {
        this.#failed(error)
        throw error
      }
    }
  }

  /** What the reader of the response is to call. A turn that belies what a trial found brings on another trial. */
  callbacks(sent?: PlannedRequest, { engineParsesReasoning, engineParsesCalls }: Conduct = {}): StreamOptions {
    const kind = sent?.turnKind
    const asksForEcho = sent?.body.return_prompt_text
    return {
      onEngineReasoning: () => {
        this.#learned.engineParses.set(this.model, true)
        if (engineParsesReasoning === false) this.#learned.conduct.drop(this.model)
      },
      onTurn: (report) => {
        if (report.isEmpty && engineParsesCalls === false) this.#learned.conduct.drop(this.model)
        if (report.hasEcho) this.#learned.echoes.set(this.model, true)
        else if (asksForEcho) this.#learned.echoes.delete(this.model)
        this.#ended(report, kind)
      },
      onFailure: (error) => this.#failed(error),
    }
  }

  /** Reads a whole response. `gathering` is how to read a reply that streams. */
  whole(reply: Reply, gathering?: StreamOptions): Promise<EngineChunk> {
    return (gathering ? gather(reply, gathering) : jsonIn(reply)).catch((error) => {
      if (accepted(reply)) this.#failed(error)
      throw error
    })
  }

  /** The engine could not be reached, or its response failed. It may be about to exit, even if it reported an error. */
  #failed(error: unknown): void {
    if (this.signal?.aborted) return
    if (error instanceof StreamError && !LOST_ENGINE_CODES.includes(error.code)) this.state.markStale()
    else this.forget()
  }

  async #answered(reply: Reply): Promise<void> {
    const { state, model, forget } = this
    const { status } = reply
    if (accepted(reply)) {
      state.routes.isUp = true
      state.heard(this.#sentAt)
    } else if (AWAY_STATUSES.includes(status)) forget()
    // A name that was never listed is one client's slip, which must not cost the others what was learnt.
    else if (status === 404 && state.lists(model) && isOfModel(await reply.text())) forget()
    else if (status === 404 || status >= 500) state.markStale()
  }

  #ended(report: TurnReport, kind: TurnKind | undefined): void {
    const { state, model } = this
    const { startedIn } = report
    state.heard(this.#sentAt)
    if (report.model) state.noteModel(nameIn(report.model))
    // Markup that we cannot read may be that of another family.
    if (report.mayHideCall) state.markStale()
    // The text was raw after all, so the engine has been restarted without its parser.
    if (report.hasReasoning) this.#learned.engineParses.delete(model)
    if (!kind || !startedIn) return
    const isUsual = this.#learned.starts.learn(kind, startedIn)
    if (isUsual && report.wasCorrected && kind.case !== 'quoting') this.warn(startLearned(model, startedIn))
  }
}
