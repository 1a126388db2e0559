/**
 * What one rendering may cost. A step is one value made or looked at, or a pass over a few characters. Rendering is
 * synchronous, so the one budget in force is kept here and not handed to every function.
 */

/** As in the sandbox that transformers renders in. */
export const MAX_RANGE = 100_000

const CHARACTERS_A_STEP = 16
/** The steps of one pass through a short loop. */
const STEPS_A_PASS = 50

/** Many real templates look through the whole conversation for each message of it. */
const stepsFor = (size: number, messages: number): number =>
  Math.min(2_000_000 + 50 * size + 60 * messages ** 2, 250_000_000)

/** Escapes make a text six times as long at most, and some templates write a part of it twice. */
const lengthFor = (size: number): number => 4_000_000 + 8 * CHARACTERS_A_STEP * size

/** A template went past a limit. */
export class OverBudget extends Error {}

/** `grantable` is the characters for which loops may still be granted steps. V8 can change a field's fraction in place. */
const budget = { spent: 0, grantable: 0, maxSteps: Number.POSITIVE_INFINITY, maxLength: Number.POSITIVE_INFINITY }

/** Runs `render` on a budget that grows with the input, whose size is the steps that `readInput` takes. */
export function withinBudget<Result>(messages: number, readInput: () => void, render: () => Result): Result {
  budget.spent = 0
  readInput()
  budget.maxSteps = Math.round(stepsFor(budget.spent, messages))
  budget.maxLength = Math.round(lengthFor(budget.spent))
  budget.grantable = 2 * CHARACTERS_A_STEP * budget.spent
  budget.spent = 0
  try {
    return render()
  } finally {
    budget.maxSteps = budget.maxLength = Number.POSITIVE_INFINITY
  }
}

export function spend(steps: number): void {
  budget.spent += steps
  if (budget.spent > budget.maxSteps)
    throw new OverBudget(`it takes more than ${budget.maxSteps} steps, the limit for a request of this size`)
}

/** Some templates take a message's text for a list of parts, and loop over it. That is allowed twice for each character. */
export function grantLoopOver({ length }: string): void {
  const granted = Math.min(length, budget.grantable)
  budget.grantable -= granted
  budget.maxSteps += Math.round(granted * STEPS_A_PASS)
}

/** Pays for one pass over a text, and gives it back. */
export function spendOnText(text: string): string {
  checkLength(text.length)
  spend(text.length / CHARACTERS_A_STEP)
  return text
}

export function checkLength(length: number): void {
  if (length > budget.maxLength)
    throw new OverBudget(`it writes more than ${budget.maxLength} characters, the limit for a request of this size`)
}
