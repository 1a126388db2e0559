import { isObject, type JsonSchema } from '../common/index.ts'
import { Definitions, mapSubschemas } from '../schema/refs.ts'

const ANY_VALUE = {
  oneOf: [
    { type: ['string', 'number', 'boolean', 'null'] },
    { type: 'array' },
    { type: 'object', additionalProperties: true },
  ],
}
/** Under any other format, it allows only an empty string. */
const FORMATS: unknown[] = ['date', 'time', 'date-time']

/** A schema in the part of JSON Schema that node-llama-cpp reads. It takes whatever else it is given for `null`. */
export function forGbnf(schema: JsonSchema): JsonSchema {
  const definitions = new Definitions()
  return narrowed(definitions.attach(definitions.adopt(schema, schema)))
}

function narrowed(given: unknown): JsonSchema {
  if (!isObject(given)) return ANY_VALUE
  const { allOf, ...own } = given
  if (Array.isArray(allOf)) return narrowed([...allOf.filter(isObject), own].reduce(joined))
  const { anyOf, oneOf = anyOf, type = typeBy(own), $defs, ...rest } = own
  const defined = isObject($defs) ? mapSubschemas({ $defs }, narrowed) : {}
  if (rest.$ref || rest.enum || 'const' in rest) return { ...rest, ...defined }
  const branches = Array.isArray(oneOf) ? oneOf : Array.isArray(type) && type.map((each) => ({ type: each }))
  if (branches) return { oneOf: branches.map((branch) => narrowed({ ...rest, type, ...branch })), ...defined }
  if (type === undefined) return { ...ANY_VALUE, ...defined }

  const schema = mapSubschemas(rest, (inner) => (inner === false ? false : narrowed(inner)))
  const isOpen = type === 'object' && !rest.properties && rest.additionalProperties === undefined
  const format = FORMATS.includes(rest.format) ? rest.format : undefined
  return { ...schema, type, format, ...(isOpen && { additionalProperties: true }), ...defined }
}

function joined(a: JsonSchema, b: JsonSchema): JsonSchema {
  const properties = (a.properties ?? b.properties) && { ...(a.properties as object), ...(b.properties as object) }
  return { ...a, ...b, properties }
}

function typeBy({ properties, items, prefixItems }: JsonSchema): string | undefined {
  return properties ? 'object' : items || prefixItems ? 'array' : undefined
}
