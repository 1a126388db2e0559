/** A turn's declared tools, as the inspector shows them beside a diagnostic. */
import type { ParserOptions } from '../catalog/index.ts'
import { type ChatTool, isObject } from '../common/index.ts'
import { distance } from '../options/index.ts'
import type { Finding } from './timeline.ts'
import { abridged } from './words.ts'

type Tool = ChatTool['function']

/** Nesting past this is shown as `object` or `array`. */
const MAX_DEPTH = 2
const MAX_SIGNATURE = 400

export function declaredIn({ tools = [] }: ParserOptions): Tool[] {
  return tools.flatMap((tool) => tool.function ?? [])
}

/** What to say of a turn that declares no tool. */
export function whyNoTools({ tools }: ParserOptions): string {
  return tools
    ? 'The request declared none, so nothing is a call.'
    : 'None were given, so every name counts as declared.'
}

/** The tool that a diagnostic is about: that of its call, or else the first that its cause names. */
export function toolOf({ tool, at }: Pick<Finding, 'tool' | 'at'>, text: string, tools: Tool[]): string | undefined {
  if (tool !== undefined) return tool
  const words = text.slice(at.start, at.end).match(/[\w.-]+/g) ?? []
  const names = new Set(tools.map(({ name }) => name))
  return words.flatMap((word) => [word, word.slice(word.indexOf('.') + 1)]).find((word) => names.has(word))
}

/** The tools, beginning with those that the diagnostics are about, or whose names are nearest to an undeclared one. */
export function byRelevance(tools: Tool[], findings: readonly Finding[], text: string): Tool[] {
  const names = [...new Set(findings.flatMap((finding) => toolOf(finding, text, tools) ?? []))].slice(0, 20)
  const gaps = new Map(tools.map((tool) => [tool, Math.min(1e9, ...names.map((name) => distance(name, tool.name)))]))
  return tools.toSorted((a, b) => (gaps.get(a) ?? 0) - (gaps.get(b) ?? 0))
}

/** `get_tide(port: string, days?: integer)` */
export function signatureOf({ name, parameters }: Tool): string {
  return abridged(`${name}(${membersOf(parameters, 0)})`, MAX_SIGNATURE)
}

function membersOf(schema: unknown, depth: number): string {
  if (!isObject(schema) || !isObject(schema.properties)) return ''
  const required = Array.isArray(schema.required) ? schema.required : []
  return Object.entries(schema.properties)
    .map(([key, value]) => `${key}${required.includes(key) ? '' : '?'}: ${typeOf(value, depth + 1)}`)
    .join(', ')
}

function typeOf(schema: unknown, depth: number): string {
  if (!isObject(schema) || depth > 2 * MAX_DEPTH) return 'any'
  const values = 'const' in schema ? [schema.const] : schema.enum
  const choices = schema.anyOf ?? schema.oneOf
  if (Array.isArray(values)) return values.map((value) => JSON.stringify(value)).join(' | ')
  if (Array.isArray(choices)) return choices.map((choice) => typeOf(choice, depth + 1)).join(' | ')
  if (typeof schema.$ref === 'string') return schema.$ref.slice(schema.$ref.lastIndexOf('/') + 1)
  if (depth <= MAX_DEPTH && isObject(schema.properties)) return `{ ${membersOf(schema, depth)} }`
  if (depth <= MAX_DEPTH && isObject(schema.items)) return `array<${typeOf(schema.items, depth + 1)}>`
  return [schema.type ?? 'any'].flat().map(String).join(' | ')
}
