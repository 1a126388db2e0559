/** Takes a study through its steps, with a renderer at hand or with one far away. */
import type { Renderer } from '../chat-template.ts'
import { PromptError } from '../errors.ts'
import { OverBudget } from '../jinja/budget.ts'
import type { PromptRequest } from '../request.ts'
import type { Probing } from './probes.ts'
import type { Finding } from './study.ts'

/** Renders a chat request as the model's engine does. It gives nothing for a request that the template refuses. */
export type RenderChat = (request: PromptRequest) => Promise<string | undefined>

export function drive(steps: Probing<Finding>, renderer: Pick<Renderer, 'renderPrompt'>): Finding {
  // A template that runs away on one probe would take as long on each of the others.
  let runsAway = false
  const render = once((request) => {
    try {
      return runsAway ? undefined : renderer.renderPrompt(request)
    } catch (error) {
      if (!(error instanceof PromptError)) throw error
      runsAway = error.cause instanceof OverBudget
      return undefined
    }
  })
  let step = steps.next()
  while (!step.done) step = steps.next(step.value.map(render))
  return runsAway ? { reason: 'its chat template takes too long to render' } : step.value
}

export async function driveAsync(steps: Probing<Finding>, renderChat: RenderChat): Promise<Finding> {
  const render = once(renderChat)
  let step = steps.next()
  while (!step.done) step = steps.next(await Promise.all(step.value.map(render)))
  return step.value
}

/** Several probes are the same where a template has no switch. */
function once<Result>(render: (request: PromptRequest) => Result): (request: PromptRequest) => Result {
  const results = new Map<string, Result>()
  return (request) => {
    const key = JSON.stringify(request)
    if (!results.has(key)) results.set(key, render(request))
    return results.get(key) as Result
  }
}
