export { isObject, parseJson } from '../format/index.ts'

/** A request's body, or any object in it. */
export type Json = Record<string, unknown>

/** A copy without these keys, or the object itself if it has none of them. */
export function without(object: Json, keys: readonly string[]): Json {
  if (!keys.some((key) => key in object)) return object
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)))
}
