import { Tokenizer } from '@huggingface/tokenizers'
import { z } from 'zod'
import { describeFault } from '../validation/zod-fault.ts'
import { randomMark } from './control-tokens.ts'
import { ModelError, messageOf } from './errors.ts'
import { controlsAmong, type Lexicon } from './lexicon.ts'

const tokenizerFile = z.looseObject({
  added_tokens: z.array(z.looseObject({ id: z.int(), content: z.string(), special: z.boolean().optional() })),
  decoder: z.looseObject({ type: z.string(), decoders: z.array(z.looseObject({ type: z.string() })).optional() }),
})

const SENTENCEPIECE_STEPS = ['Metaspace', 'Replace', 'ByteFallback', 'Fuse', 'Strip']

/** A letter and then a space, as any vocabulary spells one. */
const SPANS_WORDS = /[a-z][ Ġ▁]/i
const SOME_WORDS = ['we', ' leave', ' at', ' a', ' quarter\n\n  past', " five, don't", ' we', ' all']

/** Reads a parsed tokenizer.json. `name` is the model's, for errors. */
export function lexiconOfJson(json: object, config: object, markup: string, name: string | undefined): Lexicon {
  const origin = `The tokenizer.json${name ? ` of ${name}` : ''}`
  const checked = tokenizerFile.safeParse(json)
  if (!checked.success)
    throw new ModelError(`${origin} is not a tokenizer: ${describeFault(checked.error, 'the file')}`)
  const { added_tokens: added, decoder } = checked.data
  const controls = new Set(controlsAmong(added, markup))

  // The library knows each control token only under this prefix, so no text can pass for one.
  const prefix = `\uFDD0${randomMark()}`
  const real = (token: string) => token && prefix + token
  const renamed = added.map((token) =>
    controls.has(token) ? { ...token, content: real(token.content), normalized: false } : token,
  )
  let tokenizer: Tokenizer
  try {
    tokenizer = new Tokenizer({ ...json, added_tokens: renamed }, config)
  } catch (cause) {
    throw new ModelError(`${origin} is not a tokenizer: ${messageOf(cause)}`, { cause })
  }

  const steps = (decoder.decoders ?? [decoder]).map((step) => step.type)
  const isByteLevel = steps.includes('ByteLevel')
  if (!isByteLevel && !steps.every((step) => SENTENCEPIECE_STEPS.includes(step))) {
    throw new ModelError(`${origin} decodes with ${steps.join(', ')}; only byte-level and SentencePiece are read`)
  }
  const encode = (text: string) => tokenizer.encode(text, { add_special_tokens: false }).ids
  // A text is parted at its control tokens before it is cut, so DeepSeek's `▁` in those does no harm.
  const spansWords = (token: string) => SPANS_WORDS.test(token) && !token.startsWith(prefix)
  // After a normalized token in a text's first part, the library puts SentencePiece's first space again.
  const changesSpaceAfter = ({ rstrip, normalized }: Record<string, unknown>) =>
    rstrip || (normalized !== false && !isByteLevel)
  return {
    json,
    size: tokenizer.model?.vocab.length ?? 0,
    added,
    controls: [...controls],
    spelling: isByteLevel ? 'byte-level' : steps.includes('ByteFallback') ? 'byte-fallback' : 'sentencepiece',
    dropsFirstSpace: !isByteLevel && tokenizer.decoder?.decode(['▁a']) === 'a',
    tokenOf: (id) => tokenizer.id_to_token(id),
    encode: (before, pieces, after) => encode(real(before) + pieces.join('') + real(after)),
    // Merges cannot join what no token spans. `SOME_WORDS` shows what is done to a text's ends, such as a space put first.
    keepsWordsApart: () =>
      tokenizer.model !== null &&
      'merges' in tokenizer.model &&
      !tokenizer.model.vocab.some(spansWords) &&
      !added.some((token) => !controls.has(token) && changesSpaceAfter(token)) &&
      SOME_WORDS.flatMap(encode).join() === encode(SOME_WORDS.join('')).join(),
    count: (text) => tokenizer.tokenize(text).length,
  }
}
