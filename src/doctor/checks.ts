/** The checks. Each says only what a client would see; diagnose.ts finds out why. */
import { isDeepStrictEqual } from 'node:util'
import { type ChatTool, isObject, parseJson } from '../common/index.ts'
import { presumedGaps } from '../history/index.ts'
import { isSameTurn, markerIn } from './evidence.ts'
import { TIMED_OUT, type Turn } from './link.ts'
import { AWKWARD, CITIES, DEGREES, type QuestionName, SAVE, TIME, WEATHER } from './questions.ts'
import type { Survey } from './survey.ts'

/** What is wrong with a turn. */
export type Symptom =
  | 'error'
  | 'no answer'
  | 'no reasoning'
  | 'still reasons'
  | 'tools unseen'
  | 'no call'
  | 'wrong call'
  | 'wrong values'
  | 'unforced'
  | 'off schema'
  | 'result unused'
  | 'differs'
  | 'leak'

/** One try of a check on one side. `note` is short enough for a table. */
export type Outcome =
  { result: 'pass' | 'skip'; note?: string } | { result: 'fail'; note: string; symptom: Symptom; turn: Turn }

/** One side of one round. A question is put to it only once, so checks share their turns. */
export interface Sitting {
  ask(question: QuestionName): Promise<Turn>
  /** The turns so far. */
  turns(): Turn[]
  /** The other side's turn, if it has been asked already. */
  other(question: QuestionName): Turn | undefined
}

export interface Check {
  id: string
  title: string
  run(sitting: Sitting, survey: Survey): Promise<Outcome>
}

const pass = (note?: string): Outcome => ({ result: 'pass', note })
const skip = (note: string): Outcome => ({ result: 'skip', note })
const fail = (turn: Turn, symptom: Symptom, note: string = symptom): Outcome => ({
  result: 'fail',
  note,
  symptom,
  turn,
})

/** The least that a tool's name, description and schema add to a prompt. */
const TOOL_TOKENS = 10

function refused(turn: Turn): Outcome | undefined {
  const { code, status = '' } = turn.error ?? {}
  return turn.error && fail(turn, 'error', code === TIMED_OUT ? 'timed out' : `error ${status}`)
}

/** Judges a turn. Only one that would fail anyway is failed for being cut. */
function judged(turn: Turn, judge: (turn: Turn) => Outcome): Outcome {
  const outcome = refused(turn) ?? judge(turn)
  const isCut = outcome.result === 'fail' && outcome.symptom !== 'still reasons' && turn.finishReason === 'length'
  return isCut ? { ...outcome, note: 'cut short' } : outcome
}

const asking =
  (question: QuestionName, judge: (turn: Turn, survey: Survey) => Outcome): Check['run'] =>
  async ({ ask }, survey) =>
    judged(await ask(question), (turn) => judge(turn, survey))

const answered = (turn: Turn): Outcome => (turn.content.trim() ? pass() : fail(turn, 'no answer'))

const argumentsOf = ({ calls }: Turn, tool: ChatTool) =>
  calls
    .filter(({ name }) => name === tool.function.name)
    .map((call) => parseJson(call.arguments))
    .filter(isObject)

/** Each tool is called for its city. A model may well add the country. */
function called(turn: Turn, ...wanted: [ChatTool, string][]): Outcome {
  if (turn.calls.length === 0) return fail(turn, 'no call')
  const missing = wanted.filter(([tool, name]) => !argumentsOf(turn, tool).some(({ city }) => `${city}`.includes(name)))
  if (missing.length === 0) return pass()
  return fail(turn, 'wrong call', turn.calls.length < wanted.length ? 'only one call' : undefined)
}

function keptValues(turn: Turn): Outcome {
  const [values] = argumentsOf(turn, SAVE)
  if (!values) return fail(turn, turn.calls.length > 0 ? 'wrong call' : 'no call')
  const [changed] = Object.entries(AWKWARD).find(([key, value]) => values[key] !== value) ?? []
  return changed ? fail(turn, 'wrong values', `"${changed}" differs`) : pass()
}

/** Whether a text is an answer that the schema allows. */
export const fitsSchema = (text: string): boolean => CITIES.some((city) => isDeepStrictEqual(parseJson(text), { city }))

