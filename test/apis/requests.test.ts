import { describe, expect, test } from 'vitest'
import {
  chatApi,
  completionsApi,
  countTokensApi,
  messagesApi,
  RequestError,
  responsesApi,
} from '../../src/apis/index.ts'

const user = { role: 'user', content: 'Hi' }
const schema = { type: 'object', properties: { path: { type: 'string' } } }
const png = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } }
const chatTool = { type: 'function', function: { name: 'read', description: 'Reads.', parameters: schema } }
const chatCall = (id, name = 'read', text = '{"path":"a"}') => ({
  id,
  type: 'function',
  function: { name, arguments: text },
})
const thought = { reasoning: 'Look first.', reasoning_content: 'Look first.' }
const streamed = { stream: true, stream_options: { include_usage: true } }

describe('Messages', () => {
  const translate = (fields) => messagesApi.translate({ model: 'm', max_tokens: 9, messages: [user], ...fields })

  test('a tool loop as Claude Code sends it', () => {
    const use = (id) => ({ type: 'tool_use', id, name: 'read', input: { path: 'a' } })
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } }
    const exchange = translate({
      stream: true,
      thinking: { type: 'adaptive' },
      context_management: { edits: [] },
      system: [
        { type: 'text', text: 'x-anthropic-billing-header: cc_version=2; cch=1f;' },
        { type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } },
      ],
      tools: [
        { name: 'read', description: 'Reads.', input_schema: schema },
        { type: 'web_search_20250305', name: 'web_search' },
      ],
      messages: [
        user,
        {
          role: 'assistant',
          content: [{ type: 'thinking', thinking: 'Look first.', signature: 'any' }, use('1'), use('2')],
        },
        {
          role: 'user',
          content: [
            { type: 'tool_result', tool_use_id: '1', content: [image] },
            { type: 'tool_result', tool_use_id: '2', content: 'Empty' },
          ],
        },
        { role: 'system', content: 'Hurry.' },
      ],
    })
    expect(exchange.request).toEqual({
      model: 'm',
      max_tokens: 9,
      tools: [chatTool],
      ...streamed,
      messages: [
        { role: 'system', content: 'Be brief.' },
        user,
        { role: 'assistant', content: '', ...thought, tool_calls: [chatCall('1'), chatCall('2')] },
        { role: 'tool', tool_call_id: '1', content: '' },
        { role: 'tool', tool_call_id: '2', content: 'Empty' },
        { role: 'user', content: [png] },
        { role: 'system', content: 'Hurry.' },
      ],
    })
    expect(exchange).toMatchObject({ thinking: true, warnings: [{ code: 'tool-dropped' }] })
  })

  test.each([
    [{}, { thinking: undefined, formatField: undefined }],
    [{ thinking: { type: 'disabled' } }, { thinking: false }],
    [{ thinking: { type: 'enabled', budget_tokens: 1024 } }, { thinking: true, thinkingBudget: 1024 }],
    [{ stop_sequences: ['END'] }, { request: { stop: ['END'] } }],
    [{ messages: [user, { role: 'assistant', content: '{' }] }, { request: { continue_final_message: true } }],
    [
      {
        tools: [{ name: 'read', input_schema: schema }],
        tool_choice: { type: 'any', disable_parallel_tool_use: true },
      },
      { request: { tool_choice: 'required', parallel_tool_calls: false } },
    ],
    [
      { output_config: { format: { type: 'json_schema', schema } } },
      { formatField: 'output_config.format', request: { response_format: { json_schema: { schema } } } },
    ],
  ])('%j', (fields, exchange) => expect(translate(fields)).toMatchObject(exchange))

  test('counting tokens needs no max_tokens', () => {
    expect(countTokensApi.translate({ model: 'm', messages: [user] }).request).toEqual({
      model: 'm',
      messages: [user],
    })
  })

  test("a __proto__ key in a call's input is kept", () => {
    const use = { type: 'tool_use', id: '1', name: 'read', input: JSON.parse('{"__proto__":{"a":1}}') }
    const { messages } = translate({ messages: [{ role: 'assistant', content: [use] }] }).request
    expect(messages[0].tool_calls[0].function.arguments).toBe('{"__proto__":{"a":1}}')
  })
})

