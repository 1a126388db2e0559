import { TEMPLATE_GAPS, type TemplateGap } from '../common/index.ts'

/** A template's tags, less the comments. One that is never closed runs to the end, so that the search is linear. */
const TAGS = /\{#.*?(?:#\}|$)|(\{\{.*?(?:\}\}|$)|\{%.*?(?:%\}|$))/gs

/** A template that writes one of these must name it. One that writes calls has a role for results. */
const NAMED: Record<Exclude<TemplateGap, 'system'>, RegExp> = {
  tools: /(?<![\w.'"<|/])(?:tools|functions)\b(?!['"])/,
  calls: /\btool_calls\b/,
  results: /\btool_calls\b|['"](?:tool|ipython)['"]/,
}
/** A role that is not just compared with others is printed, whatever it is. */
const WRITES_SYSTEM = /['"]system['"]|\brole\b(?!['"]?[\])]?\s*(?:[=!]=|in\b|not\b))/i
const REFUSES_SYSTEM = /['"]system['"]\s*-?%\}\{\{-?\s*raise_exception/

/** The gaps that a template's source shows without being run. `unbraid/tokens` runs it, and so finds them all. */
export function gapsIn(chatTemplate = ''): TemplateGap[] {
  if (last?.chatTemplate === chatTemplate) return last.gaps
  const code = Array.from(chatTemplate.matchAll(TAGS), ([, tag]) => tag ?? '').join('')
  const isMissing = (gap: TemplateGap) =>
    gap === 'system' ? !WRITES_SYSTEM.test(code) || REFUSES_SYSTEM.test(code) : !NAMED[gap].test(code)
  // What never reads `messages` is a part of a template, or one in another language.
  last = { chatTemplate, gaps: /\bmessages\b/.test(code) ? TEMPLATE_GAPS.filter(isMissing) : [] }
  return last.gaps
}

/** The same template comes with every request. */
let last: { chatTemplate: string; gaps: TemplateGap[] } | undefined
