import { describe, expect, test } from 'vitest'
import {
  checkAdjustOptions,
  defineFormat,
  engineNames,
  formats,
  isChatRaw,
  json,
  parse,
  resolveFormat,
} from '../../src/index.ts'
import {
  adjust,
  CLOSED,
  messages,
  named,
  OPEN,
  refusal,
  response_format,
  schema,
  schemasOf,
  thrownBy,
  tools,
} from './helpers.ts'

describe('raw text', () => {
  test.each([
    ['vllm', { skip_special_tokens: false, spaces_between_special_tokens: false, return_prompt_text: true }],
    [
      'sglang',
      {
        skip_special_tokens: false,
        separate_reasoning: false,
        chat_template_kwargs: { spaces_between_special_tokens: false },
      },
    ],
    ['trtllm', { skip_special_tokens: false, spaces_between_special_tokens: false }],
    ['dynamo', { skip_special_tokens: false }],
    ['llama.cpp', { reasoning_format: 'none' }],
  ])('%s gets its own fields and no others', (engine, fields) => {
    expect(adjust({}, { engine }).request).toEqual({ model: 'm', messages, ...fields })
  })

  test.each(formats.map(({ id }) => id))(
    '%s keeps special tokens with no tools and thinking off, and strips them',
    (format) => {
      const { request, parserOptions } = adjust(
        { skip_special_tokens: true, reasoning_effort: 'none' },
        { format, startsIn: 'content' },
      )
      expect(request.skip_special_tokens).toBe(false)
      expect(parserOptions.tools).toEqual([])
      expect(parse(`408${resolveFormat({ format }).stops[0]}`, parserOptions)).toMatchObject({
        reasoning: '',
        content: '408',
      })
    },
  )

  test.each(['vllm', 'sglang', 'trtllm', 'dynamo'])(
    '%s is shown the tools under any choice, which the parser gets as it was',
    (engine) => {
      for (const tool_choice of ['auto', 'none', 'required', named('now')]) {
        const { request, parserOptions } = adjust({ tools, tool_choice }, { engine })
        expect(request.tools).toBe(tools)
        expect(request.tool_choice).toBe(engine === 'vllm' ? 'none' : 'auto')
        expect(parserOptions.toolChoice).toEqual(tool_choice)
      }
    },
  )

  test('a strict engine is not sent the fields of others', () => {
    const { request, codes } = adjust({ no_stop_trim: true, top_k: 5 }, { engine: 'dynamo' })
    expect(request).toEqual({ model: 'm', messages, top_k: 5, skip_special_tokens: false })
    expect(codes).toEqual(['field-dropped'])
  })

  test('a chat route that cannot be raw is known beforehand, and warned about', () => {
    const raw = (format) => engineNames.filter((engine) => isChatRaw(resolveFormat({ format }), engine))
    expect(raw('harmony')).toEqual(['sglang', 'dynamo'])
    expect(raw('kimi-k3')).toEqual(['sglang', 'trtllm', 'dynamo'])
    expect(raw('mistral')).toEqual(['vllm', 'sglang', 'trtllm', 'dynamo'])
    expect(raw('qwen3')).toEqual(['vllm', 'sglang', 'trtllm', 'dynamo', 'llama.cpp'])
    const own = defineFormat({ ...resolveFormat({ format: 'qwen3' }), request: { completionsOn: ['vllm', 'dynamo'] } })
    expect(raw(own)).toEqual(['sglang', 'trtllm', 'llama.cpp'])
    expect(adjust({}, { format: 'kimi-k3' }).codes).toEqual(['chat-not-raw'])
  })
})

describe('fields that ask for nothing', () => {
  test.each(engineNames)('null, as SDKs send it, is no request to %s', (engine) => {
    const fields = 'tools tool_choice stop response_format reasoning_effort chat_template_kwargs store guided_json'
    const nulls = Object.fromEntries(fields.split(' ').map((field) => [field, null]))
    const { parserOptions, warnings } = adjust(nulls, { engine })
    expect({ parserOptions, warnings }).toEqual({ parserOptions: adjust({}, { engine }).parserOptions, warnings: [] })
  })

  test('a text format passes through, unless a tag takes its place', () => {
    const response_format = { type: 'text' }
    expect(adjust({ response_format }).request.response_format).toEqual(response_format)
    expect(adjust({ response_format, tools }).tag).toEqual(adjust({ tools }).tag)
  })
})

describe("another engine's constraint", () => {
  test('is respelled for an engine that would refuse it, even with no backend', () => {
    const { request, codes } = adjust({ guided_regex: 'a+' }, { engine: 'trtllm', grammarBackend: 'none' })
    expect([request.guided_regex, request.response_format]).toEqual([undefined, { type: 'regex', regex: 'a+' }])
    expect(codes).toEqual(['format-not-enforced'])
  })

  test('a top-level structural_tag is not overwritten', () => {
    const own = { type: 'structural_tag', format: { type: 'any_text' } }
    const { request } = adjust({ tools, structural_tag: JSON.stringify(own) })
    expect([request.structural_tag, request.response_format]).toEqual([undefined, own])
  })
})

