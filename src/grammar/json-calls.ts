import type { JsonSchema } from '../common/index.ts'
import type { Engine } from '../engines/index.ts'
import { takesNothing } from '../schema/branches.ts'
import { Definitions } from '../schema/refs.ts'
import type { OutputGrammar } from './constraints.ts'
import { type Allowance, sizeOf, TOO_LARGE } from './size-limit.ts'
import { ANY_OBJECT, type ToolRules } from './tools.ts'

/** Forces calls where no tag can: a named tool's bare arguments, or an array of `{ name, parameters }`. */
export function jsonCalls({ mode, tools, isSingle }: ToolRules, engine: Engine, allowance: Allowance): OutputGrammar {
  const schemas = tools.map(({ schema, unenforced }) => {
    if (allowance.take(schema, sizeOf(schema, allowance.bytes))) return schema
    unenforced.push(TOO_LARGE)
    return ANY_OBJECT
  })
  if (mode === 'named') {
    const schema = schemas[0] as JsonSchema
    // Under a schema, a model with nothing to say may write whitespace for ever.
    return engine.regex && takesNothing(schema) ? { kind: 'regex', source: '\\{\\}' } : { kind: 'json', schema }
  }
  const definitions = new Definitions()
  const adopted = schemas.map((schema) => definitions.adopt(schema, schema))
  const calls = tools.map(({ name }, at) => ({
    type: 'object',
    properties: { name: { type: 'string', enum: [name] }, parameters: adopted[at] },
    required: ['name', 'parameters'],
    additionalProperties: false,
  }))
  const list = { type: 'array', items: { anyOf: calls }, minItems: 1, ...(isSingle && { maxItems: 1 }) }
  return { kind: 'json', schema: definitions.attach(list) }
}
