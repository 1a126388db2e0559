import type { Format } from '../../format/index.ts'
import { checked, checkOptions, FLAG, STRING, type Table } from '../../options/index.ts'
import { createRenderer, type Renderer } from '../chat-template.ts'
import { ModelError, PromptError } from '../errors.ts'
import { OverBudget } from '../jinja/budget.ts'
import type { PromptRequest } from '../request.ts'
import { type Finding, study } from './study.ts'

export type { Finding }

/** What is known of a model besides its chat template. */
export interface LearnOptions {
  /** The tokens that the template may name, from the model's tokenizer_config.json. */
  bos_token?: string | null
  eos_token?: string | null
  /** The model's name. Its built-in format is tried first. */
  model?: string | null
  /** `false` tries no built-in format, so that the result comes from the renderings alone. */
  builtIn?: boolean
}

/** Renders a chat request as the model's engine does. It gives nothing for a request that the template refuses. */
export type RenderChat = (request: PromptRequest) => Promise<string | undefined>

const OPTIONS: Table<LearnOptions> = { bos_token: STRING, eos_token: STRING, model: STRING, builtIn: FLAG }

/**
 * The format of any model that has a chat template: the built-in one that reads the template's own turns back, else one
 * that is learned from them and does. Else `undefined`, never a guess.
 */
export function learnFormat(chatTemplate: string, options?: LearnOptions): Format | undefined {
  return explainTemplate(chatTemplate, options).format
}

/** As `learnFormat`, with the reason for the format, or for none. */
export function explainTemplate(chatTemplate: string, options?: LearnOptions): Finding {
  const { bos_token = '', eos_token = '' } = readOptions(options)
  try {
    const renderer = createRenderer(checked('chatTemplate', chatTemplate, STRING), { bos_token, eos_token })
    return learnWith(renderer, chatTemplate, options)
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    return { reason: error.message.replace(/^The/, 'its') }
  }
}

/** As `explainTemplate`, for a template that is compiled already. */
export function learnWith(renderer: Pick<Renderer, 'renderPrompt'>, chatTemplate: string, options?: LearnOptions) {
  const { builtIn = true, ...hints } = readOptions(options)
  // A template that runs away on one probe would take as long on each of the others.
  let runsAway = false
  const render = (request: PromptRequest): string | undefined => {
    try {
      return runsAway ? undefined : renderer.renderPrompt(request)
    } catch (error) {
      if (!(error instanceof PromptError)) throw error
      runsAway = error.cause instanceof OverBudget
      return undefined
    }
  }
  const steps = study({ ...hints, chatTemplate }, builtIn)
  let step = steps.next()
  while (!step.done) step = steps.next(step.value.map(render))
  return runsAway ? { reason: 'its chat template takes too long to render' } : step.value
}

/**
 * As `explainTemplate`, through an engine that hides its template but renders a chat. It asks for some twenty to thirty
 * renderings, in a few batches, and for none twice. It rejects if `render` does.
 */
export async function learnByRendering(render: RenderChat, options?: LearnOptions): Promise<Finding> {
  const { builtIn = true, ...hints } = readOptions(options)
  const asked = new Map<string, ReturnType<RenderChat>>()
  const renderOnce = (request: PromptRequest) => {
    const key = JSON.stringify(request)
    if (!asked.has(key)) asked.set(key, render(request))
    return asked.get(key)
  }
  const steps = study(hints, builtIn)
  let step = steps.next()
  while (!step.done) step = steps.next(await Promise.all(step.value.map(renderOnce)))
  return step.value
}

function readOptions(options: LearnOptions | undefined) {
  const { bos_token, eos_token, model, builtIn } = checkOptions(options, OPTIONS)
  return { bos_token: bos_token || undefined, eos_token: eos_token || undefined, model: model ?? undefined, builtIn }
}
