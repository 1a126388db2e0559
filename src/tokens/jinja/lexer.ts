import { SPACE, strip } from './text.ts'

/** `text` is what a template prints as it stands. A `symbol` is an operator, a bracket or either end of a tag. */
export interface Token {
  kind: 'text' | 'name' | 'string' | 'integer' | 'float' | 'symbol' | 'end'
  text: string
  at: number
}

const DIGITS = String.raw`\d+(?:_\d+)*`
const IN_TAG: [Token['kind'], RegExp][] = [
  ['name', /[\p{ID_Start}_]\p{ID_Continue}*/uy],
  ['symbol', /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,]/y],
  ['string', /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"/sy],
  ['float', new RegExp(String.raw`(?<!\.)${DIGITS}(?:(?:\.${DIGITS})?e[+-]?${DIGITS}|\.${DIGITS})`, 'iy')],
  ['integer', new RegExp(String.raw`0[box][\da-f_]+|${DIGITS}`, 'iy')],
]
const BLANK = `[${SPACE}]*`
const BLANKS = new RegExp(BLANK, 'y')
const OPENER = /\{([{%#])([-+]?)/g
// A minus takes all the whitespace after a tag. A statement or comment takes one newline, unless it has a plus.
const STATEMENT_END = String.raw`(?:\+%\}|-%\}${BLANK}|%\}\n?)`
const CLOSERS = { '{{': new RegExp(String.raw`-\}\}${BLANK}|\}\}`, 'y'), '{%': new RegExp(STATEMENT_END, 'y') }
const COMMENT_END = new RegExp(String.raw`\+#\}|-#\}${BLANK}|#\}\n?`, 'g')
const RAW = new RegExp(String.raw`\s*raw\s*(?:-%\}${BLANK}|%\})`, 'y')
const RAW_END = new RegExp(String.raw`\{%([-+]?)\s*endraw\s*${STATEMENT_END}`, 'g')

/** Reads a template token by token, with `trim_blocks` and `lstrip_blocks` on, as transformers has them. */
export class Lexer {
  readonly #source: string
  readonly #tokens: Token[] = []
  #at = 0
  #next = 0

  constructor(source: string) {
    this.#source = source.replace(/\r\n?/g, '\n').replace(/^\uFEFF|\n$/g, '')
    while (this.#at < this.#source.length) this.#readTextAndTag()
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#next + ahead] ?? { kind: 'end', text: '', at: this.#source.length }
  }

  take(): Token {
    this.#next++
    return this.peek(-1)
  }

  /** Whether the next token is one of these words or symbols. */
  sees(...words: string[]): boolean {
    const { kind, text } = this.peek()
    return (kind === 'name' || kind === 'symbol') && words.includes(text)
  }

  skip(word: string): boolean {
    return this.sees(word) && this.take() !== undefined
  }

  expect(word: string): void {
    if (!this.skip(word)) this.unexpected(`"${word}"`)
  }

  name(): string {
    return this.peek().kind === 'name' ? this.take().text : this.unexpected('a name')
  }

  unexpected(wanted: string): never {
    const { kind, text, at } = this.peek()
    this.#fail(`expected ${wanted}, but found ${kind === 'end' ? 'the end' : JSON.stringify(text.slice(0, 40))}`, at)
  }

  #fail(fault: string, at = this.#at): never {
    throw new SyntaxError(`line ${this.#source.slice(0, at).split('\n').length}: ${fault}`)
  }

  #match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at
    const match = pattern.exec(this.#source)
    if (match) this.#at = pattern.lastIndex
    return match
  }

  #readTextAndTag(): void {
    const start = this.#at
    const opener = this.#match(OPENER)
    if (!opener) {
      this.#at = this.#source.length
      this.#addText(start, this.#at, '+')
      return
    }
    const [, kind, sign] = opener
    this.#addText(start, opener.index, sign || (kind === '{' ? '+' : ''))
    const inside = this.#at
    if (kind === '#') {
      if (!this.#match(COMMENT_END)) this.#fail('a comment is never closed')
    } else if (kind === '%' && this.#match(RAW)) this.#readRaw()
    else this.#readTag(kind === '%' ? '{%' : '{{', inside)
  }

  #readRaw(): void {
    const start = this.#at
    const end = this.#match(RAW_END) ?? this.#fail('"raw" is never closed')
    this.#addText(start, end.index, end[1])
  }

  /** `sign` is that of the tag that follows. Without one, a tag that begins its line loses its indentation. */
  #addText(at: number, end: number, sign?: string): void {
    let text = this.#source.slice(at, end)
    if (sign === '-') text = strip(text, 'end')
    else if (!sign) {
      const line = text.lastIndexOf('\n') + 1
      const beginsLine = line > 0 || at === 0 || this.#source[at - 1] === '\n'
      if (beginsLine && strip(text.slice(line)) === '') text = text.slice(0, line)
    }
    if (text) this.#tokens.push({ kind: 'text', text, at })
  }

  #readTag(opener: '{{' | '{%', at: number): void {
    this.#tokens.push({ kind: 'symbol', text: opener, at })
    for (let depth = 0; this.#match(BLANKS) && (depth > 0 || !this.#match(CLOSERS[opener])); ) {
      const token = this.#readToken()
      if (token.kind === 'symbol') depth += Number('([{'.includes(token.text)) - Number(')]}'.includes(token.text))
      this.#tokens.push(token)
    }
    this.#tokens.push({ kind: 'symbol', text: opener === '{{' ? '}}' : '%}', at: this.#at - 1 })
  }

  #readToken(): Token {
    const at = this.#at
    for (const [kind, pattern] of IN_TAG) {
      const text = this.#match(pattern)?.[0]
      if (text) return { kind, text: interned(kind === 'string' ? unescaped(text.slice(1, -1)) : text), at }
    }
    this.#fail(at < this.#source.length ? `unexpected ${JSON.stringify(this.#source[at])}` : 'a tag is never closed')
  }
}

/** V8 keeps one copy of each key's text, and compares those by their address. */
const interned = (text: string) => Object.keys({ [text]: true })[0] as string

const ESCAPES: Record<string, string> = { '\n': '', a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }

/** A backslash that starts no escape stays, as in Python. */
function unescaped(text: string): string {
  const escapes = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|([\n\\'"abfnrtv]))/g
  return text.replace(escapes, (_, octal, hex, char) => {
    if (char) return ESCAPES[char] ?? char
    return String.fromCodePoint(octal ? Number.parseInt(octal, 8) : Number.parseInt(hex.slice(1), 16))
  })
}
