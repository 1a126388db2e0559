import { isObject, parseJson, type ToolCall } from '../common/index.ts'

/** The same text for two calls that differ only in spacing, escapes or the order of keys. */
export function callKey({ name, arguments: json }: Omit<ToolCall, 'id'>): string {
  // Numbers are set aside as text, since parsing would round two large ones to the same value.
  const exact = json.replace(/"[^"\\]*(?:\\.[^"\\]*){0,4096}"|(-?\d[\d.eE+-]*)/g, (token, number) =>
    number === undefined ? token : `{"\\u0000":"${number}"}`,
  )
  return JSON.stringify([name, parseJson(exact) ?? json], (_, value) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  )
}
