import type { CallSyntax, FormatDeclaration } from './declaration.ts'
import { OptionsError } from './errors.ts'
import { isObject } from './json.ts'

/** Says what is wrong with the value at `path`, if anything is. */
type Check = (value: unknown, path: string) => string | undefined

const expecting =
  (expected: string, test: (value: unknown) => boolean): Check =>
  (value, path) =>
    test(value) ? undefined : `set "${path}" to ${expected}`

const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== ''

const anything: Check = () => undefined
const text = expecting('a string that is not empty', isText)
const string = expecting('a string', (value) => typeof value === 'string')
const callable = expecting('a function', (value) => typeof value === 'function')
const regExp = expecting('a RegExp', (value) => value instanceof RegExp)
const strand = expecting('"reasoning" or "content"', (value) => value === 'reasoning' || value === 'content')

const listOf =
  (item: Check): Check =>
  (value, path) =>
    Array.isArray(value)
      ? value.map((one, index) => item(one, `${path}[${index}]`)).find(Boolean)
      : `make "${path}" a list`

const mapOf =
  (item: Check): Check =>
  (value, path) =>
    isObject(value)
      ? Object.entries(value)
          .map(([key, one]) => item(one, `${path}.${key}`))
          .find(Boolean)
      : `make "${path}" an object`

function shape(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  const checks = { ...required, ...optional }
  return (value, path) => {
    if (!isObject(value))
      return `make ${path ? `"${path}"` : 'the declaration'} an object, such as { ${Object.keys(required).join(', ')} }`
    const within = (key: string): string => (path ? `${path}.${key}` : key)
    const unknown = Object.keys(value).find((key) => !Object.hasOwn(checks, key))
    if (unknown) return `remove the unknown key "${within(unknown)}"; the keys are ${Object.keys(checks).join(', ')}`
    return Object.entries(checks)
      .map(([key, check]) =>
        key in required || Reflect.get(value, key) !== undefined
          ? check(Reflect.get(value, key), within(key))
          : undefined,
      )
      .find(Boolean)
  }
}

const texts = listOf(text)
const spellings = shape({}, { open: texts, close: texts })
const variants = { also: spellings, bent: spellings }
const pair = shape({ open: text, close: text }, variants)
const body = expecting('a body, such as json()', (value) => isObject(value) && 'compile' in value)
const call = shape(
  { open: string, close: string, body },
  { ...variants, before: string, separator: string, bare: text, identify: callable },
)
const toggle = expecting('its values for off and on', (value) => Array.isArray(value) && value.length === 2)
const thinking = shape(
  {},
  { toggles: mapOf(toggle), effort: shape({ variable: text, levels: texts }), opensAfter: texts, byDefault: text },
)
const stop = expecting('a token or its id', (value) => isText(value) || Number.isInteger(value))

const DECLARATION = shape(
  {
    id: text,
    turn: (value, path) => (Array.isArray(value) && value.length > 0 ? texts : text)(value, path),
    stops: texts,
    call,
  },
  {
    aliases: texts,
    models: listOf(
      shape(
        { name: text, match: regExp },
        {
          startsIn: strand,
          thinking: (value, path) => (value === false ? undefined : thinking(value, path)),
          spells: shape({}, { stops: texts, call }),
        },
      ),
    ),
    template: listOf(regExp),
    end: text,
    controls: texts,
    startsIn: strand,
    reasoning: pair,
    content: pair,
    section: pair,
    messages: shape(
      { open: text, terminators: texts, close: texts, mayBeHeader: callable, route: callable },
      { fields: texts, preamble: text },
    ),
    otherCalls: listOf(shape({ call }, { section: pair })),
    escapes: mapOf(text),
    stripped: texts,
    callId: callable,
    thinking,
    request: shape(
      {},
      { hook: callable, stops: listOf(stop), completionsOn: texts, sortsKeys: text, alwaysTagged: texts },
    ),
    markers: anything,
  },
)

/** Throws an `OptionsError` that says what to change in a bad declaration. */
export function checkDeclaration(format: FormatDeclaration): void {
  const fault =
    DECLARATION(format, '') ??
    (format.startsIn === 'reasoning' && !format.reasoning ? 'declare "reasoning", or remove "startsIn"' : undefined) ??
    [format, ...(format.otherCalls ?? [])].map((syntax) => faultInCalls(syntax, format)).find(Boolean)
  if (fault) throw new OptionsError(`Format ${JSON.stringify(format?.id) ?? 'with no id'}: ${fault}.`)
}

function faultInCalls({ section, call }: CallSyntax, { messages, reasoning }: FormatDeclaration): string | undefined {
  const stray = /\{(?!name\}|index\}|id\})\w+\}/.exec(call.open) ?? /\{\w+\}/.exec(call.close)
  if (stray) return `remove ${stray[0]} from "call": "open" may hold {name}, {index} and {id}, and "close" has no holes`
  const names = call.open.split('{name}').length - 1
  if (names > 1 || (names === 0 && !call.body.holdsName))
    return 'put {name} once in "call.open", or use the envelope() body'
  if (!section && !messages && /^\s*\{name\}/.test(call.open))
    return 'begin "call.open" with a marker, or add a "section"'
  return (section ?? call).open.trim() === reasoning?.open.trim()
    ? 'give "call" and "reasoning" different openers'
    : undefined
}

/** Throws an `OptionsError` unless each of a body's options is text that holds what `needs` says, and no odd hole. */
export function checkBody(body: string, options: object, needs: Record<string, string>): void {
  for (const [key, hole] of Object.entries(needs)) {
    const value: unknown = Reflect.get(options ?? {}, key)
    const odd = isText(value) && /\{(?!key\}|type\}|any\})\w+\}/.exec(value)?.[0]
    if (odd) throw new OptionsError(`${body}(): remove ${odd} from "${key}"; the holes are {key} and {type}.`)
    if (!isText(value) || !value.includes(hole))
      throw new OptionsError(`${body}() needs "${key}": a string${hole && ` that holds ${hole}`}.`)
  }
}
