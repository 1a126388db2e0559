import { describe, expect, test } from 'vitest'
import { adjustRequest } from '../../src/request/index.ts'
import { answering, calling, header, parameters, question, thought, tools } from '../server/helpers.ts'
import { chatWays, connect, ways } from './ways.ts'

const GENERATE = '/api/generate'
const CHAT = '/v1/chat/completions'
const template = '{{ if .Think }}{{ end }}<tool_call>\n{"name": "{{ .Function.Name }}"'
const format = { type: 'json_schema', json_schema: { name: 'place', schema: parameters } }
const json = { text: '{"city": "Oslo"}' }

/** The prompt holds the question, and a closed thought if thinking is off. */
const prompt = ({ messages, reasoning_effort }) =>
  `${messages[0].content}${header}${reasoning_effort === 'none' ? '<think>\n\n</think>\n\n' : ''}`

async function ollama(way, options = {}) {
  const link = await connect(way, {
    engine: 'ollama',
    model: 'support-bot',
    chatTemplate: template,
    prompt,
    ...options,
  })
  const turns = () =>
    link.engine.requests.filter(({ path, body }) => [GENERATE, CHAT].includes(path) && !body._debug_render_only)
  return Object.assign(link, { turns, codes: () => link.warnings.map(({ code }) => code) })
}

describe.each(ways)('Ollama, by %s', (way) => {
  test.each([true, false])('is detected, and its raw text is parsed (stream: %s)', async (stream) => {
    const { ask, turns, codes } = await ollama(way, { turns: [calling] })
    const { reasoning, content, calls } = await ask({ withTools: true, stream })
    expect([reasoning, content, calls.map((text) => JSON.parse(text))]).toEqual([thought, '', [{ city: 'Zürich' }]])
    expect(turns()).toMatchObject([
      { path: GENERATE, body: { raw: true, think: false, stream, prompt: question.content + header } },
    ])
    expect(codes()).not.toContain('unknown-engine')
  })
})

