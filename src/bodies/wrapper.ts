import { isObject, parseJson } from '../common/index.ts'
import type { CallSink } from './body.ts'
import { Shape } from './schema.ts'
import type { Structures } from './value.ts'
import { HeldJson } from './value-scanner.ts'

/** Arguments that were taken out of a wrapper: their keys, and their JSON with no braces round it. */
interface Unwrapped {
  keys: string[]
  members: string
}

/**
 * Reads the text of a value that may be part of an envelope: the tool's name again, or an object of declared arguments.
 * If it is anything else, it is an argument like any other.
 */
export function unwrapped(call: CallSink, key: string, text: string, structures: Structures): Unwrapped | undefined {
  if (key === 'name') return call.isNamed(text.trim()) ? { keys: [], members: '' } : undefined
  const json = jsonOf(call, text.trim(), structures)
  const value = parseJson(json)
  if (!isObject(value)) return undefined
  const keys = Object.keys(value)
  const shape = Shape.ofArguments(call.parameters)
  return keys.every((each) => shape.declares(each)) ? { keys, members: json.slice(1, -1) } : undefined
}

function jsonOf(call: CallSink, text: string, structures: Structures): string {
  const json = new HeldJson(call)
  const scanner = structures(json, 1)
  let at = 0
  while (text.startsWith('{') && at < text.length && !scanner.done) at = scanner.read(text, at, 0)
  return at === text.length ? json.text : ''
}
