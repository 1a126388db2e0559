/** What a worker runs. It keeps nothing of a request, so it can be ended at any time. */
import { Prompter } from '../tokens/prompter.ts'
import { type Outcome, outcomeOf, perform, type Task } from './tasks.ts'

const prompters: Prompter[] = []

export default function work({ model, blueprint, step, input }: Task): Outcome<unknown> {
  return outcomeOf(() => {
    prompters[model] ??= Prompter.from(JSON.parse(Buffer.from(blueprint).toString()))
    return perform(prompters[model], step, input)
  })
}
