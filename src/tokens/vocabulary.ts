import { writeJson } from '../common/index.ts'
import { ControlTokens } from './control-tokens.ts'
import { ModelError } from './errors.ts'
import type { Lexicon } from './lexicon.ts'
import { createCache, joinIds, type Stretch, stretchesIn } from './stretches.ts'

/** What one id stands for: text, or bytes that are only part of a character. */
export type DecodedToken = string | Uint8Array

/** A tokenizer that tells control tokens from text. */
export class Vocabulary {
  readonly controls: ControlTokens
  readonly dropsFirstSpace: boolean
  /** The ids of stretches, by key. */
  readonly cache = createCache()
  readonly #lexicon: Lexicon
  readonly #added: Map<number, string>
  readonly #controlIds: Set<number>
  readonly #pieces: (DecodedToken | undefined)[]
  /** The pieces that are plain, of those seen so far. */
  readonly #plain: (string | undefined)[]
  #mayCut: boolean | undefined

  constructor(lexicon: Lexicon) {
    const { controls, added } = lexicon
    this.controls = new ControlTokens(controls.map((token) => token.content))
    this.dropsFirstSpace = lexicon.dropsFirstSpace
    this.#lexicon = lexicon
    this.#controlIds = new Set(controls.map((token) => token.id))
    this.#added = new Map(added.map((token) => [token.id, token.content]))
    this.#pieces = new Array(lexicon.size)
    this.#plain = new Array(lexicon.size)
  }

  isControl(id: number): boolean {
    return this.#controlIds.has(id)
  }

  piece(id: number): DecodedToken {
    return (typeof id === 'number' && this.#pieces[id]) || this.#learn(id)
  }

  /** A token's text, if it is known to be whole characters in which no control token or look-alike can begin. */
  plainText(id: number): string | undefined {
    return typeof id === 'number' ? this.#plain[id] : undefined
  }

  /** Encodes text whose control tokens are real, but for those that `controls.guard` broke. Adds no token of its own. */
  encode(text: string): number[] {
    return this.idsOf(this.stretchesIn(text))
  }

  stretchesIn(text: string): Stretch[] {
    return stretchesIn(text, this.controls, () => (this.#mayCut ??= this.#lexicon.keepsWordsApart?.() ?? false))
  }

  idsOf(stretches: readonly Stretch[]): number[] {
    return joinIds(stretches.map((stretch) => this.cache.get(stretch.key) ?? this.#encodeAndKeep(stretch)))
  }

  #encodeAndKeep(stretch: Stretch): Uint32Array {
    const ids = this.encodeAnew(stretch)
    this.cache.set(stretch.key, ids)
    return ids
  }

  encodeAnew({ before, pieces, after }: Stretch): Uint32Array {
    const ids = this.#lexicon.encode(before, pieces, after)
    if (ids.filter((id) => this.isControl(id)).length > [before, after].filter(Boolean).length) {
      throw new ModelError(
        'This tokenizer can only encode some of the text as a control token, such as its unknown token',
      )
    }
    // The token before it is the last of another stretch.
    return new Uint32Array(before ? ids.slice(1) : ids)
  }

  #learn(id: number): DecodedToken {
    const token = Number.isInteger(id) ? this.#lexicon.tokenOf(id) : undefined
    if (token === undefined) {
      const range = `0 to ${this.#pieces.length - 1}`
      const advice = typeof id === 'number' ? 'Is this the right model?' : `It must be a number, not ${typeof id}.`
      throw new ModelError(`Token id ${writeJson(id)} is not in the vocabulary (${range}). ${advice}`)
    }
    const { spelling } = this.#lexicon
    const verbatim = this.isControl(id) || spelling === 'byte-level' ? this.#added.get(id) : undefined
    const piece = verbatim ?? (spelling === 'byte-level' ? fromByteLevel(token) : fromSentencePiece(token, spelling))
    this.#pieces[id] = piece
    if (piece && typeof piece === 'string' && this.controls.isPlain(piece)) this.#plain[id] = piece
    return piece
  }
}

/** Byte-level vocabularies spell a printable byte as itself, and these bytes, in order, from U+0100 on. */
const UNPRINTABLE = Array.from({ length: 0xae }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
)

function fromByteLevel(token: string): DecodedToken {
  return textIfWhole(Uint8Array.from(token, (char) => UNPRINTABLE[char.charCodeAt(0) - 0x100] ?? char.charCodeAt(0)))
}

function fromSentencePiece(token: string, spelling: Lexicon['spelling']): DecodedToken {
  const isByte = spelling === 'byte-fallback' && /^<0x[\dA-F]{2}>$/i.test(token)
  return isByte ? textIfWhole(Uint8Array.of(Number(token.slice(1, 5)))) : token.replaceAll('▁', ' ')
}

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true })

/** A token that really is U+FFFD stays bytes too, and decodes to the same. */
function textIfWhole(bytes: Uint8Array): DecodedToken {
  const text = utf8.decode(bytes)
  return text.includes('\uFFFD') ? bytes : text
}
