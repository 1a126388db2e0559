import { syntaxOf } from '../bodies/index.ts'
import { isMarkup, partsOf } from '../scan/index.ts'
import type { Format, FormatDeclaration, OtherCalls } from './declaration.ts'
import { checkDeclaration } from './validate.ts'

/**
 * Makes a format from a declaration of how its turns are spelled. A bad declaration throws an `OptionsError`.
 *
 * @example
 * const acme = defineFormat({
 *   id: 'acme', turn: '<|bot|>', stops: ['<|done|>'],
 *   reasoning: { open: '<muse>', close: '</muse>' },
 *   call: { open: '<use tool="{name}">', close: '</use>', body: json() },
 * })
 */
export function defineFormat(declaration: FormatDeclaration): Format {
  const { aliases = [], controls = [], ...rest } = checkDeclaration(declaration)
  const format = Object.freeze({ ...rest, aliases, controls, markers: markersOf({ ...rest, controls }) })
  defined.set(format, format)
  return format
}

/** Kept, since each format object is compiled once. */
const defined = new WeakMap<FormatDeclaration, Format>()

/** A format as it is, or the one that a declaration makes. */
export function asFormat(declaration: FormatDeclaration): Format {
  const format = defined.get(declaration) ?? defineFormat(declaration)
  if (format !== declaration) defined.set(declaration, format)
  return format
}

/** The name that gives this very spelling of a built-in format. */
export function nameOf(format: Format): string {
  return format.variant ?? format.id
}

/** The format's own way to write calls, then the others that it reads. */
export function callSyntaxes({ section, call, otherCalls = [] }: FormatDeclaration): OtherCalls[] {
  return [...(call ? [{ section, call }] : []), ...otherCalls]
}

/** Whether a marker holds a token that ordinary text never does. */
export function isReserved({ reserved = [], controls }: Format, spelling: string): boolean {
  const holds = (token: string): boolean => spelling.includes(token)
  return reserved.some(holds) || controls.some(holds)
}

/** What ends a call's message when another follows, if the call's own closer does not. */
export function closerAfterCall({ messages, call }: Format): string {
  const closers = messages?.close ?? []
  return closers.some((closer) => call?.close.endsWith(closer)) ? '' : (closers[0] ?? '')
}

/** An id in the shape that the family accepts. */
export function shapeId({ callId }: Format, call: { name: string; index: number; unique: string }): string {
  if (typeof callId !== 'string') return callId?.(call) ?? `call_${call.unique}`
  return callId.replace(/\{(name|index|unique)(?::(\d+))?\}/g, (_, hole: keyof typeof call, length = 0) =>
    String(call[hole]).slice(-length),
  )
}

function markersOf(format: FormatDeclaration): string[] {
  const { reasoning, content, messages } = format
  const syntaxes = callSyntaxes(format)
  const pairs = [reasoning, content, ...syntaxes.flatMap(({ section, call }) => [section, call])]
  const spellings = [
    ...pairs.flatMap((pair) => (pair ? [pair.open, pair.close] : [])),
    ...syntaxes.flatMap(({ call }) => syntaxOf(call.body).spellings),
    ...(messages ? [messages.open, ...(messages.fields ?? []), ...messages.terminators, ...messages.close] : []),
    ...format.stops,
    ...(format.controls ?? []),
  ]
  return [...new Set(partsOf(spellings.join('\n')))].filter((part) => /^[^\w\s`]/.test(part) && isMarkup(part))
}
