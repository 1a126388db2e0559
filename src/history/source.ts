/** Reads a chat template's source for its gaps. `unbraid/tokens` runs it, and so finds them all. */
import type { TemplateGap } from '../common/index.ts'
import { dropsTextBesideCalls, writesAnySystem } from './branches.ts'
import { outline } from './outline.ts'

/** A template's tags, less the comments. One that is never closed runs to the end, so that the search is linear. */
const TAGS = /\{#.*?(?:#\}|$)|(\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$))/gs

/** A template that writes one of these must name it. One that writes calls has a role for results. */
const NAMED = {
  tools: /(?<![\w.'"<|/])(?:tools|functions)\b(?!['"])/,
  calls: /\btool_calls\b/,
  results: /\btool_calls\b|['"](?:tool|ipython)['"]/,
  developer: /['"]developer['"]/,
}
/** A role that is not just compared with others is printed, whatever it is. */
const WRITES_SYSTEM = /['"]system['"]|\brole\b(?!['"]?[\])]?\s*(?:[=!]=|in\b|not\b))/i
/** The second form writes it only before a last message of the user's, so never in a tool loop. */
const REFUSES_SYSTEM = /(?<!!= )['"]system['"]\s*-?%\}\{\{-?\s*raise_exception|loop\.last and system_message/

/** It writes a default system message unless it finds one anywhere, so a late one would change the prompt's start. */
const SEEKS_SYSTEM = /selectattr\([^()]{0,40}['"]system['"]|\.has_system = true/

/** What a template says when it refuses a history, and the gaps that this shows. */
const REFUSALS: [RegExp, TemplateGap[]][] = [
  [
    /alternat/i,
    [
      'second-system',
      'late-system',
      'no-user',
      'assistant-first',
      'repeated-role',
      'user-after-result',
      'orphaned-result',
    ],
  ],
  [/after role/i, ['late-system']],
  [/no user|without a user/i, ['no-user']],
  [/first user|start with a user/i, ['no-user', 'assistant-first']],
  [/assistant message must have/i, ['empty-answer']],
  [/no previous assistant|outside of assistant|tool call ids/i, ['orphaned-result']],
  [/single tool.call|between user\/tool/i, ['parallel-calls']],
]

export const namesDeveloper = (chatTemplate: string): boolean => NAMED.developer.test(chatTemplate)

/** Gives nothing for what never reads `messages`, which is a part of a template, or one in another language. */
export function gapsIn(chatTemplate = ''): TemplateGap[] | undefined {
  if (last?.chatTemplate === chatTemplate) return last.gaps
  const tags = Array.from(chatTemplate.matchAll(TAGS), ([, tag]) => tag ?? []).flat()
  last = { chatTemplate, gaps: tags.some((tag) => /\bmessages\b/.test(tag)) ? read(tags) : undefined }
  return last.gaps
}

/** The same template comes with every request. */
let last: { chatTemplate: string; gaps: TemplateGap[] | undefined } | undefined

function read(tags: string[]): TemplateGap[] {
  const code = tags.join('')
  const unnamed = (Object.keys(NAMED) as (keyof typeof NAMED)[]).filter((gap) => !NAMED[gap].test(code))
  const refusals = tags.filter((tag) => tag.includes('raise_exception')).join('\n')
  const refused = REFUSALS.flatMap(([words, gaps]) => (words.test(refusals) ? gaps : []))
  const gaps = [...unnamed, ...refused]
  if (!WRITES_SYSTEM.test(code) || REFUSES_SYSTEM.test(code)) gaps.push('system')
  const statements = outline(tags)
  if (!writesAnySystem(statements)) gaps.push('second-system', 'late-system')
  else if (SEEKS_SYSTEM.test(code)) gaps.push('late-system')
  if (dropsTextBesideCalls(statements)) gaps.push('text-beside-calls')
  return [...new Set(gaps)]
}
