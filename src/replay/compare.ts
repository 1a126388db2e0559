import type { Message, ToolCall } from '../common/index.ts'
import { type Case, type Expectation, type ExpectedCall, isModelsId } from '../transcripts/case.ts'
import { canonicalJson, isJson } from '../transcripts/exact-json.ts'

/** One field of a message that is not what it should be. */
export interface Difference {
  /** Such as `content` or `toolCalls[0].arguments`. */
  field: string
  expected: string
  actual: string
}

/** A message of which another project's parser may give only the first three fields. */
export type Outcome = Pick<Message, 'reasoning' | 'content' | 'toolCalls'> & Partial<Message>

type Strictness = Pick<Case, 'text' | 'exact'>

/** Where `actual` departs from the parts that `expected` holds. */
export function compare(expected: Expectation, actual: Outcome, strictness: Strictness): Difference[] {
  const prose = (text?: string) => (strictness.exact ? text : text?.trim())
  return [
    ...differ('reasoning', prose(expected.reasoning), prose(actual.reasoning)),
    ...differ('content', prose(expected.content), prose(actual.content)),
    ...compareCalls(expected.toolCalls, actual.toolCalls, strictness),
    ...differ('finishReason', expected.finishReason, actual.finishReason),
    // Only our own parser reports these two.
    ...(actual.diagnostics ? compareCutCall(expected.cutCall, actual.cutCall, strictness) : []),
    ...(actual.diagnostics ? compareDiagnostics(expected.diagnostics, actual.diagnostics) : []),
  ]
}

function differ(field: string, expected: string | undefined, actual: string | undefined): Difference[] {
  return expected === undefined || actual === undefined || expected === actual ? [] : [{ field, expected, actual }]
}

function listCalls(calls: ExpectedCall[]): string {
  return calls.map((call) => `${call.name ?? '…'}(${call.arguments ?? '…'})`).join(', ') || '(none)'
}

function compareCalls(expected: ExpectedCall[] | undefined, actual: ToolCall[], strictness: Strictness): Difference[] {
  if (!expected) return []
  if (expected.length !== actual.length) return differ('toolCalls', listCalls(expected), listCalls(actual))
  return actual.flatMap((call, index) => compareCall(`toolCalls[${index}]`, expected[index] ?? {}, call, strictness))
}

function compareCutCall(expected: Expectation['cutCall'], actual: ToolCall | undefined, strictness: Strictness) {
  if (expected === undefined) return []
  if (expected && actual) return compareCall('cutCall', expected, actual, strictness)
  return differ('cutCall', listCalls(expected ? [expected] : []), listCalls(actual ? [actual] : []))
}

function compareCall(field: string, expected: ExpectedCall, actual: ToolCall, { text, exact }: Strictness) {
  const checksId = expected.id !== undefined && expected.id !== actual.id && isModelsId(actual.id, text)
  const byValue = (expected.byValue || !exact) && expected.arguments !== actual.arguments
  const value = (json?: string) => (byValue && json !== undefined && isJson(json) ? canonicalJson(json, exact) : json)
  return [
    ...(checksId ? differ(`${field}.id`, expected.id, actual.id) : []),
    ...differ(`${field}.name`, expected.name, actual.name),
    ...differ(`${field}.arguments`, value(expected.arguments), value(actual.arguments)),
  ]
}

function compareDiagnostics(expected: Expectation['diagnostics'], actual: Message['diagnostics']): Difference[] {
  if (!expected) return []
  const codes = (list: { code: string }[]) => list.map(({ code }) => code).join(', ') || '(none)'
  if (codes(expected) !== codes(actual)) return differ('diagnostics', codes(expected), codes(actual))
  return actual.flatMap(({ message }, index) => differ(`diagnostics[${index}]`, expected[index]?.message, message))
}
