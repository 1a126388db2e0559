import { describe, expect, test } from 'vitest'
import { adjustRequest, formats, parse, promptRequest } from '../../src/index.ts'
import { adjust, afterTool, CLOSED, messages, named, nodesOf, OPEN, response_format, tools } from './helpers.ts'

const guessOf = (fields, options) => adjust(fields, options).parserOptions.assume
const kwargs = (chat_template_kwargs) => ({ chat_template_kwargs })

describe('the start state', () => {
  test.each([
    ['qwen3', 'Qwen3-8B', {}, 'content'],
    ['qwen3', 'Qwen3-8B', { enable_thinking: true }, 'content'],
    ['qwen3', 'Qwen2.5-7B-Instruct', { enable_thinking: true }, 'content'],
    ['qwen3', 'QwQ-32B', { enable_thinking: false }, 'reasoning'],
    ['qwen3-coder', 'Qwen3.5-27B', {}, 'reasoning'],
    ['qwen3-coder', 'Qwen3.5-27B', { enable_thinking: false }, 'content'],
    ['qwen3-coder', 'Qwen3.5-27B', { enable_thinking: 'false' }, 'reasoning'],
    ['qwen3-coder', 'Qwen3.5-2B', {}, 'content'],
    ['qwen3-coder', 'Qwen3.5-2B', { enable_thinking: true }, 'reasoning'],
    ['qwen3-coder', 'Qwen3-Coder-30B-A3B-Instruct', { enable_thinking: true }, 'content'],
    ['glm-4.5', 'm', { enable_thinking: true }, 'content'],
    ['glm-4.7', 'm', {}, 'reasoning'],
    ['glm-4.7', 'm', { enable_thinking: false }, 'content'],
    ['glm-4.7', 'm', { thinking: false }, 'reasoning'],
    ['glm-4.7', 'GLM-5.3', { enable_thinking: false }, 'reasoning'],
    ['kimi-k2', 'Kimi-K2.5', {}, 'reasoning'],
    ['kimi-k2', 'Kimi-K2.5', { thinking: false }, 'content'],
    ['kimi-k2', 'Kimi-K2-Instruct', { thinking: true }, 'content'],
    ['kimi-k3', 'm', {}, 'reasoning'],
    ['kimi-k3', 'm', { thinking: false }, 'content'],
    ['deepseek-v3', 'DeepSeek-V3', {}, 'content'],
    ['deepseek-v3', 'DeepSeek-R1', {}, 'reasoning'],
    ['deepseek-v3.1', 'm', {}, 'content'],
    ['deepseek-v3.1', 'm', { thinking: true }, 'reasoning'],
    ['deepseek-v3.2', 'm', { thinking_mode: 'thinking' }, 'reasoning'],
    ['deepseek-v4', 'm', { thinking_mode: 'chat' }, 'content'],
    ['deepseek-v4.1', 'm', { thinking: true }, 'reasoning'],
    ['gemma-4', 'm', { enable_thinking: true }, 'content'],
    ['minimax-m2', 'm', { enable_thinking: false }, 'reasoning'],
    ['minimax-m3', 'm', {}, 'content'],
    ['minimax-m3', 'm', { thinking_mode: 'enabled' }, 'reasoning'],
    ['minimax-m3', 'm', { thinking_mode: 'disabled' }, 'content'],
    ['mistral', 'm', { reasoning_effort: 'high' }, 'content'],
  ])('%s as %s with %j is guessed to be %s', (format, model, toggles, strand) => {
    expect(guessOf({ model, ...kwargs(toggles) }, { format })).toBe(strand)
  })

  test('after a tool result, Gemma opens reasoning and DeepSeek V3.1 does not', () => {
    const asked = { messages: afterTool, reasoning_effort: 'high' }
    expect(guessOf(asked, { format: 'gemma-4' })).toBe('reasoning')
    expect(guessOf(asked, { format: 'deepseek-v3.1' })).toBe('content')
  })

  test('the option outranks the prompt, the prompt the toggle, and the toggle the template', () => {
    const chatTemplate = '{% if add_generation_prompt %}{% if enable_thinking %}<think>\\n{% endif %}{% endif %}'
    const off = kwargs({ enable_thinking: false })
    expect(guessOf({}, { chatTemplate })).toBe('reasoning')
    expect(guessOf(off, { chatTemplate })).toBe('content')
    expect(parse('hm', adjust(off, { chatTemplate, prompt: OPEN }).parserOptions).reasoning).toBe('hm')
    expect(parse('hm', adjust(off, { prompt: OPEN, startsIn: 'content' }).parserOptions).content).toBe('hm')
  })

  test('think markers in the history part of a template, or closed at once, open nothing', () => {
    expect(guessOf({}, { chatTemplate: '<think>{{ r }} {% if add_generation_prompt %}<think>\\n\\n</think>' })).toBe(
      'content',
    )
  })

  test('a toggle that a hook sets counts', () => {
    const hook = (request) => ({ ...request, ...kwargs({ enable_thinking: false }) })
    expect(guessOf({}, { format: 'glm-4.7', hook })).toBe('content')
  })

  test('with thinking switched off, a free answer gets the tag of a closed prompt', () => {
    expect(adjust({ tools, reasoning_effort: 'none' }).tag).toEqual(adjust({ tools }, { prompt: CLOSED }).tag)
  })

  test('the parser gets only the tail of the prompt', () => {
    expect(adjust({}, { prompt: `a secret<|im_end|>${OPEN}` }).parserOptions.prompt).toBe(OPEN)
  })

  test("Dynamo's chat_template_args are read too", () => {
    expect(guessOf({ chat_template_args: { enable_thinking: false } }, { format: 'glm-4.7' })).toBe('content')
  })

  test('where engines disagree on the default, the toggle is sent in line with any prompt', () => {
    const sent = (options) => adjust({}, { format: 'deepseek-v4', ...options }).request.chat_template_kwargs
    expect(sent({ prompt: '<｜Assistant｜></think>' })).toEqual({ thinking: false })
    expect(sent({ prompt: '<｜Assistant｜><think>' })).toEqual({ thinking: true })
  })

  test('separate_reasoning: false leaves reasoning in the answer', () => {
    const { request, parserOptions } = adjust({ separate_reasoning: false })
    expect(request).not.toHaveProperty('separate_reasoning')
    expect(parse('<think>a</think>b', parserOptions)).toMatchObject({ reasoning: '', content: '<think>a</think>b' })
  })

  test("the format comes from the request's model when nothing else names it", () => {
    expect(adjustRequest({ model: 'Qwen/Qwen3.5-27B', messages }, {}).parserOptions.format).toBe('qwen3-coder')
  })
})

