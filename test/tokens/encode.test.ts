import { Tokenizer } from '@huggingface/tokenizers'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { createModel } from '../../src/tokens/index.ts'
import { readPart, sentencePiece } from './models.ts'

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

const withMerge = (tokenizer, left, right) => {
  const { vocab, merges } = tokenizer.model
  vocab[left + right] = Object.keys(vocab).length
  merges.push(`${left} ${right}`)
  return tokenizer
}

const withControl = (tokenizer, content) => ({
  ...tokenizer,
  added_tokens: tokenizer.added_tokens.with(1, { ...tokenizer.added_tokens[1], content }),
})

const SPACE_FIRST = [
  { type: 'Prepend', prepend: '▁' },
  { type: 'Replace', pattern: { String: ' ' }, content: '▁' },
]

/** Each with whether a long text can be cut between its words. */
const TOKENIZERS = {
  qwen3: [() => readPart('qwen3', 'tokenizer'), true],
  gptoss: [() => readPart('gptoss', 'tokenizer'), true],
  SentencePiece: [sentencePiece, true],
  'a token that spans words': [() => withMerge(sentencePiece(), '▁hi', '▁h'), false],
  'a control token that spans words': [() => withControl(readPart('qwen3', 'tokenizer'), '<｜end▁of▁text｜>'), true],
  'a space before every text': [
    () => ({ ...sentencePiece(), pre_tokenizer: null, normalizer: { type: 'Sequence', normalizers: SPACE_FIRST } }),
    false,
  ],
}

test.each(Object.keys(TOKENIZERS))("%s: a conversation's turn encodes what is new, and has the whole's ids", (name) => {
  const [make, isCut] = TOKENIZERS[name]
  const tokenizer = make()
  const control = tokenizer.added_tokens[1].content
  const chatTemplate = `{% for m in messages %}{{ m.content }}{{ '${control}' if m.role == 'user' }}{% endfor %}`
  const model = createModel({ tokenizer, chatTemplate, format: 'qwen3' })
  const library = new Tokenizer(tokenizer, {})
  const unit = fc.constantFrom('hi', ' hi', ' h', ' ', "'s", ' The', '\n', '  ', '12', '.', 'e\u0301', '潮', '🌊')
  const content = fc.tuple(fc.string({ unit, minLength: 9 }), fc.nat(600)).map(([text, times]) => text.repeat(times))
  const history = fc.array(fc.record({ role: fc.constantFrom('user', 'assistant'), content }), { maxLength: 4 })
  const sameIds = fc.property(history, (all) => {
    for (const at of all.keys()) {
      const request = { messages: all.slice(0, at + 1) }
      const whole = library.encode(model.renderPrompt(request), { add_special_tokens: false }).ids
      expect(`${model.encodePrompt(request)}`).toBe(`${whole}`)
    }
  })
  fc.assert(sameIds, { seed: 2, numRuns: 15 })

  const messages = ['user', 'assistant'].map((role) => ({ role, content: ' hi h'.repeat(10_000) }))
  model.encodePrompt({ messages })
  const encode = vi.spyOn(Tokenizer.prototype, 'encode')
  model.encodePrompt({ messages: [...messages, { role: 'assistant', content: 'i' }] })
  const encoded = encode.mock.calls.map(([text]) => text).join('').length
  encode.mockRestore()
  expect(encoded).toBeLessThan(isCut ? 10_000 : 51_000)
})

test('a long text gains no space after an added token, where the tokenizer puts one only first', () => {
  const tokenizer = { ...sentencePiece(), normalizer: { type: 'NFKC' } }
  tokenizer.added_tokens.push({ id: 266, content: 'ih', special: false, normalized: true })
  const model = createModel({ tokenizer, format: 'mistral' })
  const text = `[INST]${' hi ihi'.repeat(2000)}`
  expect(model.decode(model.encode(text))).toBe(text)
})