describe.each(chatWays)('Ollama, by %s', (way) => {
  test('gets its own switch, and a schema that binds at once when thinking is off', async () => {
    const { ask, turns, codes } = await ollama(way, { turns: [json] })
    expect((await ask({ reasoning_effort: 'none', response_format: format })).content).toBe(json.text)
    expect(turns()[0].body).toMatchObject({ format: parameters, prompt: expect.stringMatching(/<\/think>\n\n$/) })
    expect(codes()).toEqual([])
  })

  test('keeps a schema on chat for a model that thinks, and is not then taken to parse its raw route', async () => {
    const { ask, turns, codes } = await ollama(way, { turns: [{ ...json, parsedReasoning: ['Hm.'] }, json] })
    expect(await ask({ response_format: format })).toMatchObject({ reasoning: 'Hm.', content: json.text })
    expect(turns()).toMatchObject([{ path: CHAT, body: { response_format: format } }])
    expect(codes()).toEqual([])
    await ask({ withTools: true, tool_choice: { type: 'function', function: { name: 'weather' } } })
    expect(codes()).toContain('reasoning-skipped')
  })

  test('is made to call by a schema', async () => {
    const { ask, turns } = await ollama(way, { turns: [{ text: `[{"name": "weather", "parameters": ${json.text}}]` }] })
    expect((await ask({ withTools: true, tool_choice: 'required' })).calls).toEqual([json.text])
    expect(turns()[0].body.format).toMatchObject({ type: 'array', minItems: 1 })
  })

  test('is sent no effort for a model that it does not know to think, and is warned of for a switch or an earlier thought', async () => {
    const { ask, codes } = await ollama(way, { chatTemplate: template.replace('.Think', '.Tools'), turns: [answering] })
    expect((await ask({ reasoning_effort: 'high' })).reasoning).toBe('That is cold.')
    await ask({ reasoning: { effort: 'none' } })
    await ask({ messages: [question, { role: 'assistant', content: 'Yes.', reasoning: 'Hm.' }, question] })
    expect(codes()).toEqual(['thinking-not-switchable', 'field-dropped'])
  })

  test('takes sampling settings and a limit as options, and its counts become usage', async () => {
    const { openai, turns } = await ollama(way, { turns: [{ chunks: ['a', 'b', 'c'] }] })
    const asked = { model: 'support-bot', messages: [question], temperature: 0, seed: 7, max_completion_tokens: 2 }
    const { choices, usage } = await openai.chat.completions.create(asked)
    expect(turns()[0].body.options).toEqual({ temperature: 0, seed: 7, num_predict: 2 })
    expect([choices[0].message.content, choices[0].finish_reason, usage.completion_tokens]).toEqual(['ab', 'length', 2])
  })

  test('that fails in mid-stream gives an error', async () => {
    const { ask } = await ollama(way, {
      turns: [{ ...answering, failure: { kind: 'error', after: 2, message: 'No memory' } }],
    })
    await expect(ask({ stream: true })).rejects.toThrow('No memory')
  })

  test('has a prefill written after a prompt that would not hold it', async () => {
    const { ask, turns } = await ollama(way, { turns: [{ text: ' cold' }] })
    const messages = [question, { role: 'assistant', content: 'It is' }]
    expect((await ask({ messages, continue_final_message: true })).content).toBe(' cold')
    expect(turns()[0].body.prompt).toBe(`${question.content}${header}It is`)
  })

  test('that would drop old messages has a full context, unlike a template that respells one', async () => {
    const answer = { role: 'assistant', content: 'Rain.' }
    const messages = [question, answer, question, answer, { role: 'user', content: 'Still?' }]
    const dropping = await ollama(way, { prompt: (body) => JSON.stringify(body.messages.slice(-3)) + header })
    const message = expect.stringMatching(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/)
    await expect(dropping.ask({ messages })).rejects.toMatchObject({ code: 'context_length_exceeded', message })
    expect(dropping.turns()).toEqual([])

    const respelling = await ollama(way, { prompt: header })
    await respelling.ask({ messages })
    expect(respelling.turns()).toMatchObject([{ body: { truncate: false } }])
  })

  test("knows a model by its built-in renderer, and never renders a cloud model's prompt", async () => {
    const text = 'Hm.</think><tool_call>weather<arg_key>city</arg_key><arg_value>Oslo</arg_value></tool_call>'
    const link = await ollama(way, { turns: [{ text }] })
    const shown = {
      modelfile: 'FROM x\nRENDERER glm-4.7\n',
      template: '{{ .Prompt }}',
      remote_host: 'https://cloud.test',
    }
    link.intercept = (path) => (path === '/api/show' ? Response.json(shown) : undefined)
    expect((await link.ask({ withTools: true })).calls.map((each) => JSON.parse(each))).toEqual([{ city: 'Oslo' }])
    expect([link.count(CHAT), link.count(GENERATE)]).toEqual([1, 0])
  })

  test('that cannot show a model its tools has them put in words', async () => {
    const link = await ollama(way, { turns: [calling] })
    const shown = { template: '{{ .Prompt }}', capabilities: ['completion'] }
    link.intercept = (path) => (path === '/api/show' ? Response.json(shown) : undefined)
    expect((await link.ask({ withTools: true })).calls).toHaveLength(1)
    expect(link.turns()[0].body.prompt).toContain('"name":"weather"')
  })

  test('is not taken for a server that only imitates its routes', async () => {
    const link = await ollama(way, { model: 'qwen3' })
    link.intercept = (path) =>
      path === '/v1/models' ? Response.json({ data: [{ id: 'qwen3', owned_by: 'other' }] }) : undefined
    await link.ask()
    expect([link.codes(), link.count(GENERATE)]).toEqual([['unknown-engine'], 0])
  })
})

test('adjustRequest writes for either of its routes', () => {
  const asked = { model: 'qwen3:8b', messages: [question], tools, tool_choice: 'required', reasoning_effort: 'none' }
  expect(adjustRequest(asked, { engine: 'ollama' })).toMatchObject({
    request: { reasoning_effort: 'none', response_format: { json_schema: { schema: { type: 'array' } } } },
    parserOptions: { jsonCalls: true },
  })
  const { request } = adjustRequest(asked, { engine: 'ollama', route: 'completions', prompt: header })
  expect(request).toMatchObject({ prompt: header, raw: true, stream: false, format: { type: 'array' } })
  const effort = (model) =>
    adjustRequest({ model, messages: [], reasoning_effort: 'low' }, { engine: 'ollama' }).request.reasoning_effort
  expect([effort('gpt-oss:20b'), effort('qwen3.5:27b')]).toEqual(['low', undefined])
})