describe('reasoning_effort', () => {
  test.each([
    ['qwen3', 'none', { enable_thinking: false }],
    ['qwen3', 'low', { enable_thinking: true }],
    ['qwen3-coder', 'high', { enable_thinking: true, reasoning_effort: 'xhigh' }],
    ['glm-4.7', 'medium', { enable_thinking: true, reasoning_effort: 'high' }],
    ['deepseek-v3.1', 'high', { thinking: true }],
    ['kimi-k2', 'none', { thinking: false }],
    ['kimi-k3', 'medium', { thinking: true, thinking_effort: 'high' }],
    ['harmony', 'xhigh', { reasoning_effort: 'high' }],
    ['harmony', 'none', { reasoning_effort: 'low' }],
    ['inkling', 'none', { reasoning_effort: 'none' }],
    ['inkling', 'xhigh', { reasoning_effort: 'max' }],
    ['inkling', 0.35, { reasoning_effort: 0.35 }],
    ['gemma-4', 'low', { enable_thinking: true }],
    ['minimax-m3', 'none', { thinking_mode: 'disabled' }],
    ['seed-oss', 'none', { thinking_budget: 0 }],
  ])('%s takes %s as %j', (format, reasoning_effort, variables) => {
    const { request } = adjust({ reasoning_effort }, { format })
    expect(request.chat_template_kwargs).toEqual(variables)
    expect([undefined, variables.reasoning_effort]).toContain(request.reasoning_effort)
    expect(promptRequest({ messages, reasoning_effort }, { format }).chat_template_kwargs).toEqual(variables)
  })

  test("Mistral's switch goes to vLLM at the top level alone, as its tokenizer refuses template variables", () => {
    const asked = { messages, reasoning_effort: 'low' }
    const { request } = adjust(asked, { format: 'mistral' })
    expect([request.reasoning_effort, request.chat_template_kwargs]).toEqual(['high', undefined])
    for (const other of [
      promptRequest(asked, { format: 'mistral' }),
      adjust(asked, { format: 'mistral', engine: 'llama.cpp' }).request,
    ])
      expect(other.chat_template_kwargs).toEqual({ reasoning_effort: 'high' })
  })

  test("a toggle of the caller's wins", () => {
    const { request } = adjust(
      { reasoning_effort: 'high', ...kwargs({ enable_thinking: false }) },
      { format: 'glm-4.7' },
    )
    expect(request.chat_template_kwargs).toEqual({ enable_thinking: false })
  })

  test.each(['harmony', 'minimax-m2'])('%s cannot be switched off, and says so', (format) => {
    expect(adjust({ reasoning_effort: 'none' }, { format, engine: 'sglang' }).codes).toEqual([
      'thinking-not-switchable',
    ])
  })

  test('a budget goes to the template or the engine that keeps one, and is otherwise warned about', () => {
    const budgeted = (options) => adjust({}, { thinkingBudget: 512, ...options })
    expect(budgeted({ format: 'seed-oss' }).request.chat_template_kwargs).toEqual({ thinking_budget: 512 })
    expect(budgeted({ engine: 'vllm' }).request.thinking_token_budget).toBe(512)
    expect(budgeted({ engine: 'sglang', engineParsesReasoning: true }).request.custom_params).toEqual({
      thinking_budget: 512,
    })
    expect(budgeted({ engine: 'llama.cpp' }).request.thinking_budget_tokens).toBe(512)
    for (const engine of ['dynamo', 'trtllm']) expect(budgeted({ engine }).request.thinking_token_budget).toBe(512)
    expect(budgeted({ engine: 'dynamo', route: 'completions', prompt: 'Hi', contextLength: 9000 }).codes).toEqual([
      'thinking-budget-ignored',
    ])
  })
})

