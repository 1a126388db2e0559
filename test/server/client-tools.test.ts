import { describe, expect, test } from 'vitest'
import { joinChunks } from '../../src/index.ts'
import { eventsOf } from '../stream/helpers.ts'
import { model, question, setUp, tools } from './helpers.ts'

const calling = (name, given) => ({
  text: `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(given)}}\n</tool_call>`,
})
const PATCH = '*** Begin Patch\n*** Add File: é.txt\n+say "hi" 🌍\n*** End Patch'
const grammar = { syntax: 'regex', definition: String.raw`\*\*\* Begin Patch[\s\S]*` }

describe('Responses', () => {
  /** The call as the openai SDK gives it, whole and streamed, and the events that other clients get. */
  async function ask(offered, turn) {
    const { openai, post, engine } = await setUp({ turns: [turn] })
    const request = { model, input: 'Go.', tools: offered }
    const events = eventsOf(await (await post('/v1/responses', { ...request, stream: true })).text())
    const responses = [await openai.responses.create(request), await openai.responses.stream(request).finalResponse()]
    const done = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item)
    const deltas = (stem) => events.filter(({ type }) => type === `response.${stem}.delta`).map(({ delta }) => delta)
    return { outputs: [...responses.map(({ output }) => output), done], events, deltas, sent: engine.sent()[0] }
  }

  test("a custom tool's text streams, under its grammar", async () => {
    const tool = { type: 'custom', name: 'apply_patch', format: { type: 'grammar', ...grammar } }
    const { outputs, deltas, sent } = await ask([tool], calling('apply_patch', { input: PATCH }))
    for (const output of outputs) expect(output).toMatchObject([{ type: 'custom_tool_call', input: PATCH }])
    expect(deltas('custom_tool_call_input').join('')).toBe(PATCH)
    expect(deltas('custom_tool_call_input').length).toBeGreaterThan(5)
    expect(JSON.stringify(sent.response_format)).toMatch(/"type":"grammar".*Begin/)
  })

  test("the built-in tool's diff streams, once its file is known", async () => {
    const operation = { type: 'update_file', path: 'a.txt', diff: '@@\n-an "old" line\n+a new line\n' }
    const { outputs, events, deltas, sent } = await ask([{ type: 'apply_patch' }], calling('apply_patch', operation))
    for (const output of outputs)
      expect(output).toMatchObject([{ type: 'apply_patch_call', status: 'completed', operation }])
    const added = events.find(({ type }) => type === 'response.output_item.added')
    expect(added.item.operation).toEqual({ ...operation, diff: '' })
    expect(deltas('apply_patch_call_operation_diff').join('')).toBe(operation.diff)
    expect(deltas('apply_patch_call_operation_diff').length).toBeGreaterThan(3)
    expect(JSON.stringify(sent.response_format)).toContain('"type":"grammar"')
  })

  const created = { diff: '+a', path: 'a', type: 'create_file' }
  const deleted = { type: 'delete_file', path: 'a' }
  test.each([
    ['apply_patch', created, { type: 'apply_patch_call', operation: created }],
    ['apply_patch', { operation: created }, { type: 'apply_patch_call', operation: created }],
    ['apply_patch', deleted, { type: 'apply_patch_call', operation: deleted }],
    ['apply_patch', { diff: '+a' }, { type: 'function_call', name: 'apply_patch', arguments: '{"diff":"+a"}' }],
    ['shell', { commands: ['ls'] }, { type: 'shell_call', action: { commands: ['ls'], timeout_ms: null } }],
    ['local_shell', { command: ['ls'] }, { type: 'local_shell_call', action: { type: 'exec', command: ['ls'] } }],
    ['tool_search', { query: 'a' }, { type: 'tool_search_call', execution: 'client', arguments: { query: 'a' } }],
  ])('%s with %j', async (type, given, item) => {
    const { outputs } = await ask([{ type, execution: 'client' }], calling(type, given))
    for (const output of outputs) expect(output).toMatchObject([{ ...item, call_id: expect.any(String) }])
  })

  test('a patch that is cut short is never done', async () => {
    const text = calling('apply_patch', { type: 'create_file', path: 'a', diff: '+one\n+two' }).text.slice(0, -20)
    const { outputs } = await ask([{ type: 'apply_patch' }], { text, finishReason: 'length' })
    expect(outputs).toMatchObject([[], [{ status: 'incomplete' }], []])
  })

  const within = (name) => ({ type: 'namespace', name, tools: [{ type: 'function', name: 'get_tide' }] })
  test.each([
    ['sea__get_tide', [within('sea')], 'sea'],
    ['sea.get_tide', [within('sea')], 'sea'],
    ['get_tide', [within('sea')], 'sea'],
    ['get_tide', [within('functions')], 'functions'],
    ['sea.get_tide', [within('bay'), within('sea')], 'sea'],
    ['sea.get_tide', [{ type: 'function', name: 'get_tide' }, within('sea')], 'sea'],
    ['get_tide', [within('bay'), within('sea')], undefined],
  ])('a call to %s among %j', async (written, offered, namespace) => {
    for (const [call] of (await ask(offered, calling(written, {}))).outputs)
      expect([call.name, call.namespace]).toEqual(['get_tide', namespace])
  })

  test("a call to sea.get_tide has its values typed by that tool's schema", async () => {
    const text = '<tool_call>\n<function=sea.get_tide>\n<parameter=port>\n7\n</parameter>\n</function>\n</tool_call>'
    const { openai } = await setUp({ turns: [{ text }] }, { format: 'qwen3-coder' })
    const parameters = { type: 'object', properties: { port: { type: 'string' } } }
    const sea = { type: 'namespace', name: 'sea', tools: [{ type: 'function', name: 'get_tide', parameters }] }
    const { output } = await openai.responses.create({ model, input: 'Go.', tools: [sea] })
    expect([output[0].namespace, JSON.parse(output[0].arguments)]).toEqual(['sea', { port: '7' }])
  })

  test('usage has all that the SDKs require', async () => {
    const { events } = await ask([], { text: 'Hi.' })
    expect(events.at(-1).response.usage.input_tokens_details).toEqual({ cached_tokens: 0, cache_write_tokens: 0 })
  })
})

