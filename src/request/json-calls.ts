import type { Grammar } from './constraints.ts'
import type { Engine } from './engines.ts'
import { takesNothing } from './schema/branches.ts'
import { Definitions } from './schema/refs.ts'
import type { Choice, Tool } from './tools.ts'

/** Forces calls where no tag can: a named tool's bare arguments, or an array of `{ name, parameters }`. */
export function jsonCalls({ mode, tools, isSingle }: Choice, engine: Engine): Grammar {
  if (mode === 'named') {
    const { schema } = tools[0] as Tool
    // Under a schema, a model with nothing to say may write whitespace for ever.
    return engine.regex && takesNothing(schema) ? { kind: 'regex', source: '\\{\\}' } : { kind: 'json', schema }
  }
  const definitions = new Definitions()
  const calls = tools.map(({ name, schema }) => ({
    type: 'object',
    properties: { name: { type: 'string', enum: [name] }, parameters: definitions.adopt(schema, schema) },
    required: ['name', 'parameters'],
    additionalProperties: false,
  }))
  const list = { type: 'array', items: { anyOf: calls }, minItems: 1, ...(isSingle && { maxItems: 1 }) }
  return { kind: 'json', schema: definitions.attach(list) }
}
