import { isMarkup, partsOf } from '../scan/index.ts'
import type { CallSyntax, Format, FormatDeclaration } from './declaration.ts'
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
export function defineFormat(given: FormatDeclaration): Format {
  const declaration = checkDeclaration(given)
  const { aliases = [], models = [], controls = [] } = declaration
  return Object.freeze({ ...declaration, aliases, models, controls, markers: markersOf(declaration) })
}

/** The name that gives this very spelling of a built-in format. */
export function nameOf(format: Format): string {
  return format.variant ?? format.id
}

/** The format's own way to write calls, then the others that it reads. */
export function callSyntaxes(format: FormatDeclaration): CallSyntax[] {
  return [format, ...(format.otherCalls ?? [])]
}

/** Whether a marker is made of one of the format's special tokens. */
export function isControl(format: Format, spelling: string): boolean {
  return format.controls.some((control) => spelling.includes(control))
}

/** Bars mark a token as reserved for markup, even in a vocabulary that does not flag it as special. */
export function isReserved(format: Format, spelling: string): boolean {
  return /[|｜]/.test(spelling) || isControl(format, spelling)
}

function markersOf(format: FormatDeclaration): string[] {
  const { reasoning, content, messages } = format
  const syntaxes = callSyntaxes(format)
  const pairs = [reasoning, content, ...syntaxes.flatMap(({ section, call }) => [section, call])]
  const spellings = [
    ...pairs.flatMap((pair) => (pair ? [pair.open, pair.close] : [])),
    ...syntaxes.flatMap(({ call }) => call.body.spellings),
    ...(messages ? [messages.open, ...(messages.fields ?? []), ...messages.terminators, ...messages.close] : []),
    ...format.stops,
    ...(format.controls ?? []),
  ]
  return [...new Set(partsOf(spellings.join('\n')))].filter((part) => /^[<[\]]|^[^ -~]/.test(part) && isMarkup(part))
}
