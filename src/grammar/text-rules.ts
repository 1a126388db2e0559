/** Reads a custom tool's grammar, in Lark or as a regular expression, into rules that say nothing of how text is quoted. */
import { type AST, RegExpParser } from '@eslint-community/regexpp'
import type { TextGrammar } from '../common/custom-tools.ts'

/** Code points, from the first to the last. */
export type Range = readonly [number, number]

export type Expression =
  | { ranges: readonly Range[] }
  | { all: Expression[] }
  | { any: Expression[] }
  | { each: Expression; min: number; max: number }
  | { rule: string }

/** By name. The text is `start`. */
export type Rules = Map<string, Expression>

export const LAST_CODE = 0x10ffff
/** These bound the work, ours and the engine's. */
const MAX_LENGTH = 32 * 1024
const MAX_COUNT = 10_000

/** Throws an error that says what could not be read. */
export function readRules({ syntax, definition }: TextGrammar): Rules {
  if (definition.length > MAX_LENGTH) throw new Error(`it is longer than ${MAX_LENGTH} characters`)
  if (syntax === 'regex') return new Map([['start', fromRegex(definition)]])
  if (syntax === 'lark') return new LarkReader(definition).rules()
  throw new Error('its syntax is neither lark nor regex')
}

export function complement(ranges: readonly Range[]): Range[] {
  const gaps: Range[] = []
  let next = 0
  for (const [first, last] of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (first > next) gaps.push([next, first - 1])
    next = Math.max(next, last + 1)
  }
  return next > LAST_CODE ? gaps : [...gaps, [next, LAST_CODE]]
}

const codeOf = (character: string) => character.codePointAt(0) as number
const spans = (...pairs: string[]): Range[] => pairs.map((pair) => [codeOf(pair), codeOf(pair.slice(-1))])

const CLASSES = { digit: spans('09'), space: spans('\t\r', ' '), word: spans('09', 'AZ', '_', 'az') }
const BEYOND_ASCII: Range = [0x80, LAST_CODE]

function repeated(each: Expression, min: number, max: number): Expression {
  if (min > max || (Number.isFinite(max) ? max : min) > MAX_COUNT) throw new Error('a count is out of range')
  return { each, min, max }
}

function inBothCases(ranges: readonly Range[]): Range[] {
  const shifted = (first: number, by: number) =>
    ranges.map(([low, high]): Range => [Math.max(low, first) + by, Math.min(high, first + 25) + by])
  return [
    ...ranges,
    ...[...shifted(codeOf('A'), 32), ...shifted(codeOf('a'), -32)].filter(([low, high]) => low <= high),
  ]
}

