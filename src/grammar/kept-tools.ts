/**
 * An agent sends the same tools with every turn. They are kept by their JSON, with what has been worked out from them.
 * What is kept is read anew from that JSON and frozen, so no request can change what another gets.
 */
import { LRUCache } from 'lru-cache'
import { TEXT_GRAMMAR, type TextGrammar, textGrammarOf } from '../common/custom-tools.ts'
import {
  type ChatTool,
  holdsLargeNumber,
  isObject,
  type Json,
  outlineOf,
  readJson,
  writeJson,
} from '../common/index.ts'
import { sizeOf } from './size-limit.ts'

const MAX_BYTES = 32 * 2 ** 20
const MAX_ENTRY_BYTES = MAX_BYTES / 8
/** In characters of JSON. */
const MAX_LIST_SIZE = MAX_ENTRY_BYTES / 4
/** About what a parsed value takes, with its share of what is prepared from it. */
const VALUE_BYTES = 64

const cache = new LRUCache<string, object>({ maxSize: MAX_BYTES, maxEntrySize: MAX_ENTRY_BYTES })
const jsons = new WeakMap<object, string>()
/** A number for each list and format, so that a key can name them. */
const ids = new WeakMap<object, number>()
let lastId = 0

/** The JSON of something that is kept, and so never changes. */
export const keptJson = (value: unknown): string | undefined => jsons.get(value as object)

/** The one copy of a list of tools that all requests share. What cannot be kept is given back. */
export function keptTools(tools: unknown[]): unknown[] {
  const json = jsonOf(tools)
  if (json === undefined) return tools
  const grammars = grammarsIn(tools)
  const key = grammars.length > 0 ? json + writeJson(grammars) : json
  const known = cache.get(key)
  if (known) return known as unknown[]
  const copy = readJson(json) as unknown[]
  for (const [at, name, grammar] of grammars)
    Object.assign(argumentsOf(copy[at])?.[name] as Json, { [TEXT_GRAMMAR]: grammar })
  jsons.set(frozen(copy), json)
  cache.set(key, copy, { size: bytesOf(key, json) })
  return copy
}

/** A grammar, with all else that came of building it. It may depend only on the kept `tools`, the `format` and the `facts`. */
export function builtOnce<Built extends { grammar: object }>(
  { tools, format, facts }: { tools: unknown; format: object; facts: unknown },
  build: () => Built,
): Built {
  if (keptJson(tools) === undefined) return build()
  const key = `${idOf(tools as object)} ${idOf(format)} ${writeJson(facts)}`
  const known = cache.get(key)
  if (known) return known as Built
  const built = build()
  const json = writeJson(built.grammar)
  jsons.set(built.grammar, json)
  cache.set(key, built, { size: bytesOf(key, json) })
  return built
}

/** Nothing for a list that is too large to keep, would be read back as another, or nests too deeply to be written. */
function jsonOf(tools: unknown[]): string | undefined {
  if (sizeOf(tools, MAX_LIST_SIZE) > MAX_LIST_SIZE || holdsLargeNumber(tools)) return undefined
  try {
    return writeJson(tools)
  } catch {
    return undefined
  }
}

const argumentsOf = (tool: unknown) =>
  (tool as ChatTool | undefined)?.function?.parameters?.properties as Json | undefined

/** The arguments whose text has a grammar, which JSON does not show. */
function grammarsIn(tools: unknown[]): [tool: number, argument: string, TextGrammar][] {
  const grammars: ReturnType<typeof grammarsIn> = []
  for (const [at, tool] of tools.entries()) {
    const schemas = argumentsOf(tool)
    for (const name in isObject(schemas) ? schemas : {}) {
      const grammar = textGrammarOf(schemas?.[name])
      if (grammar) grammars.push([at, name, grammar])
    }
  }
  return grammars
}

function idOf(value: object): number | undefined {
  if (!ids.has(value)) ids.set(value, ++lastId)
  return ids.get(value)
}

/** About the room that an entry takes: its text, at up to two bytes a character, and the values in it. */
function bytesOf(key: string, json: string): number {
  return 2 * (key.length + json.length) + VALUE_BYTES * outlineOf(new TextEncoder().encode(json)).values
}

function frozen(root: object): object {
  const pending: unknown[] = [root]
  while (pending.length > 0) {
    const value = pending.pop()
    if (typeof value === 'object' && value) for (const item of Object.values(Object.freeze(value))) pending.push(item)
  }
  return root
}
