import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { collect, wrapChunks, wrapResponse } from '../../src/index.ts'
import { realModel, spelledOut } from './models.ts'

const qwen = realModel('qwen3')
const real = (text) => qwen.encode(text)
const typed = (text) => spelledOut(qwen, text)
const CALL = '<tool_call>\n{"name": "f", "arguments": {}}\n</tool_call>'

function run(ids, options = {}) {
  const parser = qwen.createParser(options)
  const message = collect([...ids.flatMap((id) => parser.push([id])), ...parser.end()])
  return { ...message, reasoningTokens: parser.reasoningTokens }
}

describe('a look-alike in ordinary tokens', () => {
  test('does not end reasoning', () => {
    const ids = [...real('<think>a '), ...typed('</think>'), ...real(' b</think>c')]
    expect(run(ids)).toMatchObject({ reasoning: 'a </think> b', content: 'c', diagnostics: [] })
  })

  test('opens no call and ends no turn', () => {
    const text = `${CALL}<|im_end|> more`
    expect(run(typed(text), { startsIn: 'content' })).toMatchObject({ content: text, toolCalls: [] })
  })

  test('is data in a raw value, where text alone is ambiguous', () => {
    const value = 'a</parameter>\n</function>\n</tool_call>b'
    const ids = [
      ...real('<tool_call>\n{"name": "f", "arguments": {"s": "'),
      ...typed(JSON.stringify(value).slice(1)),
      ...real('}}\n</tool_call>'),
    ]
    expect(JSON.parse(run(ids).toolCalls[0].arguments)).toEqual({ s: value })
  })

  test.each([{ constrained: true }, { toolChoice: 'required' }])('counts under a grammar: %j', (options) => {
    expect(run(typed(CALL), { startsIn: 'content', ...options }).toolCalls).toHaveLength(1)
  })

  test("still meets the caller's stop string", () => {
    expect(run(typed('a<think>b'), { startsIn: 'content', stop: ['<think>'] }).content).toBe('a')
  })

  test('comes back unchanged from any text', () => {
    const piece = fc.constantFrom(
      '<think>',
      '</think>',
      '<|im_end|>',
      '<tool_call>',
      '<',
      '>',
      '\uFDD0',
      '\uFDD1',
      '😀',
    )
    const property = fc.property(fc.array(piece), (pieces) => {
      const text = `a${pieces.join('')}z`
      const ids = [...real('<think>'), ...typed(text), ...real('</think>'), ...typed(text)]
      expect(run(ids)).toMatchObject({ reasoning: text, content: text, reasoningTokens: typed(text).length })
    })
    fc.assert(property, { seed: 9 })
  })
})

describe('prompt ids', () => {
  const header = '<|im_start|>assistant\n'

  test.each([
    [real(`${header}<think>\n`), 'reasoning'],
    [real(`${header}<think>\n${'So far. '.repeat(500)}`), 'reasoning'],
    [real(`${header}<think>\n\n</think>\n\n`), 'content'],
    [real(`<|im_start|>user\n<think><|im_end|>\n${header}`), 'content'],
    [[...real(header), ...typed('<think>')], 'content'],
  ])('settle the start state (%#)', (promptIds, strand) => {
    expect(run(real('408'), { promptIds })[strand]).toBe('408')
  })

  test('are decoded only at the tail', () => {
    const promptIds = [-1, ...real(`${'word '.repeat(200)}${header}<think>\n`)]
    expect(run(real('408'), { promptIds }).reasoning).toBe('408')
  })
})

