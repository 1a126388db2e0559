import { createParser, modelsOf, type ParserOptions, promptTail } from '../catalog/index.ts'
import type { Json, Strand } from '../common/index.ts'
import type { Engine } from '../engines/index.ts'
import type { Format } from '../format/index.ts'
import type { KnownStart } from '../grammar/turn.ts'
import { asWritten, prefillOf } from './prefill.ts'
import type { KnownModel } from './thinking.ts'

/** Where the output starts if no grammar interferes. `TagStart` explains the values of its `state`. */
export interface TurnStart extends KnownStart {
  strand: Strand
  /** How the parser is told. */
  options: Pick<ParserOptions, 'startsIn' | 'prompt' | 'assume' | 'holdDrafts'>
}

/** The start that the caller states, or that the prompt shows. */
export function certainStart(format: Format, { startsIn, prompt }: TurnStart['options']): TurnStart | undefined {
  if (startsIn != null) return certain(startsIn === 'reasoning' ? 'open' : 'fresh', { startsIn })
  if (prompt == null) return undefined
  const tail = promptTail(format, prompt)
  const marker = [format.turn].flat().find((turn) => tail.startsWith(turn)) ?? ''
  const isBare = tail.slice(marker.length).trim() === ''
  // Asking the parser itself makes sure that it and the tag agree.
  const isOpen =
    !isBare &&
    createParser({ format, prompt: tail })
      .push('Well, so')
      .some(({ type }) => type === 'reasoning')
  return certain(isOpen ? 'open' : isBare ? 'fresh' : 'closed', { prompt: tail })
}

function certain(state: TurnStart['state'], options: TurnStart['options']): TurnStart {
  return { state, strand: state === 'open' ? 'reasoning' : 'content', isCertain: true, options }
}

export function guess(strand: Strand, state: TurnStart['state']): TurnStart {
  return { state, strand, isCertain: false, options: { assume: strand } }
}

/** The caller's guess in place of ours. Where they differ, one is wrong, so a grammar must allow for both. */
export function assuming(strand: Strand | undefined, ours: TurnStart): TurnStart {
  return strand === undefined || strand === ours.strand ? ours : guess(strand, 'unknown')
}

/** With no reasoning, no call can turn out to be part of it, so calls can stream. */
const NO_REASONING: TurnStart = { ...guess('content', 'closed'), options: { assume: 'content', holdDrafts: false } }

/** The start by the request's toggles, else the template, else what the model usually does. */
export function guessedStart(known: KnownModel, isOn: boolean | undefined, request: Json, engine: Engine): TurnStart {
  const { format, model, chatTemplate, thinking } = known
  const isContinued = request.continue_final_message === true
  // Only a prompt can tell the parser that the answer's own opener is behind it.
  const prefill = format.messages && prefillOf(request)
  if (prefill)
    return certainStart(format, {
      prompt: [format.turn].flat()[0] + asWritten(prefill, format, guess('content', 'fresh')),
    }) as TurnStart
  if (format.messages && !isContinued) return guess('content', 'fresh')
  if (isOn === false) return { ...NO_REASONING, isSwitchedOff: true }
  if (thinking === undefined) return NO_REASONING
  if (isContinued) return guess('content', 'closed')
  // The engine's own default may have thinking on, so the model is left free to open it.
  if (isOn === undefined && thinking.byDefault === 'off') return guess('content', 'fresh')
  if (isOn === undefined && thinking.byDefault === 'varies')
    return guess(thinking.onIn?.includes(engine.name) ? 'reasoning' : 'content', 'unknown')

  const lastRole = (request.messages as Json[]).at(-1)?.role === 'tool' ? 'tool' : 'user'
  const switchOpens = thinking.opensAfter?.includes(lastRole)
  const byTemplate = chatTemplate === undefined ? undefined : templateOpens(format, chatTemplate)
  const usually = (model?.startsIn ?? format.startsIn) === 'reasoning'
  const opens = isOn && switchOpens !== undefined ? switchOpens : switchOpens !== false && (byTemplate ?? usually)
  if (opens) return guess('reasoning', 'unknown')
  const isKnown = model !== undefined || chatTemplate !== undefined || switchOpens === false
  const mayOpen = !isKnown && (switchOpens || modelsOf(format).some(({ startsIn }) => startsIn === 'reasoning'))
  return guess('content', mayOpen ? 'unknown' : 'fresh')
}

/** Whether the template's generation prompt can leave reasoning open. Undefined if it does not spell the opener. */
function templateOpens({ reasoning }: Format, template: string): boolean | undefined {
  const [open, close] = [reasoning?.open.trim() ?? '', reasoning?.close.trim() ?? '']
  const at = template.lastIndexOf('add_generation_prompt')
  if (at < 0 || !template.includes(open)) return undefined
  const [, ...afterOpeners] = template.slice(at).split(open)
  return afterOpeners.some((after) => !after.replace(/^(\\n|\s)+/, '').startsWith(close))
}
