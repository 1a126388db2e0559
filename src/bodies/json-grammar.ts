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

const IN_OBJECT = members(sequence(GAP, STRING, GAP, literal(':'), GAP), literal('}'))
const IN_ARRAY = members(GAP, literal(']'))

// The arguments are read from one quote of a key to the next, so that the scanner knows which argument it is in.
const NEXT_ARGUMENT = sequence(GAP, either(literal('}'), sequence(literal(','), GAP, literal('"'))))
const IN_ARGUMENTS = { first: sequence(GAP, oneOf(/["}]/)), more: NEXT_ARGUMENT }
const ARGUMENT = sequence(GAP, literal(':'), GAP, either(OPENER, sequence(SCALAR, NEXT_ARGUMENT)))

/** A number or a constant that is the whole value has no end of its own. */
const VALUE = sequence(GAP, either(SCALAR, OPENER))
/** Past a mistake only strings are followed, which is enough to find the end. */
const LOOSE = sequence(zeroOrMore(either(oneOf(/[^"[\]{}]/), STRING)), BRACKET)
/** What is left of a word that is the whole value, and no JSON. */
const LOOSE_WORD = zeroOrMore(/[^",[\]{} \t\r\n]/)

/** JSON is regular from one bracket to the next. Each pattern reads such a stretch, from a different place. */
export const JSON_GRAMMAR: Automaton = new Automaton([
  VALUE,
  ...[IN_OBJECT, IN_ARRAY, IN_ARGUMENTS].flatMap(({ first, more }) => [first, more]),
  REST_OF_STRING,
  ARGUMENT,
  LOOSE,
  LOOSE_WORD,
])

/** Where reading goes on in a container: at its start, and after a container in it. */
export interface Container {
  first: State
  more: State
}

const container = ({ first, more }: { first: Pattern; more: Pattern }): Container => ({
  first: JSON_GRAMMAR.startOf(first),
  more: JSON_GRAMMAR.startOf(more),
})

export const OBJECT: Container = container(IN_OBJECT)
export const ARRAY: Container = container(IN_ARRAY)
export const ARGUMENTS: Container = container(IN_ARGUMENTS)
export const BEFORE_VALUE: State = JSON_GRAMMAR.startOf(VALUE)
export const IN_KEY: State = JSON_GRAMMAR.startOf(REST_OF_STRING)
export const AFTER_KEY: State = JSON_GRAMMAR.startOf(ARGUMENT)
export const LOOSE_IN_CONTAINER: State = JSON_GRAMMAR.startOf(LOOSE)
export const LOOSE_IN_WORD: State = JSON_GRAMMAR.startOf(LOOSE_WORD)