describe('the forced-call trap', () => {
  const forced = { tools, tool_choice: 'required' }
  const call = '<tool_call>\n{"name": "now", "arguments": {}}\n</tool_call>'

  test('with no grammar, the start is as the prompt implies', () => {
    const { parserOptions } = adjust(forced, { prompt: OPEN, grammarBackend: 'none' })
    expect(parse(`hm</think>${call}`, parserOptions)).toMatchObject({ reasoning: 'hm', toolCalls: [{ name: 'now' }] })
  })

  test('a bare schema starts in the answer, although the prompt opened reasoning', () => {
    const { parserOptions, codes } = adjust({ response_format }, { prompt: OPEN, engine: 'dynamo' })
    expect(parse('{"total": 3}', parserOptions)).toMatchObject({ reasoning: '', content: '{"total": 3}' })
    expect(codes).toEqual(['reasoning-skipped'])
  })

  test.each([{}, { engineParsesReasoning: true }])('a tag that lets reasoning through starts in it (%j)', (options) => {
    const { parserOptions } = adjust(forced, { prompt: OPEN, ...options })
    expect(parse(`hm</think>\n\n${call}`, parserOptions)).toMatchObject({
      reasoning: 'hm',
      toolCalls: [{ name: 'now' }],
    })
  })

  test('where the engine may or may not enforce a bare schema, either output is read rightly', () => {
    const { parserOptions } = adjust({ response_format }, { prompt: OPEN, engine: 'trtllm', structuralTag: false })
    expect(parse('{"total": 3}', parserOptions).content).toBe('{"total": 3}')
    expect(parse('hm</think>3', parserOptions)).toMatchObject({ reasoning: 'hm', content: '3' })
  })

  test.each(formats.map(({ id }) => id))('%s reads calls that were forced as JSON', (format) => {
    const read = (text, tool_choice) =>
      parse(text, adjust({ tools, tool_choice, reasoning_effort: 'high' }, { format, engine: 'dynamo' }).parserOptions)
    const expected = { reasoning: '', content: '', toolCalls: [{ name: 'get_weather', arguments: '{"city": "Oslo"}' }] }
    expect(read('[{"name": "get_weather", "parameters": {"city": "Oslo"}}]', 'required')).toMatchObject(expected)
    expect(read('{"city": "Oslo"}', named('get_weather'))).toMatchObject(expected)
  })

  test('a model that never thinks, or a prompt that has closed reasoning, gets no closer in its tag', () => {
    const closers = ({ tag }) => nodesOf(tag, 'tag').filter(({ end }) => end === '</think>')
    expect(closers(adjust({ ...forced, model: 'Qwen2.5-7B-Instruct', reasoning_effort: 'high' }))).toEqual([])
    expect(closers(adjust(forced, { prompt: CLOSED }))).toEqual([])
    expect(closers(adjust(forced, { prompt: OPEN }))).toHaveLength(1)
  })
})

describe('a model that spells its format its own way', () => {
  const optionsFor = (model) => adjustRequest({ model, messages }, { engine: 'vllm' }).parserOptions

  test('is read so with the parser options, also after they were stored', () => {
    const stored = JSON.parse(JSON.stringify(optionsFor('poolside/Laguna-XS.2')))
    expect(parse('Hi.</assistant>', stored).content).toBe('Hi.')
  })

  test('is the only kind whose name they hold', () => {
    expect(optionsFor('zai-org/GLM-4.7')).not.toHaveProperty('model')
  })
})
