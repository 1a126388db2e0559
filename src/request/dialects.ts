/** Chat clients write for many hosts. This puts what they send in the terms that engines and templates know. */
import { customArguments, customParameters, type TextGrammar } from '../common/custom-tools.ts'
import { isObject, type Json, RequestError, without } from '../common/index.ts'
import { Omissions, textInFile } from '../common/omissions.ts'
import type { Warn } from '../common/warnings.ts'

/** Each engine has spellings of its own for these, so they are left for it to judge. */
const ENGINE_PART = /^(?:text|tool_reference)$|image|audio|video|embeds/
const MODES = new Map([
  ['auto', 'auto'],
  ['none', 'none'],
  ['required', 'required'],
  ['any', 'required'],
])

/** The request has only functions for tools. `customTools` names those that stand for custom ones. */
export function inEngineTerms(given: Json, warn: Warn): { request: Json; customTools: Set<unknown> } {
  const { tools, tool_choice: choice, messages, functions } = given
  if (Array.isArray(functions) && functions.length > 0 && !tools)
    throw new RequestError('functions', 'engines ignore this old field, so give the functions as "tools"')
  const omissions = new Omissions(warn)
  const request = { ...without(given, ['web_search_options']) }
  const customTools = new Set<unknown>()
  if (given.web_search_options) omissions.tool('web_search')
  if (Array.isArray(tools)) request.tools = plainTools(tools, customTools, omissions)
  if (isObject(choice)) request.tool_choice = plainChoice(choice)
  if (Array.isArray(messages))
    request.messages = messages.map((message, at) => plainMessage(inTodaysFields(message, at), omissions))
  return { request, customTools }
}

/** A malformed tool is kept, for the check that names its fault. */
function plainTools(tools: unknown[], customTools: Set<unknown>, omissions: Omissions): unknown[] {
  const byName = new Map<unknown, unknown>()
  for (const given of tools) {
    const tool = isObject(given) && isObject(given.custom) ? asFunction(given.custom) : given
    if (isHosted(tool)) {
      omissions.tool(tool.type)
      continue
    }
    const name = isObject(tool) && isObject(tool.function) ? tool.function.name : undefined
    if (typeof name === 'string' && byName.has(name)) omissions.duplicate(name)
    byName.set(name ?? Symbol(), tool)
    customTools[tool === given ? 'delete' : 'add'](name)
  }
  return byName.size === tools.length && customTools.size === 0 ? tools : [...byName.values()]
}

function isHosted(tool: unknown): tool is Json {
  return isObject(tool) && typeof tool.type === 'string' && tool.type !== 'function' && tool.type !== 'custom'
}

function asFunction({ name, description, format }: Json): Json {
  const grammar = (format as { grammar?: Partial<TextGrammar> } | null | undefined)?.grammar
  const parameters = customParameters(typeof grammar?.definition === 'string' ? grammar : undefined)
  return { type: 'function', function: { name, ...(description != null && { description }), parameters } }
}

function plainChoice(choice: Json): unknown {
  const { type, allowed_tools: allowed } = choice
  if (isObject(allowed) && Array.isArray(allowed.tools)) {
    const tools = allowed.tools.filter((tool) => !isHosted(tool)).map(plainName)
    return { ...choice, allowed_tools: { ...allowed, tools } }
  }
  return MODES.get(type as string) ?? plainName(choice)
}

/** A tool is also named as in Responses and in Messages. */
function plainName(named: unknown): unknown {
  if (!isObject(named) || named.function) return named
  const { name } = isObject(named.custom) ? named.custom : named
  return name === undefined ? named : { type: 'function', function: { name } }
}

/** Templates know neither the old form of a call and its result nor `refusal`, and many leave them out without a word. */
function inTodaysFields(message: unknown, at: number): unknown {
  if (!isObject(message)) return message
  const { role, content, refusal, function_call: called, tool_calls: calls } = message
  if (role === 'function') return { ...message, role: 'tool' }
  if (isObject(called) && !(calls as unknown[] | undefined)?.length) {
    const call = { id: `call_${at}`, type: 'function', function: called }
    return { ...without(message, ['function_call']), tool_calls: [call] }
  }
  return refusal && !content ? { ...without(message, ['refusal']), content: refusal } : message
}

/** A message that needs no change is not copied. */
function plainMessage(given: unknown, omissions: Omissions): unknown {
  if (!isObject(given)) return given
  const { content, tool_calls: calls, reasoning_details: details } = given
  let message = given
  if (Array.isArray(calls) && calls.some((call) => call?.custom))
    message = { ...message, tool_calls: calls.map(plainCall) }
  if (Array.isArray(details)) message = withThought(without(message, ['reasoning_details']), details)
  if (!Array.isArray(content) || content.every(isForEngine)) return message
  const thoughts = content.filter(isThought)
  const parts = content.flatMap((part) => (isThought(part) ? [] : plainParts(part, omissions)))
  return { ...withThought(message, thoughts), content: parts.length > 0 ? parts : '' }
}

function plainCall(call: unknown): unknown {
  if (!isObject(call) || !isObject(call.custom)) return call
  const { name, input } = call.custom
  return { id: call.id, type: 'function', function: { name, arguments: customArguments(String(input ?? '')) } }
}

const isForEngine = (part: Json | null): boolean => typeof part?.type !== 'string' || ENGINE_PART.test(part.type)
const isThought = (part: Json | null): boolean => part?.type === 'thinking' || part?.type === 'reasoning'

/** Gives a message the reasoning that stands in these pieces, unless it has that in a field as well. */
function withThought(message: Json, pieces: unknown[]): Json {
  const thought = message.reasoning_content || message.reasoning ? '' : pieces.map((piece) => textIn(piece)).join('')
  return thought ? { ...message, reasoning_content: thought } : message
}

function textIn(piece: unknown, isInner = false): string {
  const held = isObject(piece) ? (piece.thinking ?? piece.reasoning ?? piece.text ?? piece.summary) : piece
  if (typeof held === 'string') return held
  return Array.isArray(held) && !isInner ? held.map((each) => textIn(each, true)).join('') : ''
}

function plainParts(part: Json, omissions: Omissions): Json[] {
  if (isForEngine(part)) return [part]
  const { type, file } = part
  const { file_data, filename } = (isObject(file) ? file : part) as { file_data?: string; filename?: string }
  const isFile = type === 'file' || type === 'input_file'
  const text = isFile ? (textInFile(file_data) ?? omissions.file(filename)) : (part.text ?? part.refusal)
  if (typeof text === 'string') return [{ type: 'text', text }]
  omissions.item(type)
  return []
}
