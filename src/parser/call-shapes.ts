// What a call looks like in any family's syntax, as far as its name and the first sign of its arguments.
// The hole `key` is the key that follows a name in JSON, and `type` is a name that is a whole tag or key.

import { OTHER_NAME_KEYS, USUAL_KEYS } from '../bodies/json-exits.ts'
import { WRAPPER_KEYS } from '../bodies/schema.ts'
import {
  decisive,
  END,
  either,
  GAP,
  hole,
  literal,
  Markers,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  QUOTE_MARK,
  quoted,
  type Rule,
  sequence,
  spaced,
  zeroOrMore,
} from '../scan/index.ts'

const anyWord = (words: readonly string[]): Pattern => either(...words.map(literal))
const label = (key: Pattern): Pattern => spaced([quoted(key), literal(':')])

const WORD = oneOrMore(/[\w.-]/)
const NAME = hole('name', oneOrMore(/[\w.:-]/))
const NAMED = spaced([label(anyWord([USUAL_KEYS.name, ...OTHER_NAME_KEYS])), quoted(NAME)])
const ID = spaced([label(anyWord(['id', 'type', 'tool_call_id'])), quoted(WORD), literal(',')])
const IN_TAG = zeroOrMore(/[^\s<>="'/]/)
const TAG_WORD = sequence(IN_TAG, anyWord(['function', 'invoke', 'tool', 'call', 'TOOL', 'name']), IN_TAG)

const FLAT_OBJECT = sequence(literal('{'), zeroOrMore(/[^{}]/), literal('}'))

const JSON_SHAPES = [
  spaced([zeroOrMore(sequence(ID, GAP)), NAMED, literal(','), optional(ID), label(hole('key', WORD))]),
  spaced([label(anyWord(WRAPPER_KEYS)), FLAT_OBJECT, literal(','), NAMED]),
  spaced([label(hole('type', WORD)), FLAT_OBJECT, literal('}')]),
].map((shape) => spaced([literal('{'), shape]))

const TAG_SHAPES = [
  sequence(
    TAG_WORD,
    either(literal('='), sequence(literal(' '), WORD, literal('='))),
    optional(QUOTE_MARK),
    NAME,
    optional(sequence(QUOTE_MARK, zeroOrMore(/[^<>\n/]/))),
    either(literal('/>'), spaced([oneOf(/[>\n]/), oneOf(/[<{\]]/)])),
  ),
  spaced([sequence(TAG_WORD, literal('>')), NAME, oneOf(/[<{(`]/)]),
  spaced([sequence(TAG_WORD, literal('>')), sequence(NAME, literal(' '), WORD, literal('='))]),
  sequence(oneOf(/[|｜]/), zeroOrMore(/[^<\n]/), anyWord([' name="', ' tool="', ' to=']), NAME, oneOf(/["< ]/)),
].map((shape) => sequence(literal('<'), shape))

const MARKER = either(
  sequence(literal('<'), oneOrMore(/[^\s<>]/), literal('>')),
  sequence(literal('['), WORD, literal(']')),
)
const BEFORE_JSON = optional(either(MARKER, anyWord(['json', '```json', '```', 'Action Input:'])))
const AS_TAG = spaced([sequence(literal('\n<'), hole('type', WORD), literal('>')), oneOf(/[<{]/)])
const ADDRESSED = sequence(literal('\n'), optional(literal(' ')), literal('to='), NAME, literal('<'))
const LOOSE_SHAPE = sequence(
  oneOf(/[\n`[\]]/),
  zeroOrMore(/[ \t]/),
  optional(anyWord(['Action: ', 'to='])),
  NAME,
  either(
    spaced([literal('('), either(spaced([WORD, literal('=')]), oneOf(/[*{]/))]),
    spaced([sequence(literal('('), zeroOrMore(/[^()\n]/), literal(')')), either(literal(']'), END)]),
    sequence(GAP, BEFORE_JSON, GAP, literal('{'), GAP, either(oneOf(/["'}]/), sequence(WORD, literal(':')))),
  ),
)

let known: Markers<null> | undefined

export function callShapes(): Markers<null> {
  known ??= new Markers(
    [...JSON_SHAPES, ...TAG_SHAPES, AS_TAG, ADDRESSED, LOOSE_SHAPE].map((shape): Rule<null> => [decisive(shape), null]),
  )
  return known
}