describe('chat', () => {
  test('a custom tool is called with free text, which goes back into the history', async () => {
    const { openai, engine } = await setUp({ turns: [calling('patch', { input: PATCH })] })
    const offered = [{ type: 'custom', custom: { name: 'patch', format: { type: 'grammar', grammar } } }]
    const request = { model, messages: [question], tools: offered }
    const whole = (await openai.chat.completions.create(request)).choices[0].message
    const streamed = await joinChunks(await openai.chat.completions.create({ ...request, stream: true }))
    for (const { tool_calls } of [whole, streamed])
      expect(tool_calls).toEqual([{ id: expect.any(String), type: 'custom', custom: { name: 'patch', input: PATCH } }])

    const result = { role: 'tool', tool_call_id: whole.tool_calls[0].id, content: 'Done.' }
    await openai.chat.completions.create({ ...request, messages: [question, whole, result] })
    const [call] = engine.sent()[2].messages[1].tool_calls
    expect(call.function).toEqual({ name: 'patch', arguments: JSON.stringify({ input: PATCH }) })
  })

  const offered = [{ type: 'web_search' }, ...tools, ...tools]
  test("a host's tools and a repeated name are no error", async () => {
    const { post, engine, logged } = await setUp()
    expect((await post('/v1/chat/completions', { tools: offered, tool_choice: { type: 'none' } })).status).toBe(200)
    expect(engine.sent()[0].tools).toEqual(tools)
    expect(logged('tool-dropped')).toHaveLength(2)
  })

  test('a host gets its own tools as they came', async () => {
    const { post, engine } = await setUp({ engine: 'generic' })
    await post('/v1/chat/completions', { tools: offered })
    expect(engine.sent()[0].tools).toEqual(offered)
  })

  test('reasoning.exclude leaves the reasoning out', async () => {
    const { post } = await setUp({ turns: [{ text: '<think>\nHm.\n</think>\n\nYes.' }] })
    const { choices } = await (await post('/v1/chat/completions', { reasoning: { exclude: true } })).json()
    expect(choices[0].message).toEqual({ role: 'assistant', content: 'Yes.' })
  })
})

describe("Messages' effort", () => {
  const low = { output_config: { effort: 'low' } }

  test("is the model's own", async () => {
    const { post, engine } = await setUp({ model: 'openai/gpt-oss-20b' })
    await post('/v1/messages', { model: 'openai/gpt-oss-20b', ...low })
    expect(engine.requests.map(({ body }) => body.chat_template_kwargs?.reasoning_effort)).toContain('low')
  })

  test('is left out for a model of no known format whose engine refuses it', async () => {
    const refusal = Response.json({ error: { message: 'reasoning_effort is not supported' } }, { status: 400 })
    const intercept = (_, body) => (body.reasoning_effort ? refusal.clone() : undefined)
    const { post } = await setUp({ model: 'acme/unheard-of', intercept })
    expect((await post('/v1/messages', { model: 'acme/unheard-of', ...low })).status).toBe(200)
  })
})

test.each([model, 'acme/unheard-of'])("a PDF in a user's message reaches the engine of %s as a note", async (name) => {
  const { post, engine, logged } = await setUp({ model: name })
  const pdf = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'AAAA' } }
  await post('/v1/messages', { model: name, messages: [{ role: 'user', content: [pdf] }] })
  expect(engine.sent()[0].messages[0].content).toEqual([{ type: 'text', text: expect.stringContaining('left out') }])
  expect(logged('item-dropped')).toHaveLength(1)
})
