import type { Body } from '../bodies/body.ts'
import { isObject, OptionsError } from '../common/index.ts'
import {
  ANYTHING,
  check,
  checkOptions,
  either,
  FUNCTION,
  INTEGER,
  listOf,
  mapOf,
  oneOf,
  required,
  STRAND,
  STRING,
  shape,
  type Table,
  TEXT,
  TEXTS,
} from '../options/index.ts'
import { PAIR, type Pair } from '../scan/index.ts'
import type {
  Call,
  CallSyntax,
  Format,
  FormatDeclaration,
  Messages,
  Model,
  RequestNeeds,
  Thinking,
} from './declaration.ts'

const REG_EXP = check<RegExp>('a RegExp', (value) => value instanceof RegExp)

const CALL = shape<Call>({
  ...PAIR,
  open: required(STRING),
  close: required(STRING),
  body: required(check<Body>('a body, such as json()', (value) => isObject(value) && 'compile' in value)),
  before: STRING,
  separator: STRING,
  bare: TEXT,
  identify: FUNCTION,
})

const CALL_SYNTAX: Table<CallSyntax> = { call: required(CALL), section: shape<Pair>(PAIR) }

const THINKING = shape<Thinking>({
  toggles: mapOf(
    check<readonly unknown[]>('its values for off and on', (pair) => Array.isArray(pair) && pair.length === 2),
  ),
  effort: shape<NonNullable<Thinking['effort']>>({ variable: required(TEXT), levels: required(TEXTS) }),
  opensAfter: listOf(oneOf(['user', 'tool'])),
  byDefault: oneOf(['off', 'varies']),
})

const MODEL = shape<Model>({
  name: required(TEXT),
  match: required(REG_EXP),
  startsIn: STRAND,
  thinking: either(
    check<false>('false', (value) => value === false),
    THINKING,
  ),
})

const MESSAGES = shape<Messages>({
  open: required(TEXT),
  terminators: required(TEXTS),
  close: required(TEXTS),
  mayBeHeader: required(FUNCTION),
  route: required(FUNCTION),
  fields: TEXTS,
  preamble: TEXT,
})

const REQUEST_NEEDS = shape<RequestNeeds>({
  hook: FUNCTION,
  stops: listOf(either(TEXT, INTEGER)),
  completionsOn: TEXTS,
  sortsKeys: oneOf(['by-code', 'ignoring-case']),
  alwaysTagged: listOf(oneOf(['required', 'named'])),
})

const SOME_TEXTS = {
  ...TEXTS,
  expected: 'a list of them',
  test: (list: unknown) => Array.isArray(list) && list.length > 0,
}

/** `markers` comes with a format that is spread into a declaration, and is worked out anew. */
const DECLARATION: Table<FormatDeclaration & Partial<Pick<Format, 'markers'>>> = {
  id: required(TEXT),
  turn: required(either(TEXT, SOME_TEXTS)),
  stops: required(TEXTS),
  ...CALL_SYNTAX,
  aliases: TEXTS,
  models: listOf(MODEL),
  template: listOf(REG_EXP),
  end: TEXT,
  variant: TEXT,
  newTurn: TEXTS,
  controls: TEXTS,
  startsIn: STRAND,
  reasoning: shape<Pair>(PAIR),
  content: shape<Pair>(PAIR),
  messages: MESSAGES,
  otherCalls: listOf(shape<CallSyntax>(CALL_SYNTAX)),
  escapes: mapOf(TEXT),
  stripped: TEXTS,
  callId: FUNCTION,
  thinking: THINKING,
  request: REQUEST_NEEDS,
  markers: ANYTHING,
}

/** Gives a checked copy of a declaration, or throws an `OptionsError` that says what to change. */
export function checkDeclaration(declaration: FormatDeclaration): FormatDeclaration {
  const source = typeof declaration?.id === 'string' ? `Format ${JSON.stringify(declaration.id)}` : 'A declaration'
  const format = checkOptions(declaration, DECLARATION, { noun: 'key', source })
  const fault =
    (format.startsIn === 'reasoning' && !format.reasoning ? 'declare "reasoning", or remove "startsIn"' : undefined) ??
    [format, ...(format.otherCalls ?? [])].map((syntax) => faultInCalls(syntax, format)).find(Boolean)
  if (fault) throw new OptionsError(`${source}: ${fault}.`)
  return format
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

export const FORMAT = check<string | Format>(
  'the name of a format, or the result of defineFormat()',
  (format) => typeof format === 'string' || Array.isArray((format as Format).markers),
)
