/** Prefills, histories and thinking defaults mean the same on each engine. What each engine does was seen on the real one, or read in TensorRT-LLM's source. */
import { describe, expect, test } from 'vitest'
import { createFetch, parse, promptRequest } from '../../src/index.ts'
import { adjust, messages, weather } from './helpers.ts'

const prefilled = (content, more = {}) => ({
  messages: [...messages, { role: 'assistant', content, ...more }],
  continue_final_message: true,
})

describe('a prefill', () => {
  const thought = { reasoning_content: 'Hm.' }
  test.each([
    [{ format: 'qwen3-coder', model: 'Qwen3.8-27B' }, 'Up', {}, 'Up', false],
    [{ format: 'qwen3-coder', model: 'Qwen3.8-27B' }, 'Up', thought, 'Hm.\n</think>\n\nUp'],
    [{ format: 'qwen3-coder', model: 'Qwen3.8-27B' }, '<think>\nSo', {}, 'So'],
    [{ format: 'qwen3', model: 'Qwen3-8B' }, [{ type: 'text', text: 'Up' }], {}, 'Up'],
    [{ format: 'qwen3', model: 'Qwen3-8B' }, 'Up', thought, '<think>\nHm.\n</think>\n\nUp'],
    [{ format: 'qwen3', model: 'QwQ-32B' }, 'Up', {}, '\n</think>\n\nUp'],
    [{ format: 'glm-4.7' }, 'So</think>Up', {}, 'So</think>Up'],
    [{ format: 'harmony' }, 'Up', {}, '<|channel|>final<|message|>Up'],
    [
      { format: 'harmony' },
      'Up',
      thought,
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Up',
    ],
  ])('SGLang appends it to a new turn, so with %j, %j and %j it gets %j', (options, text, more, written, isOn) => {
    const { request } = adjust(prefilled(text, more), { ...options, engine: 'sglang' })
    expect(request.messages.at(-1)).toEqual({ role: 'assistant', content: written })
    expect(request.chat_template_kwargs.enable_thinking).toBe(isOn)
  })

  test('a template is given it as it came', () => {
    const asked = prefilled('Up')
    expect(promptRequest(asked, { format: 'harmony', engine: 'sglang' }).messages).toEqual(asked.messages)
    expect(adjust(asked).request).toMatchObject({ ...asked, add_generation_prompt: false })
  })

  test('what follows it needs no header, even with no prompt at hand', () => {
    const { parserOptions } = adjust(prefilled('Up'), { format: 'harmony', engine: 'dynamo' })
    expect(parse(' north<|return|>', parserOptions)).toMatchObject({ content: ' north', diagnostics: [] })
  })

  test('TensorRT-LLM has no field for it, but hands a variable to the renderer', () => {
    const { request } = adjust(prefilled('Up'), { engine: 'trtllm' })
    expect(request).not.toHaveProperty('continue_final_message')
    expect(request).toMatchObject({
      add_generation_prompt: false,
      chat_template_kwargs: { continue_final_message: true },
    })
  })

  test('where vLLM closes it, it is written after the prompt of a new turn and sent to completions', async () => {
    const idsOf = (text) => [...text].map((character) => character.codePointAt(0))
    const turn = '<｜User｜>Hi<｜Assistant｜><think>'
    const prompts = []
    const routes = {
      '/tokenize': ({ prompt, messages: [, last] = [] }) => ({
        tokens: idsOf(prompt ?? (last ? `${turn}</think>${last.content}<｜end▁of▁sentence｜>` : turn)),
      }),
      '/detokenize': ({ tokens }) => ({ prompt: String.fromCodePoint(...tokens) }),
      '/v1/completions': ({ prompt }) => {
        prompts.push(String.fromCodePoint(...prompt))
        return { choices: [{ index: 0, text: ' north', finish_reason: 'stop' }] }
      },
    }
    const fetch = async (url, { body }) => {
      const answer = routes[new URL(url).pathname]?.(JSON.parse(body))
      return Response.json(answer ?? {}, { status: answer ? 200 : 404 })
    }
    const body = JSON.stringify({ model: 'DeepSeek-V4-Flash', max_tokens: 9, ...prefilled('Up') })
    const response = await createFetch({ engine: 'vllm', fetch })('http://engine.test/v1/chat/completions', {
      method: 'POST',
      body,
    })
    expect((await response.json()).choices[0].message.content).toBe(' north')
    expect(prompts).toEqual([`${turn}</think>Up`])
  })
})

