// The ways in which models misspell any marker, worked out from its right spelling.

import {
  ahead,
  either,
  GAP,
  hole,
  literal,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  QUOTE_MARK,
  sequence,
  zeroOrMore,
} from './pattern.ts'
import { NAME, type Pair, spelled } from './spelling.ts'

/** A tag whose first attribute is a name or a key, with or without a label. */
const SIMPLE_TAG = /<([^<>={}"\n]+?)(?:=\{(name|key)\}| \w+="\{(name|key)\}")((?: \w+="\{\w+\}")*)>/
const QUOTE = optional(QUOTE_MARK)
const LABEL = either(oneOf(/[=:]/), sequence(literal(' '), oneOrMore(/[a-z]/), either(literal('='), literal(' = '))))
const KEY = oneOrMore(/[\w.$-]/)
const ATTRIBUTES = zeroOrMore(sequence(literal(' '), KEY, literal('="'), zeroOrMore(/[^"\n<>]/), literal('"')))

/** A closing tag of any name. */
export const ANY_CLOSER: Pattern = sequence(literal('</'), oneOrMore(/[^\s<>]/), literal('>'))

/** A closing tag that may be named after a key, which `id` then holds. */
export const KEY_CLOSER: Pattern = sequence(literal('</'), hole('id', KEY), literal('>'))

/** An element that is named after a key. */
export const KEY_OPENER: Pattern = sequence(literal('<'), hole('key', KEY), literal('>'))

/** The spelling with its unusual bars and low lines replaced by characters that look like them. */
export function lookAlikes(spelling: string): string[] {
  if (!/[｜▁]/.test(spelling)) return []
  const all = ['|', '‖', '｜'].flatMap((bar) =>
    ['▁', '_'].map((line) => spelling.replaceAll('｜', bar).replaceAll('▁', line)),
  )
  return [...new Set(all)].filter((other) => other !== spelling)
}

/** What models write for a closer that they get only partly right. */
export function mangledClosers({ close, bent }: Pair): string[] {
  const word = /^<\/([^<>]{6,})>$/.exec(close.trim())?.[1]
  const partial = word ? [`</${word}`, `</${word.slice(0, word.length / 2)}{any}>`] : []
  const withoutPrefix = word && /[｜:]/.test(word) ? [`</${word.replace(/^.*[｜:] ?/, '')}>`] : []
  return [...(bent?.close ?? []), ...lookAlikes(close), ...partial, ...withoutPrefix]
}

/** Misspellings of an opener. `then` is what may follow the opener as part of it. */
export function nearMisses(spelling: string, then: Pattern): Pattern[] {
  const alike = lookAlikes(spelling).map((other) => sequence(spelled(other), then))
  return [...alike, ...withoutEnd(spelling), ...withOtherKeyClosers(spelling, then), ...withOtherTag(spelling, then)]
}

/** A tag of several attributes that lacks its `>`. */
function withoutEnd(spelling: string): Pattern[] {
  const start = /^(.*\}" .*\}")>\s*$/s.exec(spelling)?.[1]
  return start ? [sequence(spelled(start), ahead(oneOf(/[^ />]/)))] : []
}

/** A key that is an element of its own, with no closer, another one or several. */
function withOtherKeyClosers(spelling: string, then: Pattern): Pattern[] {
  const [, toKey, toValue = ''] = /^(.*\{key\})<\/[^<>]+>(.+)$/s.exec(spelling) ?? []
  return toKey ? [sequence(spelled(toKey), zeroOrMore(sequence(GAP, ANY_CLOSER)), GAP, spelled(toValue), then)] : []
}

/** A tag with other quotes or another label, or with something else in place of its `>`. */
function withOtherTag(spelling: string, then: Pattern): Pattern[] {
  const match = SIMPLE_TAG.exec(spelling)
  if (match === null) return []
  const [whole, word = '', bare, quoted, attributes] = match
  const before = spelling.slice(0, match.index)
  const after = spelling.slice(match.index + whole.length)
  const start = before.trim() === '' ? sequence() : sequence(spelled(before), GAP)
  const rest = after.trim() === '' ? then : sequence(GAP, spelled(after), then)
  const others = attributes ? sequence(literal(' '), spelled(attributes)) : sequence()
  const isKey = (bare ?? quoted) === 'key'
  const filling = isKey ? hole('key', KEY) : hole('name', NAME)
  const tag = sequence(literal(`<${word}`), LABEL, QUOTE, filling, QUOTE, others)
  return (isKey ? keyTags : nameTags)({ word, filling, tag, rest }).map((form) => sequence(start, form))
}

/** `tag` reads up to where the `>` is due, and `rest` from just after it. */
interface TagParts {
  word: string
  filling: Pattern
  tag: Pattern
  rest: Pattern
}

function nameTags({ word, filling, tag, rest }: TagParts): Pattern[] {
  const asText = sequence(literal(`<${word}>`), GAP, filling, GAP, literal(`</${word}>`))
  const ended = sequence(tag, optional(literal('()')), ATTRIBUTES, oneOf(/[>\n]/))
  return [
    sequence(either(ended, asText, sequence(literal(`<${word} `), filling, literal('>'))), rest),
    sequence(tag, ahead(literal('{"'))),
  ]
}

function keyTags({ word, filling, tag, rest }: TagParts): Pattern[] {
  const value = ahead(oneOf(/[^\w.$'">=:/ \n-]/))
  return [
    sequence(tag, either(sequence(oneOf(/[>=]/), rest), literal('\n'), literal(': '), literal(':'), value)),
    sequence(tag, ATTRIBUTES, literal('>'), rest),
    sequence(literal(`<${word}`), oneOf(/[ >]/), filling, literal('>'), rest),
    sequence(literal(`<${word}=`), filling, literal(' ')),
    sequence(literal(`<${word}`), LABEL, literal('"'), filling, literal('"'), ahead(oneOf(/\w/))),
  ]
}

/** An opener whose tag closes itself, as XML's do when they hold nothing. */
export function selfClosing(spelling: string): Pattern {
  const start = /^(.*\}"?)>\s*$/s.exec(spelling)?.[1]
  return start?.includes('<') ? sequence(spelled(start), GAP, literal('/>')) : either()
}
