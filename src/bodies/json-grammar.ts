import {
  Automaton,
  either,
  GAP,
  literal,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  sequence,
  zeroOrMore,
} from '../format/index.ts'

const DIGITS = oneOrMore(/[0-9]/)
export const JSON_NUMBER: Pattern = sequence(
  optional(literal('-')),
  either(literal('0'), sequence(oneOf(/[1-9]/), zeroOrMore(/[0-9]/))),
  optional(sequence(literal('.'), DIGITS)),
  optional(sequence(oneOf(/[eE]/), optional(oneOf(/[+-]/)), DIGITS)),
)

// The marks of a state inside a string.
export const IN_TEXT = 1
export const IN_ESCAPE = 2

const HEX = oneOf(/[0-9a-fA-F]/, IN_ESCAPE)
const ESCAPE = sequence(
  literal('\\'),
  either(oneOf(/["\\/bfnrt]/, IN_ESCAPE), sequence(literal('u'), HEX, HEX, HEX, HEX)),
)
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what a JSON string must not hold
const REST_OF_STRING = sequence(zeroOrMore(either(oneOf(/[^"\\\0-\x1f]/, IN_TEXT), ESCAPE)), literal('"'))
const STRING = sequence(literal('"'), REST_OF_STRING)
const SCALAR = either(STRING, JSON_NUMBER, literal('true'), literal('false'), literal('null'))
const OPENER = oneOf(/[[{]/)
const BRACKET = oneOf(/[[\]{}]/)

/** The inside of a container up to its next bracket: from its start, and from after a container in it. */
function members(label: Pattern, closer: Pattern): [Pattern, Pattern] {
  const all = sequence(
    zeroOrMore(sequence(label, SCALAR, GAP, literal(','))),
    label,
    either(OPENER, sequence(SCALAR, GAP, closer)),
  )
  return [either(sequence(GAP, closer), all), sequence(GAP, either(closer, sequence(literal(','), all)))]
}

const LOOSE = sequence(zeroOrMore(either(oneOf(/[^"[\]{}]/), STRING)), BRACKET)

const PLACES = [
  sequence(zeroOrMore(/[,: \t\r\n]/), either(STRING, BRACKET, oneOrMore(/[^",:[\]{} \t\r\n]/))),
  ...members(sequence(GAP, STRING, GAP, literal(':'), GAP), literal('}')),
  ...members(GAP, literal(']')),
  LOOSE,
  sequence(REST_OF_STRING, LOOSE),
  REST_OF_STRING,
]

/** JSON is regular from one bracket to the next. Each pattern reads such a stretch, from a different place. */
export const JSON_GRAMMAR: Automaton = new Automaton(PLACES)

/** Where a stretch begins. Past a mistake, the `LOOSE` ones only follow strings, which is enough to find the end. */
export const [
  BEFORE_VALUE = 0,
  OBJECT_START = 0,
  IN_OBJECT = 0,
  ARRAY_START = 0,
  IN_ARRAY = 0,
  LOOSE_OUTSIDE_STRING = 0,
  LOOSE_IN_STRING = 0,
  LOOSE_IN_LONE_STRING = 0,
] = PLACES.map((_, place) => JSON_GRAMMAR.startOf(place))
