/** The checks for a case that has no `expect`. */
import { createParser } from '../catalog/index.ts'
import type { Case } from '../transcripts/case.ts'
import type { Difference, Outcome } from './compare.ts'

/** Finds markup that reached the reasoning or the content, and prose that reached no field. */
export function audit(turn: Case, message: Outcome): { leaks: Difference[]; losses: Difference[] } {
  const { traced, prose } = trace(turn)
  const losses =
    traced === turn.text ? lostProse(prose, message) : [{ field: 'trace', expected: turn.text, actual: traced }]
  return { leaks: leakedMarkers(turn, prose.join(''), message), losses }
}

/** All the text that the trace accounts for, and the stretches of it that are prose. */
function trace({ options, text, finishReason }: Case): { traced: string; prose: string[] } {
  let traced = ''
  const prose: string[] = []
  const parser = createParser(options, (kind, span) => {
    traced += span
    if (kind === 'reasoning' || kind === 'content') prose.push(span)
  })
  parser.push(text)
  parser.end(finishReason)
  return { traced, prose }
}

/** A control token is always a leak. Any other marker is one unless the model merely quoted it. */
function leakedMarkers({ options: { format } }: Case, prose: string, message: Outcome): Difference[] {
  const unquoted = format.markers.filter((marker) => marker.trim() !== '' && !prose.includes(marker))
  const forbidden = [...format.controls, ...unquoted]
  return (['reasoning', 'content'] as const).flatMap((field) => {
    const leaked = forbidden.find((marker) => message[field].includes(marker))
    return leaked ? [{ field, expected: message[field].replaceAll(leaked, ''), actual: message[field] }] : []
  })
}

/** Each stretch of prose must follow the last in the reasoning or in the content, whitespace aside. */
function lostProse(prose: string[], message: Outcome): Difference[] {
  const fields = [message.reasoning, message.content].map((text) => ({ text, read: 0 }))
  for (const stretch of prose.map((span) => span.trim())) {
    const resumes = ({ text, read }: (typeof fields)[number]) => text.indexOf(stretch, read) - read
    const [field] = fields.filter((each) => resumes(each) >= 0).sort((a, b) => resumes(a) - resumes(b))
    if (!field) return [{ field: 'text', expected: stretch, actual: '(nothing)' }]
    field.read += resumes(field) + stretch.length
  }
  return []
}
