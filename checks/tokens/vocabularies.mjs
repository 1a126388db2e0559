// Encoding and incremental decoding against the Rust tokenizers library, on real vocabularies.
// Usage: node checks/tokens/vocabularies.mjs TOKENIZER_JSON...
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { loadModel } from 'unbraid/tokens'
import { WORDS } from '../round-trip/turns.mjs'
import { python } from './python.mjs'

const CONTROLS = ['<|im_end|>', '<think>', '<|end|>', '</s>', '<end_of_turn>']
const piece = fc.oneof(fc.constantFrom(...WORDS, ...CONTROLS), fc.string({ unit: 'grapheme-composite', maxLength: 3 }))
const texts = fc.sample(fc.array(piece, { maxLength: 12 }), { numRuns: 1000, seed: 3 }).map((pieces) => pieces.join(''))

for (const tokenizer of process.argv.slice(2)) {
  const model = await loadModel(tokenizer)
  for (const [n, { ids, text }] of python('vocabulary.py', { tokenizer, texts }).entries()) {
    const decoder = model.createDecoder()
    assert.equal(ids.map((id) => decoder.push([id])).join('') + decoder.end(), text)
    assert.deepEqual(model.encode(texts[n]), ids, `${tokenizer} encodes ${JSON.stringify(texts[n])} differently`)
  }
  console.log(`${tokenizer}: ${texts.length} texts encode and decode the same`)
}
