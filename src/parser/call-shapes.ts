// What a call looks like in any family's syntax, as far as its name and the first sign of its arguments.
// The hole `key` is the key that follows a name in JSON, and `type` is a name that is a whole tag or key.

import { OTHER_NAME_KEYS, USUAL_KEYS } from '../bodies/json-exits.ts'
import { WRAPPER_KEYS } from '../bodies/schema.ts'
import { findOrEnd, lengthOf, sliceOf } from '../common/index.ts'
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
const NAMED = spaced([label(anyWord([USUAL_KEYS.name, ...OTHER_NAME_KEYS, 'action'])), quoted(NAME)])
const ID = spaced([label(anyWord(['id', 'type', 'tool_call_id'])), quoted(WORD), literal(',')])
const IN_TAG = zeroOrMore(/[^\s<>="'/]/)
const CALL_WORD = anyWord(['function', 'invoke', 'tool', 'call', 'TOOL', 'name'])
const TAG_WORD = sequence(IN_TAG, CALL_WORD, IN_TAG)
const BAR = oneOf(/[|｜]/)

/** What is left of the words before a name. */
const BENT_OPENER = sequence(zeroOrMore(/[{"]/), CALL_WORD, oneOf(/[= ]/))
/** As in `Action Input:`. Any second word would have every line of prose read further. */
const CAPTION = sequence(
  oneOrMore(/[^\s:`[\]{<]/),
  optional(anyWord([' call', ' Call', ' tool', ' Input'])),
  literal(':'),
)

const FLAT_OBJECT = sequence(literal('{'), zeroOrMore(/[^{}]/), literal('}'))

const JSON_SHAPES = [
  spaced([zeroOrMore(sequence(ID, GAP)), NAMED, literal(','), optional(ID), label(hole('key', WORD))]),
  spaced([label(anyWord(WRAPPER_KEYS)), FLAT_OBJECT, literal(','), NAMED]),
  spaced([label(hole('type', WORD)), FLAT_OBJECT, literal('}')]),
].map((shape) => spaced([literal('{'), shape]))

const TAG_SHAPES = [
  sequence(
    TAG_WORD,
    either(oneOf(/[= ]/), sequence(literal(' '), WORD, literal('='))),
    optional(QUOTE_MARK),
    NAME,
    optional(sequence(either(QUOTE_MARK, literal('(')), zeroOrMore(/[^<>\n/]/))),
    either(literal('/>'), literal('{'), spaced([oneOf(/[>\n]/), oneOf(/[<{\]]/)])),
  ),
  spaced([sequence(TAG_WORD, literal('>')), optional(BENT_OPENER), NAME, oneOf(/[<>{(`]/)]),
  spaced([sequence(TAG_WORD, literal('>')), sequence(NAME, literal(' '), WORD, literal('='))]),
  sequence(
    optional(literal(' ')),
    BAR,
    zeroOrMore(/[^<\n]/),
    anyWord([' name="', ' tool="', ' to=']),
    NAME,
    oneOf(/["< ]/),
  ),
].map((shape) => sequence(literal('<'), shape))

const MARKER = either(
  sequence(literal('<'), oneOrMore(/[^\s<>]/), literal('>')),
  sequence(literal('['), WORD, literal(']')),
)
const BEFORE_JSON = optional(either(MARKER, sequence(literal('\n'), CAPTION), anyWord(['json', '```json', '```', ']'])))
const AS_TAG = sequence(
  literal('\n<'),
  hole('type', WORD),
  either(spaced([literal('>'), oneOf(/[<{]/)]), sequence(literal(' '), WORD, literal('="'))),
)
const ADDRESSED = sequence(literal('\n'), optional(literal(' ')), literal('to='), NAME, literal('<'))
const LOOSE_SHAPE = sequence(
  oneOf(/[\n`[\]]/),
  zeroOrMore(/[ \t]/),
  optional(either(sequence(CAPTION, literal(' ')), anyWord(['to=', 'print(']))),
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

/** How the JSON and tag shapes begin, or as much of that as the text has left. */
const SURE_START = new RegExp(
  either(
    sequence(literal('{'), GAP, either(QUOTE_MARK, END)),
    sequence(
      literal('<'),
      either(sequence(optional(literal(' ')), either(BAR, END)), sequence(IN_TAG, either(CALL_WORD, END))),
    ),
  ).source,
)
const ANY_START = /[{<\n`[\]]/
/** A RegExp searches this much at once, and `indexOf`, which is far faster, passes over text that has no sign. */
const WINDOW = 512

/** Whether a whole text is worth a search. Every shape has one of these characters. */
export function mayHoldShape(text: string): boolean {
  return lengthOf(text) > WINDOW || /[({<]/.test(text)
}

/** Finds the places at which to try the shapes: any in the text's `head`, and past it only those of JSON and tags. */
export class ShapeStarts {
  private brace = -1
  private tag = -1

  constructor(
    private readonly text: string,
    private readonly head: number,
  ) {}

  /** The first from `from` on, or the text's length. */
  next(from: number): number {
    const { text, head } = this
    const inHead = from < head ? sliceOf(text, from, head).search(ANY_START) : -1
    if (inHead >= 0) return from + inHead
    for (let at = Math.max(from, head); at < lengthOf(text); at += WINDOW) {
      if (this.brace < at) this.brace = findOrEnd(text, '{', at)
      if (this.tag < at) this.tag = findOrEnd(text, '<', at)
      at = Math.min(this.brace, this.tag)
      const inWindow = sliceOf(text, at, at + WINDOW).search(SURE_START)
      if (inWindow >= 0) return at + inWindow
    }
    return lengthOf(text)
  }
}