const strandsOf = ({ reasoning, content, calls }: Turn) => ({
  reasoning: reasoning.trim() !== '',
  content: content.trim() !== '',
  calls: calls.map((call) => [call.name, parseJson(call.arguments) ?? call.arguments]),
})

export const CHECKS: readonly Check[] = [
  { id: 'answer', title: 'an answer', run: asking('answer', answered) },
  {
    id: 'reasoning-on',
    title: 'reasoning on',
    async run({ ask, other }, { mayThink, isSwitchable, target }) {
      const never = skip('it does not reason')
      if (!mayThink) return never
      return judged(await ask('thinking'), (turn) => {
        if (turn.reasoning.trim()) return answered(turn)
        // Many a model that never thinks shares a format with some that do.
        const thinks = isSwitchable || markerIn(turn.content, target.format) || other('thinking')?.reasoning.trim()
        return thinks ? fail(turn, 'no reasoning') : never
      })
    },
  },
  {
    id: 'reasoning-off',
    title: 'reasoning off',
    async run({ ask }, { isSwitchable }) {
      if (!isSwitchable) return skip('no switch')
      return judged(await ask('notThinking'), (turn) =>
        turn.reasoning.trim() ? fail(turn, 'still reasons') : answered(turn),
      )
    },
  },
  {
    id: 'tools-shown',
    title: 'tools in the prompt',
    async run({ ask }) {
      const [bare, turn] = [await ask('greeting'), await ask('greetingWithTools')]
      const added = (turn.promptTokens ?? Number.NaN) - (bare.promptTokens ?? Number.NaN)
      if (Number.isNaN(added)) return refused(turn) ?? refused(bare) ?? skip('no token counts')
      if (added >= TOOL_TOKENS) return pass()
      // Some servers give the same count for every prompt.
      const isCounted = ((await ask('longGreeting')).promptTokens ?? 0) > (turn.promptTokens ?? 0)
      return isCounted ? fail(turn, 'tools unseen', 'left out') : skip('no token counts')
    },
  },
  { id: 'call', title: 'a call', run: asking('call', (turn) => called(turn, [WEATHER, 'Oslo'])) },
  {
    id: 'parallel',
    title: 'parallel calls',
    run: asking('parallel', (turn, { target }) => {
      const isAllItCan = turn.calls.length === 1 && presumedGaps(target).includes('parallel-calls')
      return isAllItCan ? skip('one call a turn') : called(turn, [WEATHER, 'Oslo'], [TIME, 'Bergen'])
    }),
  },
  { id: 'values', title: 'awkward values', run: asking('values', keptValues) },
  {
    id: 'forced',
    title: 'a forced call',
    run: asking('forced', (turn) =>
      turn.calls.length > 0 ? called(turn, [WEATHER, '']) : fail(turn, 'unforced', 'no call'),
    ),
  },
  {
    id: 'schema',
    title: 'a schema',
    run: asking('schema', (turn) => (fitsSchema(turn.content) ? pass() : fail(turn, 'off schema', 'not kept to'))),
  },
  {
    id: 'second-turn',
    title: 'a second turn',
    run: asking('result', (turn) => (turn.content.includes(DEGREES) ? pass() : fail(turn, 'result unused'))),
  },
  {
    id: 'streamed',
    title: 'streamed as whole',
    async run({ ask }) {
      const [whole, streamed] = [await ask('call'), await ask('streamedCall')]
      if (streamed.error || whole.error) return refused(streamed) ?? skip('no whole reply')
      if (isDeepStrictEqual(strandsOf(whole), strandsOf(streamed))) return pass()
      return isSameTurn(whole, streamed) ? fail(streamed, 'differs') : skip('the model varied')
    },
  },
  {
    id: 'arguments-stream',
    title: 'arguments stream',
    async run({ ask }) {
      const { calls, pieces } = await ask('values')
      if (calls.length === 0) return skip('no call')
      return pieces > calls.length ? pass(`in ${pieces} pieces`) : skip('all at once')
    },
  },
  {
    id: 'markup',
    title: 'no leaked markup',
    async run({ turns }, { target }) {
      // A model may well name a marker as it thinks, so reasoning is not searched.
      const answers = turns().filter(({ error, request }) => !error && request.max_tokens !== 1)
      for (const turn of answers) {
        const marker = markerIn(turn.content, target.format)
        if (marker) return fail(turn, 'leak', marker)
      }
      return answers.length > 0 ? pass() : skip('no answers')
    },
  },
]
