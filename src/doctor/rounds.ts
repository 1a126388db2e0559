/** Puts the questions to both sides, within bounds, and keeps the turns. */
import type { Json } from '../common/index.ts'
import { StreamError } from '../stream/errors.ts'
import type { Recorder } from '../stream/plug-ins.ts'
import type { Check, Outcome } from './checks.ts'
import { type Link, type Side, TIMED_OUT, type Turn } from './link.ts'
import { QUESTIONS, type Question, type QuestionName } from './questions.ts'
import type { Survey } from './survey.ts'

export interface RoundsOptions {
  /** How often each check is run. */
  repeat: number
  /** The most tokens in a turn that may think. */
  maxTokens: number
  /** Is given each turn that unbraid parses. */
  record?: Recorder
}

/** One check on one side in one round. */
interface Try {
  check: Check
  side: Side
  round: number
  outcome: Outcome
}

interface Asked {
  question: QuestionName
  side: Side
  round: number
  turn: Turn
}

/** Several times what any question's answer needs. */
const ANSWER_TOKENS = 300
/** After so many requests in a row, the engine is taken to be stuck. */
const MAX_TIMEOUTS = 2

export class Rounds {
  readonly #asked: Asked[] = []
  readonly #tries: Try[] = []
  #timeouts = 0

  constructor(
    private readonly link: Link,
    private readonly survey: Survey,
    private readonly options: RoundsOptions,
  ) {}

  get isStuck(): boolean {
    return this.#timeouts >= MAX_TIMEOUTS
  }

  async run(check: Check, side: Side, round: number): Promise<Outcome> {
    const own = () => this.#asked.filter((asked) => asked.side === side && asked.round === round)
    const ask = async (question: QuestionName) =>
      own().find((asked) => asked.question === question)?.turn ?? this.#ask(question, side, round)
    const other = (question: QuestionName) => this.#otherSides(question, side, round)
    const outcome: Outcome = this.isStuck
      ? { result: 'skip', note: 'not run' }
      : await check.run({ ask, other, turns: () => own().map(({ turn }) => turn) }, this.survey)
    this.#tries.push({ check, side, round, outcome })
    return outcome
  }

  turns(): (Turn & { side: Side; round: number })[] {
    return this.#asked.map(({ side, round, turn }) => ({ side, round: round + 1, ...turn }))
  }

  /** A side's failures, each with how the other side did on the same request. */
  failures(side: Side) {
    return this.#tries.flatMap(({ check, round, outcome, side: own }) => {
      if (own !== side || outcome.result !== 'fail') return []
      const turn = this.#otherSides(this.#of(outcome.turn).question, side, round)
      const twin = this.#tries.find((it) => it.check === check && it.round === round && it.side !== side)
      const passed = twin?.outcome.result === 'pass'
      return { ...outcome, check: check.id, other: { turn, passed } }
    })
  }

  /** Asks for a turn again, whole and with the text of each token. */
  withTokens(turn: Turn): Promise<Turn> {
    const { question, round, side } = this.#of(turn)
    return this.link.ask(side, this.#request({ ...QUESTIONS[question], stream: false, logprobs: true }, round))
  }

  #otherSides(question: QuestionName, side: Side, round: number): Turn | undefined {
    return this.#asked.find((it) => it.question === question && it.round === round && it.side !== side)?.turn
  }

  #of(turn: Turn): Asked {
    return this.#asked.find((asked) => asked.turn === turn) as Asked
  }

  async #ask(question: QuestionName, side: Side, round: number): Promise<Turn> {
    const asked = this.#request(QUESTIONS[question], round)
    // A turn of one token is only counted.
    const turn = await this.link.ask(side, asked, asked.request.max_tokens === 1 ? undefined : this.options.record)
    if (turn.error?.code === 'engine-unreachable')
      throw new StreamError('engine-unreachable', 'The engine went away during the checks. Its log may say why.')
    this.#timeouts = turn.error?.code === TIMED_OUT ? this.#timeouts + 1 : 0
    this.#asked.push({ question, side, round, turn })
    return turn
  }

  /** Both sides sample alike, so that they mostly get the same turn: greedily, or in many rounds by the round's seed. */
  #request({ thinking, ...question }: Question, round: number): { request: Json; thinking?: boolean } {
    const { facts, mayThink, isSwitchable } = this.survey
    const { repeat, maxTokens } = this.options
    const thinks = mayThink && !(thinking === false && isSwitchable)
    // Some engines refuse a limit that the context cannot hold.
    const room = Math.ceil((facts.contextLength ?? Number.POSITIVE_INFINITY) / 2)
    const request = {
      model: facts.model,
      max_tokens: Math.min(maxTokens, room, thinks ? maxTokens : ANSWER_TOKENS),
      ...(repeat === 1 ? { temperature: 0 } : { seed: round + 1 }),
      ...question,
      ...(question.stream && { stream_options: { include_usage: true } }),
      ...(question.logprobs && { top_logprobs: 1 }),
    }
    return { request, thinking }
  }
}
