import { Tokenizer } from '@huggingface/tokenizers'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { createModel } from '../../src/tokens/index.ts'
import { readPart, sentencePiece } from './models.ts'

const anyText = fc.string({ unit: 'grapheme', maxLength: 30 })
const seeded = { seed: 4, numRuns: 300 }

function oneByOne(decoder, ids) {
  return [...ids.map((id) => decoder.push([id])), decoder.end()]
}

describe.each([
  ['byte-level', readPart('qwen3', 'tokenizer')],
  ['SentencePiece', sentencePiece()],
])('%s', (_, tokenizer) => {
  const model = createModel({ tokenizer })
  const library = new Tokenizer(tokenizer, { clean_up_tokenization_spaces: false })

  test('text is encoded as the library does, and comes back in whole characters', () => {
    const property = fc.property(anyText, (text) => {
      const whole = `hi ${text}<|im_end|></s> hi`
      const ids = model.encode(whole)
      expect(ids).toEqual(library.encode(whole, { add_special_tokens: false }).ids)
      const deltas = oneByOne(model.createDecoder(), ids)
      expect(deltas.join('')).toBe(library.decode(ids))
      expect(deltas.every((delta) => delta.isWellFormed())).toBe(true)
    })
    fc.assert(property, seeded)
  })

  test('any ids, broken characters included, read as in a whole decode', () => {
    const id = fc.oneof(fc.nat(265), fc.nat(library.get_vocab().size - 1))
    const property = fc.property(fc.array(id, { minLength: 1, maxLength: 12 }), (ids) => {
      expect(oneByOne(model.createDecoder(), ids).join('')).toBe(library.decode(ids))
    })
    fc.assert(property, seeded)
  })

  test.each([-1, 1.5, 9_999_999, '7'])('the id %j is refused by name', (id) => {
    expect(() => model.decode([id])).toThrow(`Token id ${JSON.stringify(id)} is not in the vocabulary`)
  })

  test("a tensor's bigint is refused with the cure", () => {
    expect(() => model.decode([7n])).toThrow(/^Token id 7 .* It must be a number, not bigint/)
  })
})

test('a text that goes on from a prompt keeps its first space', () => {
  const model = createModel({ tokenizer: sentencePiece() })
  const ids = model.encode('hi hi')
  expect(model.createDecoder().push(ids)).toBe('hi hi')
  expect(model.createDecoder(ids).push(ids)).toBe(' hi hi')
})
