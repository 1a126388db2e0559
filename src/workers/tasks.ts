/** What passes between the main thread and a worker. */
import { ModelError, PromptError } from '../tokens/errors.ts'
import type { Prompter } from '../tokens/prompter.ts'

export type Step = 'render' | 'stretchesFor' | 'encodeEach'
export type Input<Name extends Step> = Parameters<Prompter[Name]>[0]
export type Output<Name extends Step> = ReturnType<Prompter[Name]>

export interface Task<Name extends Step = Step> {
  /** The number of the model. */
  model: number
  /** Its blueprint as JSON. The memory is shared, so to send it with each task costs nothing. */
  blueprint: SharedArrayBuffer
  step: Name
  input: Input<Name>
}

/** An error of our own class would arrive as a plain one, so these are sent by name. */
const ERRORS = { ModelError, PromptError }

export type Outcome<Result> = { result: Result } | { error: keyof typeof ERRORS; message: string }

export function perform<Name extends Step>(prompter: Prompter, step: Name, input: Input<Name>): Output<Name> {
  return prompter[step](input as never) as Output<Name>
}

export function outcomeOf<Result>(run: () => Result): Outcome<Result> {
  try {
    return { result: run() }
  } catch (error) {
    if (!(error instanceof Error && Object.hasOwn(ERRORS, error.name))) throw error
    return { error: error.name as keyof typeof ERRORS, message: error.message }
  }
}

export function resultOf<Result>(outcome: Outcome<Result>): Result {
  if ('error' in outcome) throw new ERRORS[outcome.error](outcome.message)
  return outcome.result
}
