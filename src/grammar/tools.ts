import { type ChatToolChoice, isObject, type Json, type JsonSchema, RequestError } from '../common/index.ts'
import { opened } from '../schema/mend.ts'
import { type PreparedSchema, prepareSchema } from '../schema/prepare.ts'
import { keptJson } from './kept-tools.ts'

/** A tool as a grammar needs it. */
export interface Tool extends PreparedSchema {
  name: string
  /** The tool says `strict: true` itself. */
  isStrict: boolean
}

/** What a request asks of the model's calls. */
export interface ToolRules {
  mode: 'auto' | 'none' | 'required' | 'named'
  /** The request's own list. */
  listed: unknown
  /** The tools that the mode is about. */
  tools: Tool[]
  isSingle: boolean
  /** The same, for the parser. */
  toolChoice: ChatToolChoice
}

export const ANY_OBJECT: JsonSchema = { type: 'object' }
const EXPECTED_CHOICE = `expected "auto", "none", "required" or { type: "function", function: { name } }`

/** Checks `tools`, `tool_choice` and `parallel_tool_calls`. With `enforcesAll`, `strict: false` relaxes nothing. */
export function readToolRules(request: Json, enforcesAll: boolean): ToolRules {
  const { tools: listed, tool_choice: choice, parallel_tool_calls: parallel } = request
  if (listed != null && !Array.isArray(listed)) throw new RequestError('tools', 'expected a list of tools')
  if (parallel != null && typeof parallel !== 'boolean')
    throw new RequestError('parallel_tool_calls', 'expected true or false')
  const byName = toolsIn(listed ?? [], enforcesAll)
  const chosen = (named: unknown): Tool => {
    const name = isObject(named) && isObject(named.function) ? named.function.name : undefined
    if (typeof name !== 'string') throw new RequestError('tool_choice', EXPECTED_CHOICE)
    const tool = byName.get(name)
    if (!tool) throw new RequestError('tool_choice', `no tool is named ${JSON.stringify(name)}`)
    return tool
  }
  const among = (mode: unknown, tools: Tool[]): ToolRules => {
    if (mode !== 'auto' && mode !== 'none' && mode !== 'required')
      throw new RequestError('tool_choice', EXPECTED_CHOICE)
    if (mode === 'required' && tools.length === 0) throw new RequestError('tool_choice', '"required" needs tools')
    return { mode, listed, tools, isSingle: parallel === false, toolChoice: mode }
  }

  if (!isObject(choice)) return among(choice ?? 'auto', [...byName.values()])
  const allowed = choice.allowed_tools
  if (isObject(allowed) && Array.isArray(allowed.tools) && allowed.tools.length > 0)
    return among(allowed.mode, [...new Set(allowed.tools.map(chosen))])
  const tool = chosen(choice)
  const toolChoice = { type: 'function', function: { name: tool.name } } as const
  return { mode: 'named', listed, tools: [tool], isSingle: true, toolChoice }
}

/** A grammar notes in each tool what it leaves out, so it needs copies of its own. */
export function withOwnNotes(tools: Tool[]): Tool[] {
  return tools.map((tool) => ({ ...tool, unenforced: [...tool.unenforced] }))
}

/** What has been read of the lists that are kept. */
const readLists = new WeakMap<object, { enforcesAll: boolean; byName: Map<unknown, Tool> }>()

function toolsIn(listed: unknown[], enforcesAll: boolean): ReadonlyMap<unknown, Tool> {
  const known = readLists.get(listed)
  if (known?.enforcesAll === enforcesAll) return known.byName
  const byName = new Map<unknown, Tool>()
  for (const [index, given] of listed.entries()) {
    const tool = readTool(given, `tools[${index}]`, enforcesAll)
    if (byName.has(tool.name)) throw new RequestError(`tools[${index}].function.name`, 'another tool has this name')
    byName.set(tool.name, tool)
  }
  if (keptJson(listed)) readLists.set(listed, { enforcesAll, byName })
  return byName
}

function readTool(tool: unknown, place: string, enforcesAll: boolean): Tool {
  if (!isObject(tool) || (tool.type ?? 'function') !== 'function' || !isObject(tool.function))
    throw new RequestError(place, 'expected { type: "function", function: { name, parameters } }')
  const { name, parameters, strict } = tool.function
  if (typeof name !== 'string' || name === '') throw new RequestError(`${place}.function.name`, 'expected a name')
  const field = `${place}.function.parameters`
  const isStrict = strict === true
  const isRelaxed = parameters == null || (strict === false && !enforcesAll)
  const { schema, given, isStronger, unenforced } = prepareSchema(isRelaxed ? ANY_OBJECT : parameters, field, {
    isStrict,
    isTool: true,
  })
  return { name, isStrict, schema: asArguments(schema, unenforced), given, isStronger, field, unenforced }
}

/** Arguments are an object, whether or not the schema says so. */
function asArguments(schema: JsonSchema, unenforced: string[]): JsonSchema {
  if (schema.type === 'object') return schema
  if ([schema.type ?? 'object'].flat().includes('object')) return opened({ ...schema, type: 'object' })
  unenforced.push('a type other than "object"')
  return schema.properties ? { ...schema, type: 'object' } : ANY_OBJECT
}