describe('stops', () => {
  test("a caller's stop strings end the answer only", () => {
    const { request, parserOptions } = adjust({ stop: 'END' })
    expect(request).not.toHaveProperty('stop')
    expect(parse('<think>END?</think>a END b', parserOptions)).toMatchObject({ reasoning: 'END?', content: 'a ' })
  })

  test("a format's stop tokens are added, as ids where they are known", () => {
    expect(adjust({ stop_token_ids: [7] }, { format: 'harmony' }).request.stop_token_ids).toEqual([7, 200002, 200012])
    expect(adjust({}, { format: 'glm-4.7' }).request.stop).toEqual(['<|user|>', '<|observation|>'])
    const { request } = adjust({}, { format: 'glm-4.7', stopTokenIds: [1, 2] })
    expect([request.stop, request.stop_token_ids]).toEqual([undefined, [1, 2]])
  })
})

describe('hooks', () => {
  test("the format's hook runs, then the caller's, with no tools too", () => {
    const request = { hook: (asked) => ({ ...asked, seen: ['format'] }) }
    const format = defineFormat({
      id: 'a',
      turn: '<a>',
      stops: [],
      call: { open: '<f {name}>', close: '</f>', body: json() },
      request,
    })
    const adjusted = adjust({}, { format, hook: (asked) => void asked.seen.push('caller') })
    expect(adjusted.request.seen).toEqual(['format', 'caller'])
    expect(adjusted.parserOptions.format).toBe(format)
  })

  test('the constraint that a hook leaves is the one that is sent', () => {
    const own = { type: 'structural_tag', format: { type: 'any_text' } }
    const rewritten = (to) =>
      adjust({ response_format: { type: 'json_object' } }, { hook: (asked) => ({ ...asked, response_format: to }) })
    expect(rewritten(own).request.response_format).toBe(own)
    expect(schemasOf(rewritten(response_format).tag)).toEqual([schema])
  })

  test('a hook may edit its copy in place', () => {
    const hook = (asked) => {
      asked.top_k = 5
    }
    expect(adjust({}, { hook }).request.top_k).toBe(5)
  })

  test.each([async (asked) => asked, () => ({ top_k: 1 })])('a hook that loses the request is refused', (hook) => {
    expect(() => adjust({}, { hook })).toThrow(/"hook" must return the whole request/)
  })

  test("Kimi K3's template is told the real choice", () => {
    const { request } = adjust({ tools, tool_choice: named('now') }, { format: 'kimi-k3' })
    expect(request.chat_template_kwargs).toEqual({ tool_choice: 'required' })
  })
})

describe('completions', () => {
  const complete = (fields, options) =>
    adjust(fields, { route: 'completions', prompt: `<s>${OPEN}`, bosToken: '<s>', ...options })

  test('the body holds the prompt, the sampling fields and the same tag as on chat', () => {
    const fields = { tools, tool_choice: 'required', reasoning_effort: 'low', temperature: 0, max_completion_tokens: 9 }
    const { request, parserOptions } = complete(fields)
    const chat = adjust(fields, { prompt: OPEN })
    expect(parserOptions).toEqual(chat.parserOptions)
    expect(request).toEqual({
      ...{
        model: 'm',
        prompt: `<s>${OPEN}`,
        temperature: 0,
        max_tokens: 9,
        response_format: chat.request.response_format,
      },
      ...{ skip_special_tokens: false, spaces_between_special_tokens: false, add_special_tokens: false },
    })
  })

  test('an engine that adds a first token itself is not sent a second', () => {
    expect(complete({}, { engine: 'sglang' }).request.prompt).toBe(OPEN)
  })

  test('max_tokens fills the context, or is assumed with a warning', () => {
    expect(complete({}, { promptIds: [1, 2], contextLength: 1066 }).request).toMatchObject({
      prompt: [1, 2],
      max_tokens: 1000,
    })
    expect(complete({})).toMatchObject({ request: { max_tokens: 4096 }, codes: ['max-tokens-assumed'] })
  })

  test('llama.cpp gets the markers to keep, and the schema at the top', () => {
    const { request } = complete({ response_format }, { engine: 'llama.cpp', format: 'harmony', prompt: CLOSED })
    expect(request.preserved_tokens).toEqual(expect.arrayContaining(['<|channel|>', '<|message|>', '<|end|>']))
    expect([request.json_schema, request.response_format, request.max_tokens]).toEqual([schema, undefined, undefined])
  })
})

