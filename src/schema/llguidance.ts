/** llguidance holds some of what xgrammar cannot, and refuses a whole schema for a keyword that it lacks. */
import { resolve, typeNamed } from '../bodies/schema.ts'
import { isObject, type JsonSchema } from '../common/index.ts'
import { withoutContradictions } from './contradictions.ts'
import { wellFormed } from './keywords.ts'
import { isCompilable } from './patterns.ts'
import { PLAIN_REFERENCE, type PreparedSchema } from './prepare.ts'
import { mapSubschemas } from './refs.ts'

const LACKS = new Set(
  (
    'not if then else contains minContains maxContains uniqueItems dependencies dependentRequired dependentSchemas ' +
    'propertyNames patternProperties unevaluatedProperties unevaluatedItems minProperties maxProperties oneOf'
  ).split(' '),
)
const FORMATS = 'date time date-time duration email hostname ipv4 ipv6 uuid uri'.split(' ')
/** The caller's own schema has not been cut to any depth. */
const MAX_PARTS = 1000

/**
 * The schemas of one grammar, with the caller's own in place of each that xgrammar would relax and llguidance holds.
 * If llguidance would refuse any of them, all stay as they are.
 */
export function forLlguidance<Holder extends Partial<PreparedSchema>>(holders: Holder[]): Holder[] {
  const whole = holders.map((holder) => {
    const { given, unenforced } = holder
    const parts = given && unenforced?.length ? partsOf(given) : []
    const gains = parts.length <= MAX_PARTS && parts.some((part) => isObject(part) && isBeyondXgrammar(part))
    return gains ? { ...holder, schema: given, unenforced: [] } : holder
  })
  const isChanged = whole.some((holder, at) => holder !== holders[at])
  return isChanged && whole.every(({ schema = {} }) => partsOf(schema).every((part) => isTaken(part, schema)))
    ? whole
    : holders
}

/** A schema and all that it holds. */
function partsOf(root: JsonSchema): unknown[] {
  const found = new Set<unknown>([root])
  for (const schema of found) if (isObject(schema)) mapSubschemas(schema, (part) => found.add(part) && part)
  return [...found]
}

function isTaken(schema: unknown, root: JsonSchema): boolean {
  if (!isObject(schema)) return typeof schema === 'boolean'
  const { type, format, pattern, required, $ref } = schema
  return (
    wellFormed(schema, () => {}) === schema &&
    withoutContradictions(schema, () => {}) === schema &&
    [type ?? []].flat().every((name) => typeNamed(name) === name) &&
    !Object.keys(schema).some((keyword) => LACKS.has(keyword)) &&
    typeof required !== 'boolean' &&
    (format === undefined || FORMATS.includes(format as string) || type === 'integer' || type === 'number') &&
    (pattern === undefined || isCompilable(pattern as string)) &&
    ($ref === undefined || (PLAIN_REFERENCE.test($ref as string) && resolve($ref, root) !== undefined))
  )
}

function isBeyondXgrammar({ type, multipleOf, pattern, format, minLength, maxLength, allOf }: JsonSchema): boolean {
  const hasTwoRules = (pattern ?? format) !== undefined && (minLength ?? maxLength) !== undefined
  return (type !== undefined && (multipleOf !== undefined || hasTwoRules)) || (Array.isArray(allOf) && allOf.length > 1)
}
