/** Keywords that together allow no value at all. xgrammar refuses a whole grammar for one of these. */
import { type JsonSchema, without } from '../common/index.ts'
import { BOUNDS, type NoteUnenforced } from './keywords.ts'

/** The keywords to drop, and whether they allow no value. The test runs only if the schema has one of them. */
type Contradiction = [keywords: string[], holds: (schema: JsonSchema) => boolean]

const count = (held: unknown): number => Object.keys(held ?? {}).length
const exceeds = (low: unknown, high: unknown): boolean => (low as number) > (high as number)

const CONTRADICTIONS: Contradiction[] = [
  [BOUNDS, hasEmptyRange],
  ...['Length', 'Items', 'Properties'].map((noun): Contradiction => {
    const [min, max] = [`min${noun}`, `max${noun}`]
    return [[min, max], (schema) => exceeds(schema[min], schema[max])]
  }),
  [['minContains'], (schema) => exceeds(schema.minContains, schema.maxItems ?? mostItems(schema))],
  [['minItems'], (schema) => exceeds(schema.minItems, mostItems(schema))],
  [['maxItems'], (schema) => exceeds(count(schema.prefixItems), schema.maxItems)],
  [['minProperties'], (schema) => exceeds(schema.minProperties, mostKeys(schema))],
  [['maxProperties'], (schema) => exceeds(count(schema.required), schema.maxProperties)],
]
const BY_KEYWORD = new Map<string, Contradiction[]>()
for (const each of CONTRADICTIONS)
  for (const keyword of each[0]) BY_KEYWORD.set(keyword, [...(BY_KEYWORD.get(keyword) ?? []), each])

export function withoutContradictions(schema: JsonSchema, note: NoteUnenforced): JsonSchema {
  for (const keyword in schema) {
    const found = BY_KEYWORD.get(keyword)?.find(([, holds]) => holds(schema))
    if (found === undefined) continue
    for (const culprit of found[0]) if (culprit in schema) note(culprit, 'no value could satisfy it')
    return withoutContradictions(without(schema, found[0]), note)
  }
  return schema
}

function hasEmptyRange({ type, minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonSchema): boolean {
  const meet = (low: unknown, high: unknown): boolean => (low as number) >= (high as number)
  if (exceeds(minimum, maximum) || meet(exclusiveMinimum, maximum) || meet(minimum, exclusiveMaximum)) return true
  if (exclusiveMinimum === undefined || exclusiveMaximum === undefined) return false
  const isInteger = [type].flat().includes('integer')
  return meet(isInteger ? BigInt(exclusiveMinimum as number) + 1n : exclusiveMinimum, exclusiveMaximum)
}

function mostItems({ items, unevaluatedItems, prefixItems }: JsonSchema): number {
  return (items ?? unevaluatedItems) ? Number.POSITIVE_INFINITY : count(prefixItems)
}

function mostKeys({ properties, additionalProperties, unevaluatedProperties, patternProperties }: JsonSchema): number {
  const isOpen = (additionalProperties ?? unevaluatedProperties) || patternProperties
  return isOpen ? Number.POSITIVE_INFINITY : count(properties)
}
