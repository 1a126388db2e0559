/** What is known of a failure when its cause is looked for. */
import type { Message } from '../common/index.ts'
import type { Cause, Detail } from './causes.ts'
import type { Symptom } from './checks.ts'
import { read } from './evidence.ts'
import type { Side, Turn } from './link.ts'
import type { Survey } from './survey.ts'

/** What all the turns of a run have shown, on one side. One turn alone may be a model's whim. */
export interface Habits {
  /** Tools add nothing to the prompt. */
  lacksTools: boolean
  /** The engine counts tokens that its text lacks. */
  hidesTokens: boolean
  /** Some reply had an answer, an unforced call or reasoning, or kept to the schema. So that much works. */
  givesAnswers: boolean
  givesCalls: boolean
  givesReasoning: boolean
  keepsSchema: boolean
  /** On either side, the model wrote a clean call in its format, of its own accord. */
  knowsFormat: boolean
  /** On either side, the engine failed a request by its own fault. */
  hasFailed: boolean
}

/** A check that failed on one side. */
export interface Failure extends Habits {
  side: Side
  symptom: Symptom
  turn: Turn
  /** The other side's turn for the same request, and whether that side passed. */
  other: { turn: Turn | undefined; passed: boolean }
  survey: Survey
}

export type Verdict = [cause: Cause['cause'], detail?: Detail]

/** Gives a verdict only if the failure holds evidence for it. */
export type Rule = (failure: Failure) => Verdict | undefined

/** The text that no parser of the engine's took. */
export const textOf = ({ raw, content }: Turn): string => raw ?? content

/** What the model's format makes of a text from this failure. */
export function reading({ turn, survey }: Failure, text = textOf(turn)): Message | undefined {
  return survey.target.format && read(text, survey.target.format, turn)
}

export const hasCode = (message: Pick<Message, 'diagnostics'> | undefined, code: string): boolean =>
  message?.diagnostics.some((diagnostic) => diagnostic.code === code) ?? false

/** An engine that does not parse a call has the wrong parser if it is known to have one. */
export function toolParserFault({ survey }: Failure): Verdict {
  const { engine, engineParsesCalls = engine.ignoresChoice } = survey.target
  return [engineParsesCalls ? 'wrong-tool-parser' : 'no-tool-parser']
}
