import { isUtf8 } from 'node:buffer'
import { Tokenizer } from '@huggingface/tokenizers'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { describeFault } from '../validation/zod-fault.ts'
import { ControlTokens, randomMark } from './control-tokens.ts'
import { ModelError, messageOf } from './errors.ts'

/** What one id stands for: text, or bytes that are only part of a character. */
export type DecodedToken = string | Uint8Array

const tokenizerFile = z.looseObject({
  added_tokens: z.array(z.looseObject({ id: z.int(), content: z.string(), special: z.boolean().optional() })),
  decoder: z.looseObject({ type: z.string(), decoders: z.array(z.looseObject({ type: z.string() })).optional() }),
})
type AddedToken = z.infer<typeof tokenizerFile>['added_tokens'][number]

const SENTENCEPIECE_STEPS = ['Metaspace', 'Replace', 'ByteFallback', 'Fuse', 'Strip']
const CACHE_BYTES = 32 * 2 ** 20

/** A tokenizer that tells control tokens from text. */
export class Vocabulary {
  readonly controls: ControlTokens
  /** SentencePiece puts a space before the first word of a text, and takes it off again when it decodes. */
  readonly dropsFirstSpace: boolean
  readonly #tokenizer: Tokenizer
  readonly #bytesOf: (token: string) => Uint8Array
  readonly #added: Map<number, string>
  readonly #controlIds: Set<number>
  readonly #pieces: (DecodedToken | undefined)[]
  /** The library knows each control token only under this prefix, so no text can pass for one. */
  readonly #prefix = `\uFDD0${randomMark()}`
  /** Each turn of a conversation repeats all the turns before it. */
  readonly #stretches = new LRUCache<string, readonly number[]>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (ids, text) => 8 * ids.length + 2 * text.length + 128,
  })

  /** `markup` is all the text in which the template and the formats spell their markers. */
  constructor(json: object, config: object, markup: string, origin: string) {
    const checked = tokenizerFile.safeParse(json)
    if (!checked.success)
      throw new ModelError(`${origin} is not a tokenizer: ${describeFault(checked.error, 'the file')}`)
    const { added_tokens: added, decoder } = checked.data
    const controls = added.filter((token) => isControl(token, markup))
    this.controls = new ControlTokens(controls.map((token) => token.content))
    this.#controlIds = new Set(controls.map((token) => token.id))
    this.#added = new Map(added.map((token) => [token.id, token.content]))

    const renamed = added.map((token) =>
      this.isControl(token.id) ? { ...token, content: this.#prefix + token.content, normalized: false } : token,
    )
    try {
      this.#tokenizer = new Tokenizer({ ...json, added_tokens: renamed }, config)
    } catch (cause) {
      throw new ModelError(`${origin} is not a tokenizer: ${messageOf(cause)}`, { cause })
    }
    this.#pieces = new Array(this.#tokenizer.model?.vocab.length)

    const steps = (decoder.decoders ?? [decoder]).map((step) => step.type)
    const byteLevel = steps.includes('ByteLevel')
    if (!byteLevel && !steps.every((step) => SENTENCEPIECE_STEPS.includes(step))) {
      throw new ModelError(`${origin} decodes with ${steps.join(', ')}; only byte-level and SentencePiece are read`)
    }
    const decode = (...tokens: string[]) => this.#tokenizer.decoder?.decode(tokens) ?? ''
    this.#bytesOf = byteLevel ? byteLevelBytes : (token) => sentencePieceBytes(token, steps.includes('ByteFallback'))
    this.dropsFirstSpace = !byteLevel && decode('▁a') === 'a'
  }

  isControl(id: number): boolean {
    return this.#controlIds.has(id)
  }

  piece(id: number): DecodedToken {
    return (typeof id === 'number' && this.#pieces[id]) || this.#learn(id)
  }

  /** Encodes text whose control tokens are real, but for those that `controls.guard` broke. Adds no token of its own. */
  encode(text: string): number[] {
    const parts = this.controls.split(text)
    const ids: number[] = []
    for (let at = 0; at < parts.length; at += 2) {
      const stretch = this.#encodeStretch(parts[at - 1], parts[at] as string, parts[at + 1])
      // Each stretch but the first begins with the token that ended the last.
      for (const id of at === 0 ? stretch : stretch.slice(1)) ids.push(id)
    }
    return ids
  }

  /** How many tokens the text takes, with no regard to control tokens. */
  count(text: string): number {
    return this.#tokenizer.tokenize(text).length
  }

  /** The ids of some text with the control tokens round it, which decide how its ends are spaced. */
  #encodeStretch(before: string | undefined, text: string, after: string | undefined): readonly number[] {
    const real = (token?: string) => (token ? this.#prefix + token : '')
    const framed = real(before) + this.controls.unguard(text) + real(after)
    const known = this.#stretches.get(framed)
    if (known) return known
    const { ids } = this.#tokenizer.encode(framed, { add_special_tokens: false })
    if (ids.filter((id) => this.isControl(id)).length > [before, after].filter(Boolean).length) {
      throw new ModelError(
        'This tokenizer can only encode some of the text as a control token, such as its unknown token',
      )
    }
    this.#stretches.set(framed, ids)
    return ids
  }

  #learn(id: number): DecodedToken {
    const token = Number.isInteger(id) ? this.#tokenizer.id_to_token(id) : undefined
    if (token === undefined) {
      const range = `0 to ${this.#pieces.length - 1}`
      throw new ModelError(
        `Token id ${JSON.stringify(id)} is not in the vocabulary (${range}). Is this the right model?`,
      )
    }
    const verbatim = this.#added.has(id) && (this.isControl(id) || this.#bytesOf === byteLevelBytes)
    const bytes = verbatim ? Buffer.from(this.#added.get(id) as string) : this.#bytesOf(token)
    const piece = isUtf8(bytes) ? Buffer.from(bytes).toString() : bytes
    this.#pieces[id] = piece
    return piece
  }
}

/** Some vocabularies add plain text as tokens too, such as runs of spaces and HTML tags. Those are not controls. */
function isControl({ content, special }: AddedToken, markup: string): boolean {
  const isMarker = /[|｜]/.test(content) || (/\W/.test(content) && markup.includes(content))
  return /^\S./su.test(content) && (special === true || isMarker)
}

/** Byte-level vocabularies spell a printable byte as itself, and these bytes, in order, from U+0100 on. */
const UNPRINTABLE = Array.from({ length: 0xae }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
)

function byteLevelBytes(token: string): Uint8Array {
  return Uint8Array.from(token, (char) => UNPRINTABLE[char.charCodeAt(0) - 0x100] ?? char.charCodeAt(0))
}

function sentencePieceBytes(token: string, byteFallback: boolean): Uint8Array {
  if (byteFallback && /^<0x[\dA-F]{2}>$/i.test(token)) return Buffer.from(token.slice(3, 5), 'hex')
  return Buffer.from(token.replaceAll('▁', ' '))
}
