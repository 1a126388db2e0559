import { isObject } from '../common/index.ts'
import type { Needs } from '../engines/index.ts'
import { isForced } from '../grammar/index.ts'
import type { PreparedRequest } from './prepare.ts'

const JSON_FORMATS: unknown[] = ['json_object', 'json_schema', 'json']

/** Whether the engine's chat route would take this request's format, and not enforce it. */
export function losesFormatOnChat(prepared: PreparedRequest): boolean {
  const { format, engine } = prepared
  return (format.request?.chatIgnoresSchemaOn?.includes(engine.name) ?? false) && needsOf(prepared).needsJson
}

export function needsOf({ request, toolRules, startGuess }: PreparedRequest): Needs {
  const { response_format: format, json_schema } = request
  const asksForJson = json_schema != null || (isObject(format) && JSON_FORMATS.includes(format.type))
  const hasStrictTool = toolRules.mode === 'auto' && toolRules.tools.some(({ isStrict }) => isStrict)
  return {
    needsJson: asksForJson && !isForced(toolRules),
    hasGrammar: asksForJson || isForced(toolRules) || hasStrictTool,
    forcesCall: isForced(toolRules),
    mayThink: startGuess.state !== 'closed',
  }
}
