import { describe, expect, test } from 'vitest'
import { createRenderer } from '../../src/tokens/index.ts'
import { call, question } from '../server/helpers.ts'
import { connect, ways } from './ways.ts'

const chatTemplate = `{% for m in messages %}
{% if m.role != loop.cycle('user', 'assistant') %}{{ raise_exception('Roles must alternate') }}{% endif %}
<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n\n`
const { renderPrompt } = createRenderer(chatTemplate)
const model = 'acme/tiny-chat'
const loop = [
  { role: 'system', content: 'Be brief.' },
  question,
  {
    role: 'assistant',
    tool_calls: [{ id: 'a', type: 'function', function: { name: 'weather', arguments: '{"city":"Zürich"}' } }],
  },
  { role: 'tool', tool_call_id: 'a', content: '3 °C' },
]

/** An engine with a model of no known format. It refuses what the template does. */
async function toolless(way, engine, text = call) {
  const link = await connect(way, { engine, model, chatTemplate, prompt: renderPrompt, turns: [{ text }] })
  link.intercept = (_, body) => {
    try {
      if (body.messages) renderPrompt(body)
    } catch ({ message }) {
      return Response.json({ error: { message } }, { status: 400 })
    }
  }
  return link
}

describe.each(['vllm', 'sglang', 'llama.cpp'])('on %s, with no flags,', (engine) => {
  test.each(ways)('a model whose template has no tools calls one through %s', async (way) => {
    const link = await toolless(way, engine)
    const { content, calls } = await link.ask({ withTools: true, stream: true })
    expect([content, ...calls.map((json) => JSON.parse(json))]).toEqual(['', { city: 'Zürich' }])
    expect(link.engine.sent().at(-1)).not.toHaveProperty('tools')
    expect(renderPrompt(link.engine.sent().at(-1))).toContain('"name":"weather"')
    expect(link.warnings.map(({ code }) => code)).toContain('words-added')
  })

  test.each([true, false])('a model that thinks all the same has its thought read, with stream %s', async (stream) => {
    const link = await toolless('createFetch', engine, `<think>\nI could ${call}\n</think>\n\nNo need.`)
    expect(await link.ask({ withTools: true, stream })).toMatchObject({ content: 'No need.', calls: [] })
  })

  test.each(ways)('so has one that is offered no tools, through %s', async (way) => {
    const link = await toolless(way, engine, '<think>\nHm.\n</think>\n\nNo need.')
    expect(await link.ask({ stream: true })).toMatchObject({ reasoning: 'Hm.', content: 'No need.' })
  })

  test.each(['<think> opens a thought.', '<think> and </think> are tags.', 'Use <think>a</think>\nfor it.', call])(
    'a model that is offered no tools keeps the answer %j',
    async (content) => {
      const link = await toolless('createFetch', engine, content)
      expect(await link.ask({ stream: true })).toMatchObject({ reasoning: '', content })
    },
  )

  test('it is shown its call and the result, even once the tools are withdrawn', async () => {
    const link = await toolless('createFetch', engine)
    for (const withTools of [true, false]) {
      await link.ask({ withTools, messages: loop })
      const prompt = renderPrompt(link.engine.sent().at(-1))
      for (const text of ['Be brief.', call, '3 °C']) expect(prompt).toContain(text)
    }
  })
})

test('an engine that shows no prompt can be told', async () => {
  const link = await connect(
    'createFetch',
    { engine: 'dynamo', model, turns: [{ text: call }] },
    { templateLacks: ['tools'] },
  )
  expect((await link.ask({ withTools: true })).calls).toHaveLength(1)
})

test('where the template has no reasoning and the prompt is unseen, only an opener begins a thought', async () => {
  const texts = ['It ends with </think> here.', '<think>\nHm.\n</think>\n\nYes.']
  const turns = texts.map((text) => ({ text }))
  const link = await connect('createFetch', { engine: 'dynamo', model, turns }, { chatTemplate })
  expect(await link.ask({ withTools: true })).toMatchObject({ reasoning: '', content: texts[0] })
  expect(await link.ask({ withTools: true })).toMatchObject({ reasoning: 'Hm.', content: 'Yes.' })
})
