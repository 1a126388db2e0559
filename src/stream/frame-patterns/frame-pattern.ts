import type { Json } from '../../common/index.ts'
import * as common from '../../common/index.ts'
import type { EngineChunk } from '../../common/wire.ts'
import { atThisSecond, HOLE, type Hole, type Slot, splitAtHoles, type TextWithHoles } from './holes.ts'

const { BACKSLASH, sliceOf, codeAt, escapeJson, find, isObject, lengthOf, parseJson, QUOTE } = common

const LETTER_N = 0x6e
/** `JSON.parse` reads a longer one faster than a loop does. */
const SHORT_STRING = 64

/**
 * A frame with a hole for each value that changes.
 *
 *     {"id":"c1","choices":[{"delta":{"content":"Hi"},"token_ids":[13347],"finish_reason":null}]}
 *     ╰───────────────── head ─────────────────╯    ╰── after ───╯       ╰─────── after ────────╯
 */
export class FramePattern {
  /** The latest frame that fitted. It is always the same object: later stages must not change it, or count on it staying. */
  readonly chunk: EngineChunk
  /** The frame's JSON, with `HOLE` and the slot's number in place of each slot's value. */
  readonly jsonWithHoles: string
  readonly slots: readonly Slot[]
  /** Only the choice's `delta` or `text` changes: not its index, say, or its logprobs. */
  readonly hasFixedChoice: boolean
  /** Goes up whenever the engine's clock may have ticked. */
  ticks = 0
  readonly #text: TextWithHoles
  /** `#text` with the time written in, as long as `chunk` has that time. */
  #current: TextWithHoles | undefined

  /** A frame's pattern, with a hole for each of these fields that is not null. Gives nothing if one fell anywhere else. */
  static of(data: string, fields: ReadonlySet<string>): FramePattern | undefined {
    const { jsonWithHoles, names } = withHoles(data, fields)
    // JSON.parse says where each hole really fell, however the frame spells, nests or repeats its keys.
    const chunk = parseJson(jsonWithHoles)
    const owners = ownersIn(chunk)
    const slots: Slot[] = []
    for (const field of names) {
      const value = HOLE + slots.length
      const owner = owners.find((each) => each[field] === value)
      if (!owner) return undefined
      slots.push({ owner, field, value, json: `"${value}"` })
    }
    return slots.length > 0 ? new FramePattern(chunk as EngineChunk, jsonWithHoles, slots) : undefined
  }

  private constructor(chunk: EngineChunk, jsonWithHoles: string, slots: readonly Slot[]) {
    this.chunk = chunk
    this.jsonWithHoles = jsonWithHoles
    this.slots = slots
    this.hasFixedChoice = slots.every(({ owner, field }) => owner !== chunk.choices?.[0] || field === 'text')
    this.#text = splitAtHoles(jsonWithHoles, slots)
  }

  /** Puts a frame's values into `chunk`, if the frame is this one with some JSON value but null in each slot. */
  fill(data: string): boolean {
    if (this.#current && match(this.#current, data)) return true
    const fits = match(this.#text, data)
    this.#current = fits ? atThisSecond(this.#text) : undefined
    this.ticks++
    return fits
  }

  /** A text as JSON. Most text leaves the parser as it came, so the engine has spelled it already. */
  jsonOf(text: string): string {
    const { slots } = this
    for (let at = 0; at < slots.length; at++) {
      const slot = slots[at] as Slot
      if (slot.value === text) return slot.json
    }
    return `"${escapeJson(text)}"`
  }
}

/** The objects whose fields can be slots: a chunk of one choice, that choice, and its delta. */
export function ownersIn(chunk: unknown): Json[] {
  const choices = (chunk as EngineChunk | undefined)?.choices
  return Array.isArray(choices) && choices.length === 1 ? [chunk, choices[0], choices[0]?.delta].filter(isObject) : []
}

function match({ head, holes }: TextWithHoles, data: string): boolean {
  let start = lengthOf(head)
  // Comparing slices is several times as fast as startsWith.
  if (sliceOf(data, 0, start) !== head) return false
  for (let at = 0; at < holes.length; at++) {
    const { slot, after } = holes[at] as Hole
    const end = at < holes.length - 1 ? find(data, after, start) : startOfTail(data, after)
    if (end <= start || !put(slot, sliceOf(data, start, end))) return false
    start = end + lengthOf(after)
  }
  return start === lengthOf(data)
}

function startOfTail(data: string, tail: string): number {
  const length = lengthOf(data)
  const start = length - lengthOf(tail)
  return start > 0 && sliceOf(data, start, length) === tail ? start : -1
}

function put(slot: Slot, json: string): boolean {
  const value = valueIn(json)
  if (value === undefined || value === null) return false
  slot.owner[slot.field] = slot.value = value
  slot.json = json
  return true
}

function valueIn(json: string): unknown {
  const text = plainStringIn(json)
  if (text !== undefined) return text
  // A line break is only spacing to JSON, but it would end the SSE field that this is copied into.
  return find(json, '\n', 0) < 0 ? parseJson(json) : undefined
}

/** The value of a short JSON string whose only escapes are the commonest: `\n`, `\"` and `\\`. */
function plainStringIn(json: string): string | undefined {
  const last = lengthOf(json) - 1
  if (last < 1 || last > SHORT_STRING || codeAt(json, 0) !== QUOTE || codeAt(json, last) !== QUOTE) return undefined
  let text = ''
  let copied = 1
  for (let at = 1; at < last; at++) {
    const code = codeAt(json, at)
    if (code < 0x20 || code === QUOTE) return undefined
    if (code !== BACKSLASH) continue
    const escaped = ++at < last ? codeAt(json, at) : 0
    if (escaped !== LETTER_N && escaped !== QUOTE && escaped !== BACKSLASH) return undefined
    text += sliceOf(json, copied, at - 1) + (escaped === LETTER_N ? '\n' : String.fromCharCode(escaped))
    copied = at + 1
  }
  return copied === 1 ? sliceOf(json, 1, last) : text + sliceOf(json, copied, last)
}

/** A frame with a numbered hole for the value of each of these fields, and the fields in their order. */
function withHoles(data: string, fields: ReadonlySet<string>): { jsonWithHoles: string; names: string[] } {
  const keys = /"(\w+)" ?: ?(?! ?null)/g
  let jsonWithHoles = ''
  const names: string[] = []
  let from = 0
  for (let key = keys.exec(data); key; key = keys.exec(data)) {
    if (!fields.has(key[1] as string)) continue
    jsonWithHoles += `${data.slice(from, keys.lastIndex)}"${HOLE}${names.length}"`
    names.push(key[1] as string)
    from = keys.lastIndex = endOfValue(data, keys.lastIndex)
  }
  return { jsonWithHoles: jsonWithHoles + data.slice(from), names }
}

function endOfValue(data: string, start: number): number {
  let at = start
  for (let depth = 0, inString = false; at < data.length; at++) {
    const character = data[at]
    if (character === '"') inString = !inString
    else if (inString) at += character === '\\' ? 1 : 0
    else if (depth === 0 && (character === ',' || character === '}')) break
    else if (character === '{' || character === '[') depth++
    else if (character === '}' || character === ']') depth--
  }
  return at
}