describe('history', () => {
  const call = (id, name = 'now', text = '{}') => ({ id, type: 'function', function: { name, arguments: text } })
  const round = (...calls) => [
    { role: 'assistant', content: null, tool_calls: calls },
    ...calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' })),
  ]
  const idsIn = (history, format) =>
    adjust({ messages: history }, { format }).request.messages.flatMap(
      (each) => each.tool_call_id ?? each.tool_calls?.map(({ id }) => id) ?? [],
    )

  test.each(['reasoning', 'reasoning_content'])('%s goes up under the name that the engine reads', (field) => {
    const sent = (engine) =>
      adjust({ messages: [{ role: 'assistant', [field]: 'hm' }] }, { engine }).request.messages[0]
    expect(sent('vllm')).toEqual({ role: 'assistant', reasoning: 'hm', reasoning_content: 'hm' })
    expect(sent('llama.cpp')).toEqual({ role: 'assistant', reasoning_content: 'hm' })
  })

  test("Kimi K2's ids count over the conversation, even where the caller's repeat", () => {
    const [a, b, c] = ['functions.now:0', 'functions.get_weather:1', 'functions.now:2']
    expect(idsIn([...round(call('x'), call('x', 'get_weather')), ...round(call('x'))], 'kimi-k2')).toEqual([
      a,
      b,
      a,
      b,
      c,
      c,
    ])
  })

  test("Kimi K2's own ids go back as they came, and others count on from them", () => {
    const [own, next] = ['functions.now:7', 'functions.now:8']
    expect(idsIn([...round(call(own)), ...round(call(own))], 'kimi-k2')).toEqual([own, own, next, next])
  })

  test("Mistral's ids become nine letters or digits, and stay apart", () => {
    const ids = idsIn(round(call('abcdefgh1'), call('call_1'), call('call-1')), 'mistral')
    expect(ids[0]).toBe('abcdefgh1')
    expect(ids.slice(3)).toEqual(ids.slice(0, 3))
    expect(new Set(ids.filter((id) => /^[a-z\d]{9}$/i.test(id))).size).toBe(3)
  })

  test('the arguments of a cut call become {}, and messages that are fine are not copied', () => {
    const history = [...round(call('a')), ...round(call('b', 'now', '{"city": "Pa'))]
    const { request, warnings } = adjust({ messages: history })
    expect(request.messages[0]).toBe(history[0])
    expect(request.messages[2].tool_calls).toEqual([call('b')])
    expect(warnings).toEqual([
      { code: 'history-repaired', message: expect.stringContaining('messages[2].tool_calls[0]') },
    ])
  })
})

describe('bad input', () => {
  test.each([
    [{ messages: 'Hi' }, 'messages'],
    [{ messages: [null] }, 'messages[0]'],
    [{ tool_choice: 'required' }, 'tool_choice'],
    [{ tools, tool_choice: named('constructor') }, 'tool_choice'],
    [{ tools, tool_choice: 'any' }, 'tool_choice'],
    [{ tools: {} }, 'tools'],
    [{ tools: [{ type: 'custom' }] }, 'tools[0]'],
    [{ parallel_tool_calls: 'no' }, 'parallel_tool_calls'],
    [{ stop: [1] }, 'stop'],
    [{ reasoning_effort: 'lots' }, 'reasoning_effort'],
    [{ chat_template_kwargs: [] }, 'chat_template_kwargs'],
    [{ response_format: { type: 'yaml' } }, 'response_format.type'],
    [{ response_format: { type: 'json_schema', json_schema: { name: 'x' } } }, 'response_format.json_schema.schema'],
  ])('%j is a 400 that names %s, with tags off too', (fields, param) => {
    expect(thrownBy(() => adjust(fields, { structuralTag: false }))).toMatchObject(refusal(param))
  })

  test.each([
    [{ engine: 'tgi' }, /vllm, sglang/],
    [{ grammarBackend: 'outlines' }, /"grammarBackend" must be one of/],
    [{ structural_tag: true }, /Did you mean "structuralTag"/],
    [{ structuralTag: { any_order: true } }, /"structuralTag.any_order".*"structuralTag.toolArgumentsAnyOrder"/],
    [{ structuralTag: { scope: 'never' } }, /"structuralTag.scope" must be one of always, auto/],
    [{ structuralTag: 'yes' }, /must be true or false, or an object/],
    [{ structuralTag: { toolArgumentsAnyOrder: true }, xgrammarVersion: '0.2.2' }, /needs xgrammar 0.2.3/],
    [{ structuralTag: { reasoningBoundary: 'structural_tag' }, engineParsesReasoning: true }, /reasoningBoundary/],
    [{ xgrammarVersion: 'new' }, /must be a version/],
  ])('the options %j are refused at once', (options, message) => {
    expect(() => checkAdjustOptions(options)).toThrow(message)
    expect(thrownBy(() => adjust({}, options)).name).toBe('OptionsError')
  })
})
