import { BODY, faultInHoles, syntaxOf } from '../bodies/index.ts'
import { isObject, OptionsError } from '../common/index.ts'
import {
  ANYTHING,
  check,
  checkOptions,
  either,
  FLAG,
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
  Content,
  FormatDeclaration,
  HeaderWords,
  Messages,
  OtherCalls,
  Reasoning,
  RequestNeeds,
  Thinking,
} from './declaration.ts'

const CALL = shape<Call>({
  ...PAIR,
  open: required(STRING),
  close: required(STRING),
  body: required(BODY),
  before: STRING,
  separator: STRING,
  bare: TEXT,
  identify: FUNCTION,
})

const SECTION = shape<Pair>({ ...PAIR, close: required(STRING) })

const THINKING = shape<Thinking>({
  toggles: mapOf(
    check<readonly unknown[]>('its values for off and on', (pair) => Array.isArray(pair) && pair.length === 2),
  ),
  effort: shape<NonNullable<Thinking['effort']>>({ variable: required(TEXT), levels: required(TEXTS) }),
  opensAfter: listOf(oneOf(['user', 'tool'])),
  byDefault: oneOf(['off', 'varies']),
  onIn: TEXTS,
  earlierIn: oneOf(['content', 'markup']),
})

const MESSAGES = shape<Messages>({
  open: required(TEXT),
  terminators: required(listOf(check<string>(TEXT.expected, (text) => STRING.test(text) && text !== ''))),
  close: required(TEXTS),
  header: shape<HeaderWords>({
    kinds: required(mapOf(oneOf(['reasoning', 'content', 'call']))),
    recipient: TEXT,
    namespace: TEXT,
    ignored: TEXTS,
  }),
  mayBeHeader: FUNCTION,
  route: FUNCTION,
  fields: TEXTS,
  preamble: TEXT,
})

const REQUEST_NEEDS = shape<RequestNeeds>({
  hook: FUNCTION,
  variables: listOf(oneOf(['tool_choice', 'response_format'])),
  stops: listOf(either(TEXT, INTEGER)),
  specialMarkers: FLAG,
  builtIntoEngines: FLAG,
  completionsOn: TEXTS,
  chatIgnoresSchemaOn: TEXTS,
  needsDescriptions: FLAG,
  sortsKeys: oneOf(['by-code', 'ignoring-case']),
  alwaysTagged: listOf(oneOf(['required', 'named'])),
})

const DROPPED = { ...ANYTHING, read: () => undefined }

const SOME_TEXTS = {
  ...TEXTS,
  expected: 'a list of them',
  test: (list: unknown) => Array.isArray(list) && list.length > 0,
}

/** The last three keys are dropped: `markers` is worked out anew, and only the catalog has clues for detection. */
const DECLARATION: Table<FormatDeclaration & { markers?: unknown; models?: unknown; template?: unknown }> = {
  id: required(TEXT),
  turn: required(either(TEXT, SOME_TEXTS)),
  stops: required(TEXTS),
  call: CALL,
  section: SECTION,
  aliases: TEXTS,
  end: TEXT,
  variant: TEXT,
  newTurn: TEXTS,
  controls: TEXTS,
  reserved: TEXTS,
  startsIn: STRAND,
  reasoning: shape<Reasoning>({ ...PAIR, endsAtCall: FLAG, doubtful: FLAG }),
  content: shape<Content>({
    ...PAIR,
    close: required(STRING),
    calls: oneOf(['after', 'inside', 'instead']),
    optional: FLAG,
  }),
  messages: MESSAGES,
  otherCalls: listOf(shape<OtherCalls>({ call: required(CALL), section: SECTION, readOnly: FLAG, alone: FLAG })),
  escapes: mapOf(TEXT),
  stripped: TEXTS,
  callId: either(
    check<string>('a pattern that holds {index} or {unique}', (id) =>
      /\{(index|unique(:\d+)?)\}/.test(STRING.test(id) ? (id as string) : ''),
    ),
    FUNCTION,
  ),
  thinking: THINKING,
  request: REQUEST_NEEDS,
  markers: DROPPED,
  models: DROPPED,
  template: DROPPED,
}

/** Gives a checked copy of a declaration, or throws an `OptionsError` that says what to change. */
export function checkDeclaration(declaration: FormatDeclaration): FormatDeclaration {
  const source = typeof declaration?.id === 'string' ? `Format ${JSON.stringify(declaration.id)}` : 'A declaration'
  const format = checkOptions(declaration, DECLARATION, { noun: 'key', source })
  const { messages } = format
  const fault =
    (format.startsIn === 'reasoning' && !format.reasoning ? 'declare "reasoning", or remove "startsIn"' : undefined) ??
    (messages && !messages.header && !(messages.route && messages.mayBeHeader)
      ? 'declare "messages.header"'
      : undefined) ??
    [format, ...(format.otherCalls ?? [])].map((syntax) => faultInCalls(syntax, format)).find(Boolean)
  if (fault) throw new OptionsError(`${source}: ${fault}.`)
  return format
}

function faultInCalls({ section, call }: Partial<CallSyntax>, format: FormatDeclaration): string | undefined {
  const { messages, reasoning } = format
  if (call === undefined) return section && 'declare "call", or remove "section"'
  const stray = /\{(?!name\}|index\}|id\}|any\})\w+\}/.exec(call.open) ?? /\{(?!any\})\w+\}/.exec(call.close)
  if (stray)
    return `remove ${stray[0]} from "call": "open" may hold {name}, {index}, {id} and {any}, and "close" only {any}`
  const names = call.open.split('{name}').length - 1
  if ((names > 1 && !messages) || (names === 0 && !syntaxOf(call.body).spellsName))
    return 'put {name} once in "call.open", or use the envelope() body'
  if (!section && !messages && /^\s*\{name\}/.test(call.open))
    return 'begin "call.open" with a marker, or add a "section"'
  return (section ?? call).open.trim() === reasoning?.open.trim()
    ? 'give "call" and "reasoning" different openers'
    : faultInHoles(call.body)
}

export const FORMAT = check<string | FormatDeclaration>(
  'the name of a format, or its declaration',
  (format) => typeof format === 'string' || isObject(format),
)
