import type { RecordOptions } from '../bodies/index.ts'
import { type Notation, notate, SPACED_JSON } from '../bodies/text.ts'
import { type Branch, isFreeString } from '../schema/branches.ts'
import { anyText, either, jsonSchema, type Part, preceded, regex, sequence, type TagFormat, tag } from './nodes.ts'
import { type Key, orNothing, scalar, type Values } from './values.ts'

/** A language whose arrays and objects are bracketed as in JSON. */
interface Language {
  comma: Part
  /** May stand inside an object's braces. */
  padding?: Part
  /** Constants may be spelled as in Python. */
  isPython: boolean
  /** A member's key, with the colon after it. */
  key(key: Key): Part
  string(branch: Branch, values: Values): Part
  notation: Notation
  anyValue: TagFormat
  /** May stand round an argument that is a number or a constant. */
  quote?: string | undefined
}

/** The grammar of any value, given the rules `key`, `string` and `word`. Only EBNF can recurse. */
function anyValue(rules: string): TagFormat {
  const grammar = `root ::= string | word | number | "[" (root (comma root)*)? "]" | "{" (member (comma member)*)? "}"
member ::= key ":" " "? root
comma ::= "," " "?
number ::= "-"? ("0" | [1-9] [0-9]*) ("." [0-9]+)? ([eE] [+-]? [0-9]+)?
${rules}`
  return { type: 'grammar', grammar }
}

const COLON = regex(': ?')
const SINGLE_QUOTED = String.raw`([^'\\]|\\[\\'"nrt])`

export const PYTHON: Language = {
  comma: regex(', ?'),
  isPython: true,
  key: (key) => sequence(either([sequence('"', key, '"'), sequence("'", key, "'")]), COLON),
  string(branch, values) {
    const texts = [values.text(branch, '"'), values.text(branch, "'")].filter((text) => text !== undefined)
    return either(texts.length > 0 ? texts : [scalar(branch), ...singleQuoted(branch)])
  },
  notation: SPACED_JSON,
  anyValue: anyValue(String.raw`key ::= string
word ::= "true" | "false" | "null" | "True" | "False" | "None"
string ::= "\"" ([^"\\] | escape)* "\"" | "'" ([^'\\] | escape)* "'"
escape ::= "\\" [\\'"nrt]`),
}

const SPACE = regex('[ \\n]{0,16}')

/** JSON, for the arguments that xgrammar cannot write from their schema. */
export const JSON_LITERALS: Language = {
  ...PYTHON,
  comma: sequence(',', SPACE),
  padding: SPACE,
  isPython: false,
  key: (key) => sequence('"', key, '"', COLON),
  string: (branch, values) => values.text(branch, '"') ?? scalar(branch),
  anyValue: jsonSchema(true),
}

function singleQuoted(branch: Branch): Part[] {
  if (branch.enum) return (branch.enum as string[]).filter((text) => !/['\\]/.test(text)).map((text) => `'${text}'`)
  if (isFreeString(branch)) return [regex(`'${SINGLE_QUOTED}*'`)]
  if (branch.pattern === undefined)
    return [regex(`'${SINGLE_QUOTED}{${branch.minLength ?? 0},${branch.maxLength ?? ''}}'`)]
  // A pattern that admits a quote could end its string early.
  return /\[\^|\\[SWD\\]|'|(?<!\\)\./.test(branch.pattern as string)
    ? []
    : [sequence("'", regex(branch.pattern as string), "'")]
}

/** Bare keys, and strings that stand raw between two markers. */
export function quotedBy({ quote, quotesAll }: RecordOptions, ends: readonly string[]): Language {
  const marker = JSON.stringify(quote)
  const excludes = [quote, ...ends]
  const anyString = tag(quote, anyText(excludes), quote)
  const spell = (value: unknown): string => (typeof value === 'string' ? quote + value + quote : JSON.stringify(value))
  return {
    comma: ',',
    isPython: false,
    quote: quotesAll ? quote : undefined,
    key: (key) => (typeof key === 'string' ? `${key}:` : sequence(key, ':')),
    string: (branch, values) => (isFreeString(branch) ? anyString : tag(quote, values.raw(branch, excludes), quote)),
    notation: { comma: ',', colon: ':', key: String, scalar: spell },
    anyValue: anyValue(`key ::= [A-Za-z0-9_$@-] [A-Za-z0-9_$@./-]*
word ::= "true" | "false" | "null"
string ::= ${marker} text ${marker}
text ::= TagDispatch(loop_after_dispatch=false, excludes=(${excludes.map((text) => JSON.stringify(text)).join(', ')}))`),
  }
}

/** Any value that the schema allows. */
function literal(schema: unknown, language: Language, values: Values, depth: number): Part {
  const mayBeString = ({ type }: Branch): boolean => type === undefined || type === 'string'
  const quote = depth === 1 && language.quote && !values.branches(schema)?.some(mayBeString) && language.quote
  return values.each(schema, depth, (branch) => {
    const bare = literalOf(branch, language, values, depth)
    // A string inside an array or object could hold the quote.
    const isScalar = !mayBeString(branch) && branch.type !== 'array' && branch.type !== 'object'
    return quote && isScalar ? either([bare, tag(quote, literalOf(branch, PYTHON, values, depth), quote)]) : bare
  })
}

export function literalOf(branch: Branch, language: Language, values: Values, depth: number): Part {
  const { type } = branch
  if (type === undefined) return language.anyValue
  if (type === 'string') return language.string(branch, values)
  if (type !== 'array' && type !== 'object') return values.json(branch, language.isPython || type === 'null')
  if (branch.enum) return either(branch.enum.map((value) => notate(value, language.notation)))
  const inner = (schema: unknown): Part => literal(schema, language, values, depth + 1)
  if (type === 'array') return sequence('[', orNothing(values.items(branch, language.comma, inner)), ']')
  const member = (key: Key, schema: unknown): Part => preceded(language.key(key), inner(schema))
  const { comma, padding = '' } = language
  return sequence('{', padding, orNothing(values.members(branch, comma, member)), padding, '}')
}

/** Python's keyword arguments, between their brackets: `city='Paris', days=2` */
export function keywordArguments(values: Values): Part {
  const argument = (key: Key, schema: unknown): Part => sequence(key, '=', literal(schema, PYTHON, values, 1))
  return values.arguments((object) => orNothing(values.members(object, PYTHON.comma, argument)))
}