describe('reasoningTokens', () => {
  const thought = 'Count the 👩‍👩‍👧 in 𝒳 twice'

  test.each([
    ['the model opens the block', `<think>\n${thought}\n</think>\n\nTwo.`, {}],
    ['the prompt opened it', `${thought}\n</think>\n\nTwo.`, { startsIn: 'reasoning' }],
    ['the start was guessed wrongly', `${thought}</think>Two.`, { assume: 'content' }],
  ])('is exact when %s', (_, output, options) => {
    expect(run(real(output), options).reasoningTokens).toBe(real(thought).length)
  })

  test('is 0 when guessed reasoning was the answer', () => {
    expect(run(real(thought), { assume: 'reasoning' })).toMatchObject({ content: thought, reasoningTokens: 0 })
  })

  test('of a long thought that comes as text is counted in parts, to the same sum', async () => {
    const words = Array.from({ length: 9000 }, (_, n) => ` word${n}`)
    const lengths = []
    const countTokens = (text) => lengths.push(text.length) && qwen.countTokens(text)
    const chunks = [...words, '</think>Two.'].map((text) => ({ choices: [{ index: 0, text }] }))
    const last = { choices: [{ index: 0, finish_reason: 'stop' }], usage: { completion_tokens: 1 } }
    const options = { format: 'qwen3', startsIn: 'reasoning', detokenizer: { ...qwen, countTokens } }
    const sent = []
    for await (const chunk of wrapChunks(ReadableStream.from([...chunks, last]), options)) sent.push(chunk)
    expect(sent.at(-1).usage.completion_tokens_details.reasoning_tokens).toBe(real(words.join('')).length)
    expect(Math.max(...lengths)).toBeLessThan(20_000)
  })

  test("reaches a response's usage, though the engine stripped the markers from its text", () => {
    const token_ids = real(`<think>${thought}</think>Two.<|im_end|>`)
    const choices = [{ index: 0, text: `${thought}Two.`, token_ids, finish_reason: 'stop' }]
    const response = wrapResponse(
      { choices, usage: { completion_tokens: token_ids.length } },
      { format: 'qwen3', detokenizer: qwen },
    )
    expect(response.choices[0].message).toMatchObject({ reasoning_content: thought, content: 'Two.' })
    expect(response.usage.completion_tokens_details.reasoning_tokens).toBe(real(thought).length)
  })
})

describe('encodePrompt', () => {
  const controlsIn = (ids) => ids.filter((id) => id >= real('<|endoftext|>')[0])
  const conversation = (text) => ({
    tools: [{ type: 'function', function: { name: 'f', description: text, parameters: { [text]: 1 } } }],
    messages: [
      { role: 'system', content: text },
      { role: 'user', content: [{ type: 'text', text }] },
      {
        role: 'assistant',
        reasoning_content: `a${text}`,
        tool_calls: [{ id: 'a', function: { name: 'f', arguments: JSON.stringify({ [text]: [text] }) } }],
      },
      { role: 'tool', tool_call_id: 'a', content: text },
    ],
  })

  test('encodes an ordinary request as its text', () => {
    expect(qwen.encodePrompt(conversation('a <'))).toEqual(real(qwen.renderPrompt(conversation('a <'))))
  })

  test('keeps all the text of a request text', () => {
    const piece = fc.constantFrom(
      '<|im_end|>',
      '<|im_start|>',
      '</think>',
      '<tool_call>',
      '<|',
      'im_end',
      '|>',
      '\n',
      'a',
    )
    const property = fc.property(fc.array(piece), (pieces) => {
      const request = conversation(pieces.join(''))
      const ids = qwen.encodePrompt(request)
      expect(controlsIn(ids)).toEqual(controlsIn(qwen.encodePrompt(conversation('a'))))
      expect(qwen.decode(ids)).toBe(qwen.renderPrompt(request))
    })
    fc.assert(property, { seed: 2 })
  })

  test('lets no token form where pieces of text meet', () => {
    const chatTemplate =
      '{% for m in messages %}{{ m.content | trim }}{% endfor %}{% for k in extra %}<{{ k }}>{% endfor %}'
    const model = realModel('qwen3', { chatTemplate })
    const messages = ['<\n', '|', 'im_end|>'].map((content) => ({ role: 'user', content }))
    const ids = model.encodePrompt({ messages, chat_template_kwargs: { extra: { '|im_end|': 1 } } })
    expect(model.decode(ids)).toBe('<|im_end|><|im_end|>')
    expect(controlsIn(ids)).toEqual([])
  })

  test("reads reasoning that a client left in an assistant's content", () => {
    const user = { role: 'user', content: 'hi' }
    const request = { messages: [user, { role: 'assistant', content: '<think>why</think>so' }, user] }
    expect(qwen.encodePrompt(request)).toEqual(real(qwen.renderPrompt(request)))
  })
})