describe('Responses', () => {
  test('a tool loop as Codex sends it', () => {
    const said = (role, text) => ({ type: 'message', role, content: [{ type: 'input_text', text }] })
    const { request, warnings } = responsesApi.translate({
      model: 'm',
      stream: true,
      store: false,
      instructions: 'Be brief.',
      reasoning: { effort: 'high', summary: 'auto' },
      tool_choice: 'auto',
      tools: [
        { type: 'function', name: 'read', description: 'Reads.', parameters: schema },
        { type: 'custom', name: 'patch', format: { type: 'grammar', syntax: 'lark', definition: 'start: hunk+' } },
        { type: 'web_search' },
      ],
      input: [
        said('developer', 'No network.'),
        { role: 'user', content: [{ type: 'input_image', image_url: png.image_url.url }] },
        {
          type: 'reasoning',
          summary: [],
          content: [{ type: 'reasoning_text', text: 'Look first.' }],
          encrypted_content: null,
        },
        { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'On it.' }] },
        { type: 'function_call', call_id: '1', name: 'read', arguments: '{"path":"a"}' },
        { type: 'custom_tool_call', call_id: '2', name: 'patch', input: '+a' },
        { type: 'function_call_output', call_id: '1', output: 'Empty' },
        { type: 'custom_tool_call_output', call_id: '2', output: 'Done' },
      ],
    })
    expect(request.messages).toEqual([
      { role: 'system', content: 'Be brief.\n\nNo network.' },
      { role: 'user', content: [png] },
      {
        role: 'assistant',
        content: 'On it.',
        ...thought,
        tool_calls: [chatCall('1'), chatCall('2', 'patch', '{"input":"+a"}')],
      },
      { role: 'tool', tool_call_id: '1', content: 'Empty' },
      { role: 'tool', tool_call_id: '2', content: 'Done' },
    ])
    expect(request).toMatchObject({
      ...streamed,
      reasoning_effort: 'high',
      tools: [chatTool, { function: { name: 'patch' } }],
    })
    expect(request.tools[1].function.parameters.properties.input.description).toContain('start: hunk+')
    expect(warnings).toMatchObject([{ code: 'tool-dropped' }])
  })

  const tools = ['a', 'b'].map((name) => ({ type: 'function', name }))
  test.each([
    [{ max_output_tokens: 9, previous_response_id: null }, { request: { max_tokens: 9, messages: [user] } }],
    [{ tools, tool_choice: tools[1] }, { request: { tool_choice: { type: 'function', function: { name: 'b' } } } }],
    [
      { tools, tool_choice: { type: 'allowed_tools', mode: 'required', tools: [tools[1]] } },
      { request: { tool_choice: 'required', tools: [{ function: { name: 'b' } }] } },
    ],
    [{ text: { format: { type: 'text' } } }, { formatField: undefined }],
    [
      { text: { format: { type: 'json_schema', name: 'x', schema } } },
      {
        formatField: 'text.format',
        request: { response_format: { type: 'json_schema', json_schema: { name: 'x', schema } } },
      },
    ],
  ])('%j', (fields, exchange) => expect(responsesApi.translate({ input: 'Hi', ...fields })).toMatchObject(exchange))
})

test('a chat request goes on as it came', () => {
  const body = { messages: [{ role: 'user', content: [png] }], top_k: 3, response_format: { type: 'json_object' } }
  expect(chatApi.translate(body)).toMatchObject({ request: body, stream: false, formatField: 'response_format' })
})

describe('a bad request names its field', () => {
  const asked = { model: 'm', max_tokens: 9, messages: [user] }
  const blocks = (...content) => ({ ...asked, messages: [{ role: 'user', content }] })
  test.each([
    ['messages', chatApi, {}],
    ['messages[0].content', chatApi, { messages: [{ role: 'user', content: 5 }] }],
    ['messages[0].content[0].type', chatApi, { messages: [{ role: 'user', content: [{}] }] }],
    ['tools[0].function.name', chatApi, { ...asked, tools: [{ type: 'function', function: {} }] }],
    ['stream', chatApi, { ...asked, stream: 'yes' }],
    ['prompt', completionsApi, {}],
    ['max_tokens', messagesApi, { ...asked, max_tokens: undefined }],
    ['messages[0].role', messagesApi, { ...asked, messages: [{ role: 'robot', content: '' }] }],
    ['messages[0].content[0].text', messagesApi, blocks({ type: 'text' })],
    [
      'messages[0].content[0].source.file_id',
      messagesApi,
      blocks({ type: 'image', source: { type: 'file', file_id: 'f' } }),
    ],
    ['tools[0].input_schema', messagesApi, { ...asked, tools: [{ name: 'read' }] }],
    ['input', responsesApi, {}],
    ['previous_response_id', responsesApi, { input: 'Hi', previous_response_id: 'resp_1' }],
    ['background', responsesApi, { input: 'Hi', background: true }],
    ['input[0].id', responsesApi, { input: [{ id: 'msg_1' }] }],
    ['input[0].call_id', responsesApi, { input: [{ type: 'function_call_output', output: '' }] }],
    ['tools[0].name', responsesApi, { input: 'Hi', tools: [{ type: 'function' }] }],
  ])('%s', (param, api, body) => {
    const error = expect.objectContaining({ status: 400, param, message: expect.stringContaining(`${param}: `) })
    expect(() => api.translate(body)).toThrow(error)
  })

  test.each([chatApi, completionsApi, messagesApi, responsesApi])('a body that is no object', (api) => {
    for (const body of [null, 5, [], 'text']) expect(() => api.translate(body)).toThrow(RequestError)
  })

  test("in the api's own error shape", () => {
    const error = new RequestError('input', 'Required')
    const said = { type: 'invalid_request_error', message: 'input: Required' }
    expect(messagesApi.errorBody(error)).toEqual({ type: 'error', error: said })
    expect(responsesApi.errorBody(error)).toEqual({ error: { ...said, param: 'input', code: 'invalid-request' } })
  })
})
