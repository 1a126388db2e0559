/** Does for a turn what an engine does as it samples: counts its tokens, and ends it at a stop token or the limit. */
import type { Tokenizer } from '../options.ts'
import { StopFinder } from './stop-finder.ts'
import type { TurnSoFar } from './turn-so-far.ts'

export type Delta = string | readonly number[]

type Decoder = ReturnType<Tokenizer['createDecoder']>

export interface TurnRules {
  tokenizer: Tokenizer
  promptIds: readonly number[]
  stopIds: readonly number[]
  stops: readonly string[]
  /** Those that the template writes, and that are no token of their own. */
  spelledStops: readonly string[]
  /** Infinity if there is none. */
  maxTokens: number
}

/** A turn is all ids or all text, as its first piece is. */
export interface Turn {
  readonly field: 'token_ids' | 'text'
  /** Set once the turn has ended itself. */
  readonly finishReason: 'stop' | 'length' | undefined
  readonly tokens: number
  /** What the parser is to see of a piece. */
  read(piece: Delta): Delta
  /** What is left to see when no more will come. */
  rest(): Delta
  /** Whether the model may have meant to end here. */
  isWhole(): boolean
}

export class IdTurn implements Turn {
  readonly field = 'token_ids'
  finishReason: Turn['finishReason']
  readonly #ids: number[] = []
  readonly #decoder: Decoder
  /** Only a stop token that takes several ids must be found in the text. */
  readonly #finder: StopFinder | undefined

  constructor(
    private readonly rules: TurnRules,
    private readonly soFar: TurnSoFar,
  ) {
    this.#decoder = rules.tokenizer.createDecoder(rules.promptIds)
    this.#finder = rules.spelledStops.length > 0 ? new StopFinder(rules.spelledStops, soFar) : undefined
  }

  get tokens(): number {
    return this.#ids.length
  }

  read(piece: Delta): Delta {
    const { tokenizer, stopIds, maxTokens } = this.rules
    const ids = typeof piece === 'string' ? tokenizer.encode(piece) : piece
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at] as number
      const count = this.#ids.push(id)
      if (stopIds.includes(id)) return this.#end('stop', ids.slice(0, at))
      if (this.#endsSpelledStop(id)) return this.#end('stop', ids.slice(0, at + 1))
      if (count >= maxTokens) return this.#end('length', ids.slice(0, at + 1))
    }
    return ids
  }

  rest(): Delta {
    return []
  }

  isWhole(): boolean {
    if (this.#finder?.endsInOne) return true
    if (this.#finder) this.#finder.end('')
    else this.soFar.add(this.#decoder.push(this.#ids))
    return this.#decoder.end() === '' && this.soFar.isWhole()
  }

  #endsSpelledStop(id: number): boolean {
    if (this.#finder === undefined) return false
    this.#finder.read(this.#decoder.push([id]))
    return this.#finder.isFound
  }

  #end(reason: Turn['finishReason'], last: Delta): Delta {
    this.finishReason = reason
    return last
  }
}

/** No token is shorter than a byte, and no UTF-16 unit is longer than this in bytes. */
const MOST_TOKENS_A_UNIT = 3
const LONGEST_WORD = 256

export class TextTurn implements Turn {
  readonly field = 'text'
  finishReason: Turn['finishReason']
  readonly #finder: StopFinder
  readonly #decoder: Decoder
  #pieces = 0
  /** Encoding is slow, so text waits here until its count matters. */
  #uncounted = ''
  #counted = 0

  constructor(
    private readonly rules: TurnRules,
    private readonly soFar: TurnSoFar,
  ) {
    this.#finder = new StopFinder(rules.stops, soFar)
    this.#decoder = rules.tokenizer.createDecoder(rules.promptIds)
  }

  get tokens(): number {
    const tokens = this.#count() + (this.finishReason === 'stop' ? 1 : 0)
    return this.finishReason === 'length' ? this.rules.maxTokens : Math.min(tokens, this.rules.maxTokens)
  }

  read(piece: Delta): Delta {
    this.#pieces++
    const text = this.#finder.read(typeof piece === 'string' ? piece : this.#decoder.push(piece))
    if (this.#finder.isFound) this.finishReason = 'stop'
    return this.#withinLimit(text)
  }

  rest(): Delta {
    const rest = this.#withinLimit(this.#finder.end(this.#decoder.end()))
    // An engine that kept to the limit itself gave a piece for each token, though they may encode as fewer.
    if (this.#pieces === this.rules.maxTokens || this.#exceeds(this.rules.maxTokens - 1)) this.finishReason = 'length'
    return rest
  }

  isWhole(): boolean {
    return this.#finder.endsInOne || this.soFar.isWhole()
  }

  /** The last word may yet encode as fewer tokens, so only one token too many shows that the limit is reached. */
  #withinLimit(text: string): string {
    const { tokenizer, maxTokens } = this.rules
    this.#uncounted += text
    if (!this.#exceeds(maxTokens)) return text
    this.finishReason = 'length'
    const excess = tokenizer.encode(this.#uncounted).slice(maxTokens - this.#counted)
    const kept = text.length - tokenizer.createDecoder(this.rules.promptIds).push(excess).length
    return text.slice(0, Math.max(0, kept))
  }

  #exceeds(tokens: number): boolean {
    return this.#counted + MOST_TOKENS_A_UNIT * this.#uncounted.length > tokens && this.#count() > tokens
  }

  #count(): number {
    const { tokenizer, maxTokens } = this.rules
    const text = this.#uncounted
    // Tokens seldom span the start of a word, so what comes before the last one need not be counted again.
    const lastWord = text.slice(-LONGEST_WORD).search(/(?<=\S) \S*$/)
    const cut = Math.max(0, text.length - LONGEST_WORD) + Math.max(0, lastWord)
    const settled = this.#counted + tokenizer.encode(text.slice(0, cut)).length
    const count = settled + tokenizer.encode(text.slice(cut)).length
    if (count <= maxTokens) [this.#counted, this.#uncounted] = [settled, text.slice(cut)]
    return count
  }
}
