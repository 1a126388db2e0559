/** Finds out what a model's chat template lacks, as far as a request depends on that. */
import { knownGaps } from '../catalog/detect.ts'
import { plainFormat } from '../catalog/plain.ts'
import { type Json, merged, type TemplateGap } from '../common/index.ts'
import { type Warning, warnInto } from '../common/warnings.ts'
import { fitShapes, gapsIn, isShape, isUnusual, presumedGaps } from '../history/index.ts'
import type { EngineState } from './engine-state.ts'
import { type ChatJob, usesTools } from './job.ts'
import type { Render } from './prompt.ts'
import type { AskRoute } from './routes.ts'
import type { Target } from './target.ts'
import { examineShapes, examineTemplate } from './trial.ts'

type Gaps = readonly TemplateGap[]

/** The means to try a template out through its engine, and what has been found so. */
interface Trials extends Pick<EngineState['learned'], 'templates' | 'shapes'> {
  render: Render
  ask: AskRoute
}

/**
 * The target with all of its template's gaps: by a trial, else by the tokenizer, else by its source or its model.
 * A model that cannot be shown tools is told of plain calls, so for a request with tools it needs no format.
 */
export async function withGaps({ request, model, target }: ChatJob, trials: Trials): Promise<Target> {
  const { chatTemplate, tokenizer, mode, details } = target
  if (mode === 'passthrough') return target
  const mayTry = !(mode === 'completions' && tokenizer?.chatTemplate)
  const byTokenizer = chatTemplate && chatTemplate === tokenizer?.chatTemplate ? tokenizer.templateLacks : undefined
  const hasTools = usesTools(request)

  async function findAll(): Promise<Gaps> {
    const tryTools = () => trials.templates.of(model, () => examineTemplate(request.model, target, trials.render))
    const tried = details.templateLacks ?? (hasTools && mayTry ? await tryTools() : undefined)
    const presumed = byTokenizer ?? presumedGaps(target)
    // A trial looks for a system message only in a template that lacks more.
    const lacks = tried?.length ? tried : presumed.filter((gap) => (tried ? gap === 'system' : !isShape(gap)))
    const isNeeded = isUnusual(request.messages) && (target.format || lacks.includes('tools'))
    const found = isNeeded ? await findShapes(lacks) : undefined
    return [...lacks, ...(found ?? presumed).filter(isShape)]
  }

  async function findShapes(lacks: Gaps): Promise<Gaps | undefined> {
    const tryShapes = () => examineShapes(request.model, target, lacks, trials.render, trials.ask)
    const tried = mayTry ? (await trials.shapes.of(`${lacks} ${model}`, tryShapes))?.gaps : undefined
    if (tried || byTokenizer || !chatTemplate || !gapsIn(chatTemplate)) return tried
    return (await trials.shapes.of(chatTemplate, () => runTemplate(chatTemplate)))?.gaps
  }

  const templateLacks = target.templateLacks ?? (await findAll())
  const format = target.format ?? (hasTools && templateLacks.includes('tools') ? plainFormat(chatTemplate) : undefined)
  return merged(target, { templateLacks, format })
}

async function runTemplate(chatTemplate: string): Promise<{ gaps?: Gaps }> {
  const { gapsOfTemplate } = await import('../tokens/learn/index.ts')
  return { gaps: gapsOfTemplate(chatTemplate) }
}

/**
 * A request that a translation wrote, for where no one has looked at the template. It is ours, so it cannot go as it
 * came, and must suit as many templates as it can.
 */
export function forAnyTemplate(request: Json, target: Target): { request: Json; warnings: Warning[] } {
  const warnings: Warning[] = []
  const lacks = [...knownGaps(undefined), ...(target.templateLacks ?? presumedGaps(target))]
  return { request: fitShapes(request, lacks, warnInto(warnings)), warnings }
}

/** Where a request cannot be passed through, a model of no known format is told of plain calls. */
export function withSomeFormat(target: Target): Target {
  if (target.format || !target.engine.isInProcess) return target
  const templateLacks = [...new Set([...(target.templateLacks ?? []), 'tools', 'calls'] as const)]
  return merged(target, { templateLacks, format: plainFormat(target.chatTemplate) })
}
