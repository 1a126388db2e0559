/** Gives the values of a call their declared types, where they have one reading. It edits text, so numbers keep their digits. */
import type { Schema } from '@cfworker/json-schema'
import { parseJson } from '../../common/index.ts'
import { mapMembers } from '../json-text.ts'
import type { Subschema, ToolSchema } from './tool-schema.ts'
import { Distance, distanceOf } from './violations.ts'

/** A value that its schema takes is never changed, so `"3"` stays where a string will do. */
export function retyped(json: string, schema: Subschema | undefined, tool: ToolSchema): string {
  if (typeof schema !== 'object' || fits(json, schema, tool)) return json
  let text = asDeclared(json, schema, tool)
  for (const part of [tool.referredBy(schema), ...(schema.allOf ?? [])]) text = retyped(text, part, tool)
  for (const branches of [schema.anyOf, schema.oneOf]) if (branches) text = asBranch(text, branches, tool)
  if (text.startsWith('{')) text = withProperties(text, schema, tool)
  if (text.startsWith('[')) text = withItems(text, schema, tool)
  if (schema.if === undefined) return text
  return retyped(text, fits(text, schema.if, tool) ? schema.then : schema.else, tool)
}

const fits = (json: string, schema: Subschema, tool: ToolSchema): boolean => tool.errors(json, schema).length === 0

function asDeclared(json: string, { type, enum: listed, const: only }: Schema, tool: ToolSchema): string {
  const kind = type ? { type } : { enum: listed, const: only }
  const other = fits(json, kind, tool) ? undefined : otherReading(json)
  return other !== undefined && fits(other, kind, tool) ? other : json
}

/** The JSON that a string spells, in Python's words too, or the string that a number or a boolean is spelled with. */
function otherReading(json: string): string | undefined {
  if (!json.startsWith('"')) return /^[-\dtf]/.test(json) ? `"${json}"` : undefined
  const text = (JSON.parse(json) as string).trim()
  if (/^(true|false|null|none)$/i.test(text)) return text.toLowerCase().replace('none', 'null')
  return text.startsWith('"') || parseJson(text) === undefined ? undefined : text
}

/** The one reading that some branch takes; or, if none takes any, that of the one branch which can have been meant. */
function asBranch(json: string, branches: readonly Subschema[], tool: ToolSchema): string {
  const distances = branches.map((branch) => {
    const errors = tool.errors(json, branch)
    return errors.length === 0 ? undefined : distanceOf(errors)
  })
  if (distances.includes(undefined)) return json
  const readings = branches
    .filter((_, at) => distances[at] !== Distance.otherTag)
    .map((branch) => {
      const text = retyped(json, branch, tool)
      return { text, errors: tool.errors(text, branch) }
    })
  const valid = readings.filter(({ errors }) => errors.length === 0)
  const meant = valid.length > 0 ? valid : readings.filter(({ errors }) => distanceOf(errors) === Distance.near)
  const [only = json, ...others] = new Set(meant.map(({ text }) => text))
  return others.length === 0 ? only : json
}

function withProperties(json: string, schema: Schema, tool: ToolSchema): string {
  const named = tool.propertiesFor(json, schema)
  const schemaOf = (key: string | number) => (Object.hasOwn(named, key) ? named[key] : schema.additionalProperties)
  return mapMembers(json, (member, key) => retyped(member, schemaOf(key), tool))
}

function withItems(json: string, { prefixItems = [], items, additionalItems }: Schema, tool: ToolSchema): string {
  const [first, rest] = Array.isArray(items) ? [items, additionalItems] : [prefixItems, items]
  return mapMembers(json, (member, index) => retyped(member, first[index as number] ?? rest, tool))
}
