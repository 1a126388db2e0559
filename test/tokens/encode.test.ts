import { Tokenizer } from '@huggingface/tokenizers'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { createModel } from '../../src/tokens/index.ts'
import { sentencePiece } from './models.ts'

test('text encoded a stretch at a time, new or remembered, has the ids that the library gives the whole', () => {
  const tokenizer = sentencePiece()
  Object.assign(tokenizer.added_tokens[3], { lstrip: true })
  Object.assign(tokenizer.added_tokens[4], { rstrip: true })
  const model = createModel({ tokenizer })
  const library = new Tokenizer(tokenizer, {})
  const texts = fc.string({ unit: fc.constantFrom('hi', ' ', 'h', '<s>', '</s>', '[INST]', '[/INST]') })
  fc.assert(
    fc.property(texts, (text) => {
      const ids = model.encode(text)
      expect(ids).toEqual(library.encode(text, { add_special_tokens: false }).ids)
      ids.fill(0) // What the caller does with them must not reach the cache.
    }),
    { seed: 1, numRuns: 500 },
  )
})
