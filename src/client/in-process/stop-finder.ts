import { escapeRegExp } from '../../scan/index.ts'
import type { TurnSoFar } from './turn-so-far.ts'

const anyOf = (texts: readonly string[]) => `(?:${[...new Set(texts)].map(escapeRegExp).join('|') || '(?!)'})`

/** Finds the stop token in text. Text cannot tell one from its look-alike, so one that may be quoted is left to the parser. */
export class StopFinder {
  isFound = false
  /** The text so far ends in one that was left to the parser, so it is real if no more comes. */
  endsInOne = false
  /** The end of the text, while it may grow into a stop token. */
  #held = ''
  readonly #stops: RegExp
  readonly #openEnd: RegExp
  readonly #firsts: RegExp
  readonly #soFar: TurnSoFar

  constructor(stops: readonly string[], soFar: TurnSoFar) {
    const starts = stops.flatMap((stop) => Array.from(stop.slice(1), (_, at) => stop.slice(0, at + 1)))
    this.#stops = new RegExp(anyOf(stops), 'g')
    this.#openEnd = new RegExp(`${anyOf(starts)}$`)
    this.#firsts = new RegExp(anyOf(stops.map((stop) => stop.charAt(0))))
    this.#soFar = soFar
  }

  /** Gives the text that is now known to come before the stop token. */
  read(more: string): string {
    const text = this.#held + more
    this.endsInOne &&= text.trim() === ''
    if (!this.#firsts.test(text)) return this.#pass(text)
    let passed = ''
    for (const { 0: stop, index } of text.matchAll(this.#stops)) {
      passed += this.#pass(text.slice(passed.length, index))
      this.isFound = !this.#soFar.mayQuote()
      if (this.isFound) return passed
      this.endsInOne = text.slice(index + stop.length).trim() === ''
    }
    const end = Math.max(passed.length, this.#openEnd.exec(text)?.index ?? text.length)
    this.#held = text.slice(end)
    return passed + this.#pass(text.slice(passed.length, end))
  }

  /** Gives what was held, and the last of the text. */
  end(last: string): string {
    return this.#pass(this.#held + last)
  }

  #pass(text: string): string {
    this.#soFar.add(text)
    return text
  }
}
