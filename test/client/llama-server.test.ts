import { describe, expect, test } from 'vitest'
import { call, header, parameters, question, tools } from '../server/helpers.ts'
import { chatWays, connect } from './ways.ts'

const chatTemplate = '{{ enable_thinking }}<tool_call>\n{"name"'
const response_format = { type: 'json_schema', json_schema: { name: 'place', schema: parameters } }
const other = { type: 'function', function: { name: 'time', parameters } }
const CLOSED = `${header}<think>\n\n</think>\n\n`

/** Its template opens the reasoning, and goes on with a last message of the assistant's. */
function prompt({ messages, tools, chat_template_kwargs }) {
  const { role, content } = messages.at(-1)
  if (role === 'assistant') return messages[0].content + CLOSED + content
  const history = JSON.stringify([tools, messages])
  return history + (chat_template_kwargs?.enable_thinking === false ? CLOSED : `${header}<think>\n`)
}
const llama = (way, options) => connect(way, { engine: 'llama.cpp', model: 'local', chatTemplate, prompt, ...options })

describe.each(chatWays)('llama-server, by %s', (way) => {
  const parsed = { parsedReasoning: ['Hm.'], parsedCalls: [{ name: 'weather', arguments: '{"city": "Oslo"}' }] }

  test.each([
    [
      { tools, tool_choice: 'required' },
      { tools, tool_choice: 'required' },
    ],
    [
      { tools: [...tools, other], tool_choice: { type: 'function', function: { name: 'weather' } } },
      { tools, tool_choice: 'required', parallel_tool_calls: false },
    ],
    [{ tools: [{ type: 'function', function: { name: 'weather', parameters, strict: true } }] }, {}],
  ])('keeps its own grammar, and so the thought, for %j', async (asked, sent) => {
    const { ask, engine, warnings } = await llama(way, { turns: [parsed] })
    expect(await ask(asked)).toEqual({ reasoning: 'Hm.', content: '', calls: ['{"city": "Oslo"}'] })
    expect(engine.sent()).toEqual([{ model: 'local', messages: [question], ...asked, ...sent }])
    expect(warnings).toEqual([])
  })

  test('is warned of for a strict tool whose values are not JSON', async () => {
    const { ask, warnings } = await llama(way, { chatTemplate: '<tool_call><function=<parameter=', turns: [parsed] })
    await ask({ tools: [{ type: 'function', function: { name: 'weather', parameters, strict: true } }] })
    expect(warnings).toMatchObject([{ code: 'schema-relaxed' }])
  })

  test('keeps the thought before a schema, and is raw again afterwards', async () => {
    const turns = [{ parsedReasoning: ['Hm.'], text: '{"city": "Oslo"}' }, { text: `So.</think>${call}` }]
    const { ask, engine, warnings } = await llama(way, { turns })
    expect(await ask({ response_format })).toEqual({ reasoning: 'Hm.', content: '{"city": "Oslo"}', calls: [] })
    expect(await ask({ withTools: true })).toEqual({ reasoning: 'So.', content: '', calls: ['{"city": "Zürich"}'] })
    expect([engine.sent()[1].reasoning_format, warnings]).toEqual(['none', []])
  })

  test('repeats neither a closed thought nor a prefill in a whole reply', async () => {
    const { ask, engine } = await llama(way, { turns: [{ text: 'cold' }] })
    const messages = [question, { role: 'assistant', content: 'It is ' }]
    expect((await ask({ reasoning_effort: 'none' })).content).toBe('cold')
    // It would repeat the thought if it had been started with --reasoning-format none.
    expect(engine.sent()[0].reasoning_format).toBe('deepseek')
    expect((await ask({ messages, continue_final_message: true })).content).toBe('cold')
  })

  test('that skips chat parsing gets its grammars on completions', async () => {
    const losing = ({ messages }) => messages[0].content + (messages.length > 1 ? '' : header)
    const { ask, engine } = await llama(way, { prompt: losing, turns: [{ text: '{"city": "Oslo"}' }] })
    expect((await ask({ response_format })).content).toBe('{"city": "Oslo"}')
    expect(engine.generations()).toMatchObject([{ path: '/v1/completions', body: { json_schema: parameters } }])
  })

  test('gets a schema on completions for a family whose chat ignores it', async () => {
    const kimi = { chatTemplate: '<|tool_calls_section_begin|>', turns: [{ text: '{"city": "Oslo"}' }] }
    const { ask, engine } = await llama(way, kimi)
    await ask({ response_format })
    expect(engine.generations()).toMatchObject([{ path: '/v1/completions', body: { json_schema: parameters } }])
  })

  test("as a router has each model's template asked for once", async () => {
    const link = await llama(way, { model: 'support bot', turns: [{ text: 'That is cold.</think>Yes, 3 °C.' }] })
    link.intercept = (path, _, { url }) =>
      path === '/props' && new URL(url).searchParams.get('model') !== 'support bot'
        ? Response.json({ role: 'router', model_path: 'none', build_info: 'b1' })
        : undefined
    for (const _ of [1, 2])
      expect(await link.ask()).toMatchObject({ reasoning: 'That is cold.', content: 'Yes, 3 °C.' })
    expect([link.count('/props'), link.warnings]).toEqual([2, []])
  })
})
