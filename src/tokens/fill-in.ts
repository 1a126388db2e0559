import { isObject, type Json } from '../common/index.ts'
import { dumps } from './jinja/json.ts'
import { lift } from './jinja/values.ts'

/**
 * The variables with a blank for each thing that a request may leave out but some templates cannot do without: the
 * list of tools, a description, parameters. It is tried only after a refusal, since many would print the blanks.
 */
export function filledIn(variables: Json): Json {
  const tools = ((variables.tools ?? []) as Json[]).map((tool) =>
    isObject(tool.function) ? { ...tool, function: filledTool(tool.function) } : tool,
  )
  // The names under which a template that is older than `tools` asks for them, and for the date.
  const older = { functions: dumps(lift(variables.tools ?? []), { indent: '  ' }), datetime: new Date().toDateString() }
  return { ...older, ...variables, tools }
}

function filledTool(tool: Json): Json {
  const parameters = isObject(tool.parameters) ? tool.parameters : {}
  const properties = Object.entries(isObject(parameters.properties) ? parameters.properties : {}).map(
    ([key, schema]) => [key, isObject(schema) ? { ...schema, description: schema.description ?? '' } : schema],
  )
  return {
    ...tool,
    description: tool.description ?? '',
    parameters: {
      type: 'object',
      ...parameters,
      properties: Object.fromEntries(properties),
      required: parameters.required ?? [],
    },
  }
}
