import { check, required, shape, type Table, TEXT, TEXTS } from '../options/index.ts'
import type { Rule } from './match.ts'
import {
  either,
  escapeRegExp,
  GAP,
  type Holes,
  hole,
  literal,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  sequence,
  spaced,
  zeroOrMore,
} from './pattern.ts'

/**
 * Markers are spelled exactly as the chat template writes them, and read leniently: whitespace between their parts is
 * optional. A spelling may have holes: `{name}`, `{key}`, `{type}`, `{index}`, `{id}`, and `{any}` for text to ignore.
 */
export interface Pair {
  open: string
  close: string
  /** Other right spellings. */
  also?: Spellings
  /** Slips that models make. They are read, with a diagnostic, and never written. */
  bent?: Spellings
}

export interface Spellings {
  open?: readonly string[]
  close?: readonly string[]
}

const SPELLINGS = shape<Spellings>({ open: TEXTS, close: TEXTS })
export const PAIR: Table<Pair> = { open: required(TEXT), close: required(TEXT), also: SPELLINGS, bent: SPELLINGS }
export const WITH_KEY = check<string>(
  'a string that holds {key}',
  (value) => typeof value === 'string' && value.includes('{key}'),
)

const HOLE = /\{(name|key|type|index|id|any)\}/g
const ATTRIBUTE = / (\w+)="\{(\w+)\}"/g
/** Cuts a spelling where a model may add or omit whitespace: at attributes, holes, `=`, spaces and whole tokens. */
const PART = /((?: \w+="\{\w+\}")+|\{(?:name|key|type|index|id|any)\}|\s+|=(?=\{)|<[^<>\s{}[\]]+>|\[[A-Z_/]+\])/

const NOT_IN_NAME = ' \\t\\r\\n<>"\'`(){}[\\],;='

/** A bare name. */
export const NAME: Pattern = oneOrMore(new RegExp(`[^${NOT_IN_NAME}]`))

/** What may fill a hole. It never holds the punctuation that follows the hole, which would leave its end in doubt. */
function filling(part: string, next: string): Pattern | undefined {
  const excluding = (others: string): RegExp =>
    new RegExp(`[^${others}${/^[\w.:-]/.test(next) ? '' : escapeRegExp(next.charAt(0))}]`)
  const name = /^\{(name|id|type)\}$/.exec(part)?.[1] as keyof Holes | undefined
  if (name) return hole(name, oneOrMore(excluding(NOT_IN_NAME)))
  if (part === '{index}') return hole('index', oneOrMore(/[0-9]/))
  if (part === '{key}') return hole('key', sequence(oneOf(excluding(' \\t\\r\\n<>')), zeroOrMore(excluding('\\n<>'))))
  return part === '{any}' ? zeroOrMore(/[^\n<>]/) : undefined
}

/** A spelling's markers, words and holes, without the whitespace between them. */
export function partsOf(spelling: string): string[] {
  return spelling.split(PART).filter((part) => part.trim() !== '')
}

/** Reads a spelling leniently: `gap` may stand between its parts, and attributes may come in any order. */
export function spelled(spelling: string, gap: Pattern = GAP): Pattern {
  const parts = partsOf(spelling).map((part, index, all) => {
    // With nothing before it, a key that could hold spaces would hold back whole lines of prose.
    if (index === 0 && part === '{key}') return hole('key', NAME)
    return part.startsWith(' ') ? attributes(part) : (filling(part, all[index + 1] ?? '') ?? literal(part))
  })
  return spaced(parts, gap)
}

/** The first attribute is required. Each of the others may come before it, after it or not at all. */
function attributes(run: string): Pattern {
  const [first, ...others] = [...run.matchAll(ATTRIBUTE)].map(([, label, name]) => {
    const value = (characters: RegExp): Pattern => hole(name as keyof Holes, zeroOrMore(characters))
    const quoted = (quote: string): Pattern =>
      sequence(literal(quote), value(new RegExp(`[^${quote}\\n]`)), literal(quote))
    return sequence(literal(`${label}=`), either(quoted('"'), quoted("'"), hole(name as keyof Holes, NAME)))
  })
  const before = others.map((other) => optional(sequence(other, GAP)))
  return sequence(...before, first as Pattern, ...others.map((other) => optional(sequence(GAP, other))))
}

export function anyOf(spellings: readonly string[]): Pattern {
  return either(...spellings.map((spelling) => spelled(spelling)))
}

/** The right ways to write one side of a pair, the template's own first. */
export function rightSpellings(pair: Pair, side: 'open' | 'close'): string[] {
  return [pair[side], ...(pair.also?.[side] ?? [])]
}

/** Every way to write one side of a pair, slips included. */
export function allSpellings(pair: Pair | undefined, side: 'open' | 'close'): string[] {
  return pair ? [...rightSpellings(pair, side), ...(pair.bent?.[side] ?? [])] : []
}

/** A rule for each way to write one side of a pair. */
export function rulesFor<Exit>(
  pair: Pair,
  side: 'open' | 'close',
  rule: (spelling: string, bent: boolean) => Rule<Exit>,
): Rule<Exit>[] {
  return allSpellings(pair, side).map((spelling) => rule(spelling, pair.bent?.[side]?.includes(spelling) === true))
}

/** Writes a spelling with its holes filled. A hole with no value is left empty. */
export function fill(spelling: string, holes: Holes): string {
  return spelling.replace(HOLE, (_, name: keyof Holes) => holes[name] ?? '')
}

/** The text between a spelling's holes. */
export function literalsOf(spelling: string): string[] {
  return spelling.split(HOLE).filter((_, index) => index % 2 === 0)
}

/** Whether a spelling is distinctive enough to stand out from prose and JSON, unlike `[` or a code fence. */
export function isMarkup(spelling: string): boolean {
  const start = (literalsOf(spelling)[0] as string).trim()
  return /[^ -~]/.test(start) || (start.length > 2 && /[^\s`[\](){},;]/.test(start))
}

/** Applies a format's `escapes` to an attribute. */
export function escapeAttribute(text: string, escapes: Readonly<Record<string, string>> = {}): string {
  return Object.entries(escapes).reduce((escaped, [plain, entity]) => escaped.replaceAll(plain, entity), text)
}

export function unescapeAttribute(text: string, escapes: Readonly<Record<string, string>> | undefined): string {
  if (escapes === undefined || /^[\w.-]*$/.test(text)) return text
  return Object.entries(escapes).reduceRight((decoded, [plain, entity]) => decoded.replaceAll(entity, plain), text)
}