/** OpenAI takes Rust's dialect, in which flags may open a pattern and a word has the letters of every script. */
function fromRegex(given: string, flags = ''): Expression {
  const [opening = '', leading = ''] = /^\(\?([is]+)\)/.exec(given) ?? []
  const source = given.slice(opening.length).replaceAll('(?P<', '(?<')
  if (/[^isum]/.test(flags) || /\[:\w+:\]|&&/.test(source)) throw new Error('a pattern is of another dialect')

  function rangesOf(node: AST.Node, on: string): readonly Range[] {
    if (node.type === 'Character' && !/^\\[A-Za-z]$/.test(node.raw.replace(/[fnrtv]/, '')))
      return [[node.value, node.value]]
    if (node.type === 'CharacterClassRange') return [[node.min.value, node.max.value]]
    if (node.type === 'CharacterClass') {
      const listed = node.elements.flatMap((element) => rangesOf(element, on))
      return node.negate ? complement(on.includes('i') ? inBothCases(listed) : listed) : listed
    }
    if (node.type !== 'CharacterSet' || node.kind === 'property') throw new Error(`it has ${node.raw.slice(0, 20)}`)
    if (node.kind === 'any') return complement(on.includes('s') ? [] : spans('\n'))
    if (node.negate) return complement(CLASSES[node.kind])
    return node.kind === 'word' ? [...CLASSES.word, BEYOND_ASCII] : CLASSES[node.kind]
  }

  function read(node: AST.Node, on: string): Expression {
    if (node.type === 'Pattern' || node.type === 'Group' || node.type === 'CapturingGroup') {
      const { add, remove } = (node.type === 'Group' && node.modifiers) || {}
      const within = [...on, ...(add?.raw ?? '')].filter((flag) => !remove?.raw.includes(flag)).join('')
      return { any: node.alternatives.map(({ elements }) => ({ all: elements.map((each) => read(each, within)) })) }
    }
    if (node.type === 'Quantifier') return repeated(read(node.element, on), node.min, node.max)
    if (node.type === 'Assertion' && (node.kind === 'start' || node.kind === 'end')) return { all: [] }
    return { ranges: on.includes('i') ? inBothCases(rangesOf(node, on)) : rangesOf(node, on) }
  }

  const unicode = /[\ud800-\udfff]|\\u\{/.test(source)
  return read(new RegExpParser().parsePattern(source, 0, source.length, { unicode }), flags + leading)
}

const INTEGER = '[0-9]+'
const DECIMAL = String.raw`([0-9]+\.[0-9]*|\.[0-9]+)`
const FLOAT = `(${INTEGER}[eE][+-]?${INTEGER}|${DECIMAL}([eE][+-]?${INTEGER})?)`
/** What `%import common.NAME` gives. */
const COMMON = new Map(
  Object.entries({
    DIGIT: '[0-9]',
    HEXDIGIT: '[0-9a-fA-F]',
    INT: INTEGER,
    SIGNED_INT: `[+-]?${INTEGER}`,
    DECIMAL,
    FLOAT,
    SIGNED_FLOAT: `[+-]?${FLOAT}`,
    NUMBER: `${FLOAT}|${INTEGER}`,
    SIGNED_NUMBER: `[+-]?(${FLOAT}|${INTEGER})`,
    ESCAPED_STRING: String.raw`"([^"\\\n]|\\.)*"`,
    LCASE_LETTER: '[a-z]',
    UCASE_LETTER: '[A-Z]',
    LETTER: '[A-Za-z]',
    WORD: '[A-Za-z]+',
    CNAME: '[A-Za-z_][A-Za-z_0-9]*',
    WS_INLINE: String.raw`[ \t]+`,
    WS: String.raw`[ \t\f\r\n]+`,
    CR: String.raw`\r`,
    LF: String.raw`\n`,
    NEWLINE: String.raw`(\r?\n)+`,
  }),
)

/** A comment, a string, a pattern, a name or number, a sign of two characters, or any other. */
const TOKEN = /(?:\/\/|#).*|"(?:\\.|[^"\\\n])*"i?|\/(?:\\.|[^/\\\n])+\/[a-z]*|%?\w+(?:-\w+)*|->|\.\.|\n|\S/g
const NAME = /^_*[A-Za-z]/
const TERMINAL = /^_*[A-Z]/
const ENDS_ALTERNATIVE = ['\n', '|', ')', ']', '->']
const COUNTS: Record<string, Range | undefined> = { '?': [0, 1], '*': [0, Infinity], '+': [1, Infinity] }
/** No name in a grammar has a percent sign. */
const IGNORED = '%ignored'

class LarkReader {
  /** Last first. */
  readonly #tokens: string[] = []
  readonly #rules: Rules = new Map()
  readonly #ignored: Expression[] = []
  readonly #used = new Set(['start'])
  readonly #ignoresSome: boolean

  constructor(definition: string) {
    for (const [token] of `${definition}\n`.matchAll(TOKEN)) {
      // A line that begins with a bar goes on with the rule above it.
      while (token === '|' && this.#tokens.at(-1) === '\n') this.#tokens.pop()
      if (!/^(\/\/|#)/.test(token)) this.#tokens.push(token)
    }
    this.#ignoresSome = this.#tokens.reverse().includes('%ignore')
  }

  rules(): Rules {
    while (this.#tokens.length > 0) {
      if (this.#take('%import')) this.#import()
      else if (this.#take('%ignore')) this.#ignored.push(this.#alternatives(true))
      else if (this.#tokens.at(-1) !== '\n') this.#rule()
      this.#expect(/^\n/)
    }
    const missing = [...this.#used].find((name) => !this.#rules.has(name))
    if (missing) throw new Error(`it lacks the rule ${missing.slice(0, 40)}`)
    if (!this.#ignoresSome) return this.#rules
    const start = { all: [this.#rules.get('start') as Expression, { rule: IGNORED }] }
    return this.#rules.set('start', start).set(IGNORED, repeated({ any: this.#ignored }, 0, Infinity))
  }

  #import(): void {
    this.#expect(/^common$/)
    const isList = this.#take('(')
    if (!isList) this.#expect(/^\.$/)
    do {
      const name = this.#expect(NAME)
      const pattern = COMMON.get(name)
      if (pattern) this.#rules.set(this.#take('->') ? this.#expect(NAME) : name, fromRegex(pattern))
    } while (isList && this.#take(','))
    if (isList) this.#expect(/^\)/)
  }

  #rule(): void {
    while (this.#take('?') || this.#take('!'));
    const name = this.#expect(NAME)
    if (this.#take('.')) this.#expect(/^\d/)
    this.#expect(/^:/)
    this.#rules.set(name, this.#alternatives(TERMINAL.test(name)))
  }

  /** What is ignored may stand before each terminal, but not inside one. */
  #alternatives(isInTerminal: boolean): Expression {
    const any: Expression[] = []
    do {
      const all: Expression[] = []
      while (!ENDS_ALTERNATIVE.includes(this.#tokens.at(-1) ?? '\n')) all.push(this.#counted(this.#atom(isInTerminal)))
      if (this.#take('->')) this.#expect(NAME)
      any.push({ all })
    } while (this.#take('|'))
    return { any }
  }

  #atom(isInTerminal: boolean): Expression {
    const token = this.#expect(/^(?:[([]|["/].|_*[A-Za-z])/)
    if (token === '(' || token === '[') {
      const group = this.#alternatives(isInTerminal)
      this.#expect(token === '(' ? /^\)/ : /^\]/)
      return token === '(' ? group : repeated(group, 0, 1)
    }
    const isName = NAME.test(token)
    if (isName) this.#used.add(token)
    const atom = isName ? { rule: token } : this.#literal(token)
    const mayFollowIgnored = this.#ignoresSome && !isInTerminal && (!isName || TERMINAL.test(token))
    return mayFollowIgnored ? { all: [{ rule: IGNORED }, atom] } : atom
  }

  #literal(token: string): Expression {
    const end = token.lastIndexOf(token[0] as string)
    if (token[0] === '/') return fromRegex(token.slice(1, end), token.slice(end + 1))
    const text = stringIn(token)
    if (this.#take('..')) return { ranges: [[codeOf(text), codeOf(stringIn(this.#expect(/^"./)))]] }
    const cased = token.endsWith('i') ? inBothCases : (ranges: Range[]) => ranges
    return { all: Array.from(text, (character) => ({ ranges: cased([[codeOf(character), codeOf(character)]]) })) }
  }

  #counted(atom: Expression): Expression {
    const count = () => Number(this.#expect(/^\d+$/))
    for (const [sign, range] of Object.entries(COUNTS)) if (range && this.#take(sign)) return repeated(atom, ...range)
    if (this.#take('~')) {
      const min = count()
      return repeated(atom, min, this.#take('..') ? count() : min)
    }
    if (!this.#take('{')) return atom
    const min = this.#tokens.at(-1) === ',' ? 0 : count()
    const max = this.#take(',') ? (this.#tokens.at(-1) === '}' ? Infinity : count()) : min
    this.#expect(/^\}/)
    return repeated(atom, min, max)
  }

  #take(token: string): boolean {
    return this.#tokens.at(-1) === token && this.#tokens.pop() !== undefined
  }

  #expect(pattern: RegExp): string {
    const token = this.#tokens.pop() ?? ''
    if (pattern.test(token)) return token
    throw new Error(`${JSON.stringify(token.slice(0, 40))} was not expected`)
  }
}

function stringIn(token: string): string {
  return JSON.parse(
    token.replace(/i$/, '').replace(/\\(?:x([\da-f]{2})|.)/gi, (all, hex) => (hex ? `\\u00${hex}` : all)),
  )
}
