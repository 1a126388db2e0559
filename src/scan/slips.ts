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
  sequence,
  zeroOrMore,
} from './pattern.ts'
import { NAME, type Pair, spelled } from './spelling.ts'

/** A tag whose first attribute is a name or a key, with or without a label. */
const SIMPLE_TAG = /<([^<>={}"\n]+?)(?:=\{(name|key)\}| \w+="\{(name|key)\}")((?: \w+="\{\w+\}")*)>/
const QUOTE = optional(oneOf(/["']/))
const KEY = oneOrMore(/[\w.$-]/)

/** A closing tag of any name. */
export const ANY_CLOSER: Pattern = sequence(literal('</'), oneOrMore(/[^\s<>]/), literal('>'))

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

/**
 * Misspellings of an opener: look-alike characters, other quotes or labels, or something else in place of its `>`.
 * `then` is what may follow the opener as part of it.
 */
export function nearMisses(spelling: string, then: Pattern): Pattern[] {
  const misses = lookAlikes(spelling).map((other) => sequence(spelled(other), then))
  const unclosed = /^(.*\}" .*\}")>\s*$/s.exec(spelling)?.[1]
  if (unclosed) misses.push(sequence(spelled(unclosed), ahead(oneOf(/[^ />]/))))
  const [, toKey, keyCloser, toValue] = /^(.*\{key\})(<\/[^<>]+>)(.+)$/s.exec(spelling) ?? []
  if (toKey)
    misses.push(
      sequence(
        spelled(toKey),
        zeroOrMore(sequence(GAP, literal(keyCloser as string))),
        GAP,
        spelled(toValue as string),
        then,
      ),
    )
  const tag = SIMPLE_TAG.exec(spelling)
  if (tag === null) return misses
  const [whole, word, bare, quoted, attributes = ''] = tag
  const label = either(oneOf(/[=:]/), sequence(literal(' '), oneOrMore(/[a-z]/), literal('=')))
  const others = attributes ? sequence(literal(' '), spelled(attributes)) : sequence()
  const labelled = (filling: Pattern): Pattern => sequence(literal(`<${word}`), label, QUOTE, filling, QUOTE, others)
  const before = spelling.slice(0, tag.index)
  const after = spelling.slice(tag.index + whole.length)
  const start = before.trim() === '' ? sequence() : sequence(spelled(before), GAP)
  const rest = after.trim() === '' ? then : sequence(GAP, spelled(after), then)
  if ((bare ?? quoted) === 'key') {
    const key = hole('key', KEY)
    const ends = [
      sequence(oneOf(/[>=]/), rest),
      literal('\n'),
      literal(': '),
      literal(':'),
      ahead(oneOf(/[^\w.$'">=:/ \n-]/)),
    ]
    const unknown = sequence(literal(' '), KEY, literal('="'), zeroOrMore(/[^"\n<>]/), literal('"'))
    const forms = [
      sequence(labelled(key), either(...ends)),
      sequence(labelled(key), zeroOrMore(unknown), literal('>'), rest),
      sequence(literal(`<${word} `), key, literal('>'), rest),
      sequence(literal(`<${word}=`), key, literal(' ')),
      sequence(literal(`<${word}`), label, literal('"'), key, literal('"'), ahead(oneOf(/\w/))),
    ]
    return [...misses, ...forms.map((form) => sequence(start, form))]
  }
  const name = hole('name', NAME)
  const asText = sequence(literal(`<${word}>`), GAP, name, GAP, literal(`</${word}>`))
  return [...misses, sequence(start, either(sequence(labelled(name), oneOf(/[>\n]/)), asText), rest)]
}

/** An opener whose tag closes itself, as XML's do when they hold nothing. */
export function selfClosing(spelling: string): Pattern {
  const start = /^(.*\}"?)>\s*$/s.exec(spelling)?.[1]
  return start?.includes('<') ? sequence(spelled(start), GAP, literal('/>')) : either()
}
