import { lengthOf, type SpanKind, type Strand } from '../common/index.ts'

/** Counts the tokens that hold at least one character of reasoning, by laying the parser's trace over them. */
export class ReasoningCount {
  /** Where the latest tokens start in the text. All the tokens of a split character start where it does. */
  readonly #starts: number[] = []
  #size = 0
  /** The first of them that the trace has not reached. */
  #next = 0
  #written = 0
  #traced = 0
  /** The trace stands in a token that has shown no prose yet, and is not counted. */
  #uncounted = false
  #reasoning = 0
  #content = 0

  get tokens(): number {
    return this.#reasoning
  }

  addToken(length: number): void {
    if (this.#next === this.#size) this.#next = this.#size = 0
    this.#starts[this.#size++] = this.#written
    this.#written += length
  }

  readonly trace = (kind: SpanKind, text: string): void => {
    const length = lengthOf(text)
    if (length === 0) return
    const startsMidToken = this.#next === this.#size || this.#starts[this.#next] !== this.#traced
    let tokens = startsMidToken && this.#uncounted ? 1 : 0
    this.#traced += length
    for (; this.#next < this.#size && (this.#starts[this.#next] as number) < this.#traced; this.#next++) tokens++
    if (kind === 'reasoning') this.#reasoning += tokens
    else if (kind === 'content') this.#content += tokens
    if (tokens > 0) this.#uncounted = kind !== 'reasoning' && kind !== 'content'
  }

  relabel(as: Strand): void {
    const prose = this.#reasoning + this.#content
    this.#reasoning = as === 'reasoning' ? prose : 0
    this.#content = prose - this.#reasoning
  }
}
