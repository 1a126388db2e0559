import type { CallSyntax, Format, FormatDeclaration, Pair } from './declaration.ts'
import { OptionsError } from './errors.ts'
import { allSpellings, literalsOf, partsOf } from './spelling.ts'

const KEYS = (
  'id aliases models template turn stops end controls startsIn reasoning content section call messages otherCalls ' +
  'escapes stripped callId thinking request markers'
).split(' ')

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
  const fault = faultIn(declaration)
  if (fault) throw new OptionsError(`Format ${JSON.stringify(declaration?.id) ?? 'with no id'}: ${fault}.`)
  const { aliases = [], models = [], controls = [] } = declaration
  return Object.freeze({ ...declaration, aliases, models, controls, markers: markersOf(declaration) })
}

/** The format's own way to write calls, then the others that it reads. */
export function callSyntaxes(format: FormatDeclaration): CallSyntax[] {
  return [format, ...(format.otherCalls ?? [])]
}

/** Whether a spelling is distinctive enough to stand out from prose and JSON, unlike `[` or a code fence. */
export function isMarkup(spelling: string): boolean {
  const start = (literalsOf(spelling)[0] as string).trim()
  return /[^ -~]/.test(start) || (start.length > 2 && /[^\s`[\](){},;]/.test(start))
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
  return [...new Set(spellings.flatMap(partsOf))].filter((part) => isMarkup(part) && /^[<[\]]|^[^ -~]/.test(part))
}

const isText = (value: unknown): boolean => typeof value === 'string' && value.trim() !== ''
const isList = (value: unknown, test: (item: never) => boolean): boolean =>
  Array.isArray(value) && value.every((item) => test(item as never))

function faultIn(format: FormatDeclaration): string | undefined {
  if (typeof format !== 'object' || format === null) return 'pass a declaration, such as { id, turn, stops, call }'
  const unknown = Object.keys(format).find((key) => !KEYS.includes(key))
  if (unknown) return `remove the unknown key "${unknown}"; the keys are ${KEYS.join(', ')}`
  if (!isText(format.id)) return 'set "id" to a name, such as "my-format"'
  if (!isList([format.turn].flat(), isText)) return 'set "turn" to the header that the prompt ends with'
  if (!isList(format.stops, isText)) return 'set "stops" to a list of the tokens that end a turn'
  const list = (['aliases', 'controls', 'stripped'] as const).find((key) => !isList(format[key] ?? [], isText))
  if (list) return `make "${list}" a list of strings, none of them empty`
  if (!isList(format.template ?? [], (clue: unknown) => clue instanceof RegExp))
    return 'make "template" a list of RegExps'
  if (!isList(format.models ?? [], (model: { match?: unknown } | null) => model?.match instanceof RegExp)) {
    return 'make "models" a list of { name, match }, where "match" is a RegExp'
  }
  if (![undefined, 'reasoning', 'content'].includes(format.startsIn))
    return 'set "startsIn" to "reasoning" or "content"'
  if (format.startsIn === 'reasoning' && !format.reasoning) return 'declare "reasoning", or remove "startsIn"'
  return [
    faultInPair('reasoning', format.reasoning),
    faultInPair('content', format.content),
    faultInMessages(format),
    faultInThinking(format),
    faultInRequest(format),
    ...callSyntaxes(format).map((syntax) => faultInCalls(syntax, format.messages !== undefined)),
  ].find(Boolean)
}

function faultInPair(key: string, pair: Pair | undefined): string | undefined {
  if (pair === undefined) return undefined
  const side = (['open', 'close'] as const).find((side) => !isList(allSpellings(pair, side), isText) || !pair)
  return side && `set "${key}.${side}" to its marker, which cannot be empty`
}

function faultInMessages({ messages }: FormatDeclaration): string | undefined {
  if (messages === undefined) return undefined
  const { open, terminators, close, route, mayBeHeader } = messages
  const markers = isText(open) && isList(terminators, isText) && isList(close, isText)
  if (markers && typeof route === 'function' && typeof mayBeHeader === 'function') return undefined
  return 'give "messages" its markers (open, terminators, close) and its functions (mayBeHeader, route)'
}

function faultInThinking({ thinking }: FormatDeclaration): string | undefined {
  const { toggles = {}, effort } = thinking ?? {}
  if (!isList(Object.values(toggles), (values: unknown) => Array.isArray(values) && values.length === 2))
    return 'give each of "thinking.toggles" its values for off and on, as in { enable_thinking: [false, true] }'
  if (effort === undefined || (isText(effort.variable) && isList(effort.levels, isText))) return undefined
  return 'set "thinking.effort" to { variable, levels }'
}

function faultInRequest({ request }: FormatDeclaration): string | undefined {
  const { hook, stops = [] } = request ?? {}
  if (hook !== undefined && typeof hook !== 'function') return 'make "request.hook" a function of the request'
  if (isList(stops, (stop: unknown) => isText(stop) || Number.isInteger(stop))) return undefined
  return 'make "request.stops" a list of token ids or strings'
}

function faultInCalls({ section, call }: CallSyntax, inHeader: boolean): string | undefined {
  if (typeof call?.open !== 'string' || typeof call.close !== 'string') {
    return 'set "call" to { open, close, body }, with "" for a marker that the format lacks'
  }
  if (typeof call.body?.compile !== 'function')
    return 'set "call.body" to a body, such as json() or tagged({ open, close })'
  const stray = /\{(?!name\}|index\}|id\})\w+\}/.exec(call.open) ?? /\{\w+\}/.exec(call.close)
  if (stray) return `remove ${stray[0]} from "call": "open" may hold {name}, {index} and {id}, and "close" has no holes`
  if (!call.body.holdsName && !call.open.includes('{name}')) {
    return 'put {name} in "call.open" where the tool\'s name goes, or use the envelope() body'
  }
  if (!section && !inHeader && call.open.trimStart().startsWith('{name}'))
    return 'begin "call.open" with a marker, or add a "section"'
  return faultInPair('section', section)
}
