import type { Warn } from '../common/warnings.ts'
import type { Format } from '../format/index.ts'
import { reportUnenforced } from '../schema/prepare.ts'
import { blockTurn } from './blocks.ts'
import { asTagFormat, type Wrappable } from './constraints.ts'
import { messageTurn } from './messages.ts'
import { node, type TagFormat } from './nodes.ts'
import type { TagSettings } from './settings.ts'
import { withinLimit } from './size-limit.ts'
import type { ToolRules } from './tools.ts'
import type { KnownStart, StartState } from './turn.ts'

export { isBanLate } from './blocks.ts'
export { canSpellCalls } from './calls.ts'
export type { TagFormat } from './nodes.ts'

/** An xgrammar structural tag, as vLLM, SGLang and TensorRT-LLM take it in `response_format`. */
export type StructuralTag = { type: 'structural_tag'; format: TagFormat }

interface TagPlan {
  format: Format
  start: KnownStart
  choice: ToolRules
  /** The caller's format for the answer. */
  answer?: Wrappable | undefined
  settings: TagSettings
}

export function isForced({ mode }: ToolRules): boolean {
  return mode === 'required' || mode === 'named'
}

/** Where the answer is free, allowing for either start costs nothing, so only what the caller has said is enforced. */
function stateOf({ format, start, choice, answer, settings }: TagPlan): StartState {
  const isFree = !isForced(choice) && answer === undefined
  const isOurGuess = !start.isCertain && !start.isSwitchedOff
  const state = isFree && isOurGuess && !format.messages ? 'unknown' : start.state
  return settings.isHeld && state !== 'closed' ? 'held' : state
}

export function buildTag(plan: TagPlan, warn: Warn): StructuralTag {
  const { format, choice, answer, settings } = plan
  const isNone = choice.mode === 'none'
  const turn = withinLimit(choice.tools.length > 0 ? 'tools' : 'response_format', (room) => {
    const rules = {
      state: stateOf(plan),
      answer: isForced(choice) ? ('none' as const) : answer ? asTagFormat(answer) : ('free' as const),
      calls: {
        tools: isNone && answer ? [] : choice.tools,
        isSingle: choice.isSingle,
        anyOrder: settings.toolArgumentsAnyOrder,
        room,
      },
      bansCalls: isNone && !answer,
      excludesMarkers: settings.excludeSpecialTokens,
    }
    return format.messages ? messageTurn(format, format.messages, rules) : blockTurn(format, rules)
  })
  reportUnenforced([...(isNone ? [] : choice.tools), ...(answer?.kind === 'json' ? [answer] : [])], warn)
  return { type: 'structural_tag', format: node(turn) }
}
