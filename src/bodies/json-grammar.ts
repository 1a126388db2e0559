import {
  Automaton,
  either,
  GAP,
  literal,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  type State,
  sequence,
  zeroOrMore,
} from '../scan/index.ts'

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
function members(label: Pattern, closer: Pattern): { first: Pattern; more: Pattern } {
  const all = sequence(
    zeroOrMore(sequence(label, SCALAR, GAP, literal(','))),
    label,
    either(OPENER, sequence(SCALAR, GAP, closer)),
  )
  return { first: either(sequence(GAP, closer), all), more: sequence(GAP, either(closer, sequence(literal(','), all))) }
}

const OBJECT = members(sequence(GAP, STRING, GAP, literal(':'), GAP), literal('}'))
const ARRAY = members(GAP, literal(']'))
/** A bare word is only read past: it is never a valid set of arguments. */
const VALUE = sequence(zeroOrMore(/[,: \t\r\n]/), either(STRING, BRACKET, oneOrMore(/[^",:[\]{} \t\r\n]/)))
/** Past a mistake only strings are followed, which is enough to find the end. */
const LOOSE = sequence(zeroOrMore(either(oneOf(/[^"[\]{}]/), STRING)), BRACKET)
const LOOSE_FROM_STRING = sequence(REST_OF_STRING, LOOSE)

/** JSON is regular from one bracket to the next. Each pattern reads such a stretch, from a different place. */
export const JSON_GRAMMAR: Automaton = new Automaton([
  VALUE,
  OBJECT.first,
  OBJECT.more,
  ARRAY.first,
  ARRAY.more,
  LOOSE,
  LOOSE_FROM_STRING,
  REST_OF_STRING,
])

export const BEFORE_VALUE: State = JSON_GRAMMAR.startOf(VALUE)
export const OBJECT_START: State = JSON_GRAMMAR.startOf(OBJECT.first)
export const IN_OBJECT: State = JSON_GRAMMAR.startOf(OBJECT.more)
export const ARRAY_START: State = JSON_GRAMMAR.startOf(ARRAY.first)
export const IN_ARRAY: State = JSON_GRAMMAR.startOf(ARRAY.more)
export const LOOSE_OUTSIDE_STRING: State = JSON_GRAMMAR.startOf(LOOSE)
export const LOOSE_IN_STRING: State = JSON_GRAMMAR.startOf(LOOSE_FROM_STRING)
export const LOOSE_IN_LONE_STRING: State = JSON_GRAMMAR.startOf(REST_OF_STRING)
