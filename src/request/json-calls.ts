import type { JsonSchema } from '../common/index.ts'
import type { Grammar } from './constraints.ts'
import type { Engine } from './engines.ts'
import { NO_ROOM, type Room, sizeOf } from './room.ts'
import { takesNothing } from './schema/branches.ts'
import { Definitions } from './schema/refs.ts'
import { ANY_OBJECT, type Choice } from './tools.ts'

/** Forces calls where no tag can: a named tool's bare arguments, or an array of `{ name, parameters }`. */
export function jsonCalls({ mode, tools, isSingle }: Choice, engine: Engine, room: Room): Grammar {
  const schemas = tools.map(({ schema, unenforced }) => {
    if (room.take(schema, sizeOf(schema, room.bytes))) return schema
    unenforced.push(NO_ROOM)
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
