import { escapeRegExp } from '../scan/index.ts'

/** Unicode keeps this noncharacter for a program's own use. With it, look-alikes in a model's output are disguised. */
export const ESCAPE = '\uFDD0'

/** Text that nobody can guess. It is all digits, which survive a template's escaping and changes of case. */
export function randomMark(): string {
  return crypto
    .getRandomValues(new BigUint64Array(2))
    .reduce((mark, n) => (mark << 64n) | n, 1n)
    .toString()
}

/** The spellings of a vocabulary's control tokens, and the ways to keep text from being taken for one. */
export class ControlTokens {
  readonly #tokens: ReadonlySet<string>
  /** Flags each UTF-16 unit that a token starts with, and `ESCAPE`. */
  readonly #firstUnits = new Uint8Array(0x10000)
  /** Every start of a token, the whole of it included. */
  readonly #starts = new Set<string>()
  readonly #all: string
  readonly #longest: number
  readonly #pattern: RegExp
  readonly #mark = randomMark()

  constructor(tokens: readonly string[]) {
    const longestFirst = tokens.toSorted((a, b) => b.length - a.length)
    this.#tokens = new Set(tokens)
    this.#all = tokens.join('\n')
    this.#longest = longestFirst[0]?.length ?? 0
    this.#pattern = new RegExp(`(${longestFirst.map(escapeRegExp).join('|') || '(?!)'})`, 'g')
    this.#firstUnits[ESCAPE.charCodeAt(0)] = 1
    for (const token of tokens) {
      this.#firstUnits[token.charCodeAt(0)] = 1
      for (let n = 1; n <= token.length; n++) this.#starts.add(token.slice(0, n))
    }
  }

  endsWithOne(text: string): boolean {
    return text.length > 1 && (this.#tokens.has(text) || this.endsWithOne(text.slice(1)))
  }

  /** Whether no token can begin in the text, and it has no `ESCAPE`. */
  isPlain(text: string): boolean {
    for (let at = 0; at < text.length; at++) if (this.#firstUnits[text.charCodeAt(at)] === 1) return false
    return true
  }

  /** The longest end of `text` that is a token or may grow into one. */
  openEnd(text: string): string {
    for (let at = Math.max(0, text.length - this.#longest); at < text.length; at++) {
      if (this.#firstUnits[text.charCodeAt(at)] === 1 && this.#starts.has(text.slice(at))) return text.slice(at)
    }
    return ''
  }

  /** Stretches of text at the even places, and the tokens between them at the odd ones. */
  split(text: string): string[] {
    return text.split(this.#pattern)
  }

  /**
   * Breaks each token in `text` with a mark, and a start of one at its end, which what follows it could complete.
   *
   *     a<|end|>b<|e   →   a<MARK|end|>b<MARK|e
   */
  guard(text: string): string {
    const broken = (token: string) => token[0] + this.#mark + this.guard(token.slice(1))
    const guarded = text.replace(this.#pattern, broken)
    const { length } = guarded.trimEnd()
    const open = this.openEnd(guarded.slice(0, length))
    if (!open) return guarded
    return guarded.slice(0, length - open.length) + broken(open) + guarded.slice(length)
  }

  /** Guards the text between the `spared` markers, each stretch by itself. */
  guardAround(spared: readonly string[], text: string): string {
    const [marker, ...others] = spared
    if (!marker) return this.guard(text)
    return text
      .split(marker)
      .map((stretch) => this.guardAround(others, stretch))
      .join(marker)
  }

  /** Guards a key. Templates write keys between brackets, so the inside of a token is enough to spell one. */
  guardKey(key: string): string {
    return /\W/.test(key) && this.#all.includes(key) ? this.#mark + this.guard(key) : this.guard(key)
  }

  /** The pieces that guarded text was broken into. Joined, they are the text as it was. */
  atGuards(text: string): string[] {
    return text.split(this.#mark)
  }
}
