import { isObject } from '../common/index.ts'
import type { Needs } from '../engines/index.ts'
import { isForced } from '../grammar/index.ts'
import type { PreparedRequest } from './prepare.ts'

const JSON_FORMATS: unknown[] = ['json_object', 'json_schema', 'json']

/** Whether the engine's chat route would take this request's format, and not enforce it. */
export function losesFormatOnChat(prepared: PreparedRequest): boolean {
  const { format, engine } = prepared
  return (format.request?.chatIgnoresSchemaOn?.includes(engine.name) ?? false) && needsOf(prepared).hasFormat
}

export function needsOf({ request, choice, guessed }: PreparedRequest): Needs {
  const { response_format: format, json_schema } = request
  const asksForJson = json_schema != null || (isObject(format) && JSON_FORMATS.includes(format.type))
  const hasStrictTool = choice.mode === 'auto' && choice.tools.some(({ isStrict }) => isStrict)
  return {
    hasFormat: asksForJson && !isForced(choice),
    hasGrammar: asksForJson || isForced(choice) || hasStrictTool,
    forcesCall: isForced(choice),
    mayThink: guessed.state !== 'closed',
  }
}
