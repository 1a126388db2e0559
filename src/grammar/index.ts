import { type Warn, type Warning, warnInto } from '../common/warnings.ts'
import type { Format } from '../format/index.ts'
import { reportUnenforced } from '../schema/prepare.ts'
import { blockTurn } from './blocks.ts'
import { asTagFormat, type Wrappable } from './constraints.ts'
import { builtOnce } from './kept-tools.ts'
import { messageTurn } from './messages.ts'
import { node, type TagFormat } from './nodes.ts'
import type { TagSettings } from './settings.ts'
import { withinLimit } from './size-limit.ts'
import { type ToolRules, withOwnNotes } from './tools.ts'
import type { KnownStart, TagStart } from './turn.ts'

export { isBanLate } from './blocks.ts'
export { canSpellCalls } from './calls.ts'
export type { TagFormat } from './nodes.ts'

/** An xgrammar structural tag, as vLLM, SGLang and TensorRT-LLM take it in `response_format`. */
export type StructuralTag = { type: 'structural_tag'; format: TagFormat }

interface TagPlan {
  format: Format
  start: KnownStart
  toolRules: ToolRules
  /** The caller's format for the answer. */
  answer?: Wrappable | undefined
  settings: TagSettings
}

export function isForced({ mode }: ToolRules): boolean {
  return mode === 'required' || mode === 'named'
}

/** Where the answer is free, allowing for either start costs nothing, so only what the caller has said is enforced. */
function stateOf({ format, start, toolRules, answer, settings }: TagPlan): TagStart {
  const isFree = !isForced(toolRules) && answer === undefined
  const isOurGuess = !start.isCertain && !start.isSwitchedOff
  const state = isFree && isOurGuess && !format.messages ? 'unknown' : start.state
  return settings.grammarWaits && state !== 'closed' ? 'waiting' : state
}

export function buildTag(plan: TagPlan, warn: Warn): StructuralTag {
  const { format, toolRules, answer, settings } = plan
  const { listed, mode, isSingle, tools } = toolRules
  const facts = [stateOf(plan), settings, mode, isSingle, tools.map(({ name }) => name)]
  const { grammar, warnings } = answer ? tagOf(plan) : builtOnce({ tools: listed, format, facts }, () => tagOf(plan))
  for (const { code, message } of warnings) warn(code, message)
  return grammar
}

function tagOf(plan: TagPlan): { grammar: StructuralTag; warnings: Warning[] } {
  const { format, toolRules, answer, settings } = plan
  const tools = withOwnNotes(toolRules.tools)
  const isNone = toolRules.mode === 'none'
  const turn = withinLimit(tools.length > 0 ? 'tools' : 'response_format', (room) => {
    const rules = {
      state: stateOf(plan),
      answer: isForced(toolRules) ? ('none' as const) : answer ? asTagFormat(answer) : ('free' as const),
      calls: {
        tools: isNone && answer ? [] : tools,
        isSingle: toolRules.isSingle,
        anyOrder: settings.toolArgumentsAnyOrder,
        room,
      },
      bansCalls: isNone && !answer,
      excludesMarkers: settings.excludeSpecialTokens,
    }
    return format.messages ? messageTurn(format, format.messages, rules) : blockTurn(format, rules)
  })
  const warnings: Warning[] = []
  reportUnenforced([...(isNone ? [] : tools), ...(answer?.kind === 'json' ? [answer] : [])], warnInto(warnings))
  return { grammar: { type: 'structural_tag', format: node(turn) }, warnings }
}