describe('the history', () => {
  const call = (id) => ({ id, type: 'function', function: { name: 'get_weather', arguments: '{}' } })
  const result = (id) => ({ role: 'tool', tool_call_id: id, content: id })
  const calling = {
    role: 'assistant',
    content: 'Wait.',
    reasoning_content: 'Both.',
    tool_calls: [call('a'), call('b')],
  }
  const asked = { messages: [...messages, calling, result('b'), result('a')] }
  const sent = (options) => adjust(asked, options).request.messages.slice(1)

  test("gpt-oss's template writes one call a message, and on SGLang reads reasoning only as content", () => {
    const rest = [result('a'), { role: 'assistant', tool_calls: [call('b')] }, result('b')]
    expect(sent({ format: 'harmony', engine: 'dynamo' })).toEqual([{ ...calling, tool_calls: [call('a')] }, ...rest])
    expect(sent({ format: 'harmony', engine: 'sglang' })).toEqual([
      { role: 'assistant', content: 'Both.\n\nWait.', tool_calls: [call('a')] },
      ...rest,
    ])
  })

  test("on SGLang, Mistral's reasoning goes in its markup, for the models that have it", () => {
    const contentFor = (model) => sent({ format: 'mistral', model, engine: 'sglang' })[0].content
    expect(contentFor('Ministral-3-14B-Reasoning-2512')).toBe('[THINK]Both.[/THINK]Wait.')
    expect(contentFor('Mistral-Nemo-Instruct-2407')).toBe('Wait.')
  })

  test('a tool gets an empty description only where the template needs one', () => {
    expect(adjust({ tools: [weather] }, { format: 'harmony' }).request.tools[0].function.description).toBe('')
    expect(adjust({ tools: [weather] }).request.tools).toEqual([weather])
  })
})

describe('thinking', () => {
  test.each([
    ['deepseek-v4', 'vllm', 'reasoning'],
    ['deepseek-v4', 'dynamo', 'reasoning'],
    ['deepseek-v4', 'sglang', 'content'],
    ['deepseek-v3.2', 'vllm', 'content'],
  ])('unsaid, %s keeps the default of %s, and is taken to start in %s', (format, engine, assume) => {
    const { request, parserOptions } = adjust({}, { format, engine })
    expect([request.chat_template_kwargs?.thinking, parserOptions.assume]).toEqual([undefined, assume])
  })

  test("the engine's default is said where a template with another may be rendered", () => {
    const { request } = adjust({}, { format: 'deepseek-v4', engine: 'dynamo', chatTemplate: '{{ thinking }}' })
    expect(request.chat_template_kwargs).toEqual({ thinking: true })
  })

  test('Ministral has no switch, and its tokenizer refuses an effort', () => {
    const { request, codes } = adjust(
      { reasoning_effort: 'none' },
      { format: 'mistral', model: 'Ministral-3-14B-Reasoning-2512' },
    )
    expect([request.reasoning_effort, request.chat_template_kwargs, codes]).toEqual([
      undefined,
      undefined,
      ['thinking-not-switchable'],
    ])
  })

  test.each([
    ['glm-4.7', undefined, { enable_thinking: true }, ['field-dropped']],
    ['glm-4.7', '{{ enable_thinking }}', { enable_thinking: true }, []],
    ['glm-4.7', '{{ enable_thinking }}{{ reasoning_effort }}', { enable_thinking: true, reasoning_effort: 'high' }, []],
    ['mistral', undefined, undefined, ['field-dropped']],
    ['inkling', undefined, { reasoning_effort: 'high' }, []],
  ])(
    'TensorRT-LLM gets no variable that may go unread: %s with the template %s',
    (format, chatTemplate, variables, warned) => {
      const { request, codes } = adjust({ reasoning_effort: 'high' }, { format, chatTemplate, engine: 'trtllm' })
      expect([request.chat_template_kwargs, request.reasoning_effort, codes]).toEqual([variables, 'high', warned])
    },
  )
})
