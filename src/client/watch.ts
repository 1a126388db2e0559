import { StreamError } from '../stream/errors.ts'
import type { TurnReport } from '../stream/hooks.ts'
import type { StreamOptions } from '../stream/options.ts'
import type { Occasion } from './habits.ts'
import { type Knowledge, type Lessons, nameIn } from './knowledge.ts'
import { accepted, isOfModel, type Reply, type Send } from './transport.ts'
import type { Warnings } from './warnings.ts'

/** Is aborted when the client gives up. What breaks then says nothing of the engine. */
export type HangUp = AbortSignal | null | undefined

interface Watched {
  knowledge: Knowledge
  model: string
  hangUp: HangUp
  warnings: Warnings
  /** Drops all that is known of the engine. */
  forget(): void
}

/** How a request ends when its engine dies. */
const DEATHS = ['engine-unreachable', 'connection-lost', 'unfinished']
/** What a gateway says while its engine is away, and an engine while it loads. */
const AWAY = [502, 503]

/** Learns from what becomes of one request. It holds nothing of the conversation, so a long stream does not either. */
export class Watch {
  /** Those that the request was planned by. A turn that outlasts its engine teaches the next one nothing. */
  readonly lessons: Lessons
  readonly #watched: Watched
  readonly #sentAt = Date.now()

  constructor(watched: Watched) {
    this.#watched = watched
    this.lessons = watched.knowledge.lessons
  }

  /** Sends requests for turns, and notes how the engine takes them. */
  sender<Answer extends Reply>(send: Send<Answer>): Send<Answer> {
    return async (call) => {
      try {
        const reply = await send(call)
        await this.#answered(reply)
        return reply
      } catch (error) {
        this.failed(error)
        throw error
      }
    }
  }

  /** What the reader of the response is to call. */
  hooks(occasion?: Occasion): StreamOptions {
    return {
      onEngineReasoning: () => this.lessons.engineParses.set(this.#watched.model, true),
      onTurn: (report) => this.#ended(report, occasion),
      onFailure: (error) => this.failed(error),
    }
  }

  /** The engine could not be reached, or its response failed. An error that it reports may be its last word. */
  failed(error: unknown): void {
    const { hangUp, knowledge, forget } = this.#watched
    if (hangUp?.aborted) return
    if (error instanceof StreamError && !DEATHS.includes(error.code)) knowledge.prober.doubt()
    else forget()
  }

  async #answered(reply: Reply): Promise<void> {
    const { knowledge, model, forget } = this.#watched
    const { status } = reply
    if (accepted(reply)) {
      knowledge.routes.isUp = true
      knowledge.prober.heard(this.#sentAt)
    } else if (AWAY.includes(status)) forget()
    // A name that was never listed is one client's slip, which must not cost the others what was learnt.
    else if (status === 404 && knowledge.lists(model) && isOfModel(await reply.text())) forget()
    else if (status === 404 || status >= 500) knowledge.prober.doubt()
  }

  #ended(report: TurnReport, occasion: Occasion | undefined): void {
    const { knowledge, model, warnings } = this.#watched
    const { startedIn } = report
    knowledge.prober.heard(this.#sentAt)
    if (report.model) knowledge.meet(nameIn(report.model))
    // Markup that we cannot read may be that of another family.
    if (report.mayHideCall) knowledge.prober.doubt()
    // The text was raw after all, so the engine has been restarted without its parser.
    if (report.hasReasoning) this.lessons.engineParses.delete(model)
    if (!occasion || !startedIn) return
    const isHabit = this.lessons.habits.learn(occasion, startedIn)
    if (isHabit && report.wasCorrected && occasion.case !== 'quoting') warnings.startLearnt(model, startedIn)
  }
}
