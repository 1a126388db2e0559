/** The value that a JSON text stands for, or `undefined` if it is not valid. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** A request's body, or any object in it. */
export type Json = Record<string, unknown>

/** A copy without these keys, or the object itself if it has none of them. */
export function without(object: Json, keys: readonly string[]): Json {
  if (!keys.some((key) => key in object)) return object
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)))
}

type IfObject<Value> = Value extends object ? Value : unknown

/** `{ ...a, ...b, ...c }`. Node 20 takes 20 times as long to add keys to a literal that begins with a spread. */
export function merged<A, B, C = unknown>(a: A, b: B, c?: C): A & IfObject<B> & IfObject<C> {
  return { __proto__: Object.prototype, ...a, ...b, ...c } as never
}
