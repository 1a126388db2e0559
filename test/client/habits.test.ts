import { describe, expect, test, vi } from 'vitest'
import { call, question } from '../server/helpers.ts'
import { chatWays, connect, ways } from './ways.ts'

const CHAT = '/v1/chat/completions'
/** By their names, the first opens its own reasoning, and the second's template does. */
const tuned = 'acme/qwen3-30b-support-v2'
const misnamed = 'acme/qwen3-30b-thinking-distill'
const opened = { text: 'Let me see.\n</think>\n\nYes.' }
const plain = { text: 'Just yes.' }
const thought = { reasoning: 'Let me see.', content: 'Yes.', calls: [] }
const answered = { reasoning: '', content: 'Just yes.', calls: [] }
const musing = `I could ${call.replace('Zürich', 'Bern')} but they said Zürich.`
const drafting = { text: `${musing}</think>${call}` }
const cities = ({ calls }) => calls.map((text) => JSON.parse(text).city)
const toolLoop = [
  question,
  { role: 'assistant', tool_calls: [{ id: 'a', type: 'function', function: { name: 'weather', arguments: '{}' } }] },
  { role: 'tool', tool_call_id: 'a', content: '3 °C' },
]

/** An engine that shows no prompt. `play` has it write a turn, and gives what a stream made of it. */
async function blind(way, model, engine = 'dynamo') {
  let next = plain
  const link = await connect(way, { engine, model, turns: () => next })
  const play = (turn, asked = {}) => {
    next = turn
    return link.ask({ stream: true, ...asked })
  }
  const told = () => link.warnings.filter(({ code }) => code === 'start-learned').map(({ message }) => message)
  return Object.assign(link, { play, told })
}

describe.each(ways)('through %s,', (way) => {
  describe.each(['dynamo', 'trtllm'])('on %s,', (engine) => {
    test.each([
      ['reasoning', tuned, opened, thought, true],
      ['reasoning', tuned, opened, thought, false],
      ['the answer', misnamed, plain, answered, true],
      ['the answer', misnamed, plain, answered, false],
    ])('one turn teaches that turns start in %s (%#)', async (_, model, turn, right, stream) => {
      const { play, told } = await blind(way, model, engine)
      await play(turn, { stream })
      for (const _ of [1, 2, 3]) expect(await play(turn)).toEqual(right)
      expect(told()).toEqual([expect.stringMatching(`${model}.*--tokenizer`)])
    })

    test.each([true, false])(
      'a draft is never delivered, and nothing is sent twice after one turn (stream: %s)',
      async (stream) => {
        const { play } = await blind(way, tuned, engine)
        const ask = () => play(drafting, { withTools: true, stream })
        expect(cities(await ask())).toEqual(['Zürich'])
        for (const _ of [1, 2]) {
          const turn = await ask()
          expect([turn.reasoning, turn.content, cities(turn)]).toEqual([musing, '', ['Zürich']])
        }
      },
    )
  })
})

describe.each(chatWays)('through %s,', (way) => {
  test('a right guess is not warned of', async () => {
    const { play, told } = await blind(way, tuned)
    for (const _ of [1, 2]) expect(await play({ text: `<think>\n${opened.text}` })).toEqual(thought)
    expect(await play(plain)).toEqual(answered)
    expect(told()).toEqual([])
  })

  test('an empty thought teaches too', async () => {
    const { play } = await blind(way, tuned)
    await play({ text: '\n</think>\n\nYes.' })
    expect(await play(opened)).toEqual(thought)
  })

  test('each thinking setting has its own habit', async () => {
    const { play } = await blind(way, tuned)
    await play(opened)
    for (const off of [{ reasoning_effort: 'none' }, { messages: [{ role: 'user', content: 'Hi /no_think' }] }]) {
      expect(await play(plain, off)).toEqual(answered)
      expect(await play(opened)).toEqual(thought)
    }
  })

  test("a turn after a tool's result borrows the habit, until it shows its own", async () => {
    const { play } = await blind(way, tuned)
    await play(opened)
    expect(await play(opened, { messages: toolLoop })).toEqual(thought)
    await play(plain, { messages: toolLoop })
    expect(await play(plain, { messages: toolLoop })).toEqual(answered)
    expect(await play(opened)).toEqual(thought)
  })

  test.each([
    ['a cut turn', { ...plain, finishReason: 'length' }, {}],
    ['a forced call', { text: call }, { withTools: true, tool_choice: 'required' }],
    ['a forced format', { text: '{}' }, { response_format: { type: 'json_object' } }],
    ['a prefill', plain, { messages: [question, { role: 'assistant', content: 'So' }] }],
    ['reasoning that is left in', opened, { separate_reasoning: false }],
  ])('%s spoils nothing', async (_, turn, asked) => {
    const { play } = await blind(way, tuned, 'trtllm')
    await play(opened)
    for (const _ of [1, 2, 3]) await play(turn, asked)
    expect(await play(opened)).toEqual(thought)
  })

  test('a closer that a client asks for spoils nothing', async () => {
    const { play, told } = await blind(way, tuned)
    for (const _ of [1, 2, 3])
      await play({ text: 'Here: </think> Done.' }, { messages: [{ role: 'user', content: 'Say </think>' }] })
    expect([await play(plain), told()]).toEqual([answered, []])
  })

  test('a firm habit outlasts one odd turn, but not two', async () => {
    const { play } = await blind(way, tuned)
    for (const turn of [opened, opened, plain]) await play(turn)
    expect(await play(opened)).toEqual(thought)
    for (const turn of [plain, plain]) await play(turn)
    expect(await play(plain)).toEqual(answered)
  })

  test("a habit outlasts a client's wrong model, but not the engine", async () => {
    const link = await blind(way, tuned)
    const refuse = async (status, asked) => {
      link.intercept = (path) => (path === CHAT ? new Response('No such model', { status }) : undefined)
      await expect(link.play(plain, asked)).rejects.toMatchObject({ status })
      link.intercept = undefined
    }
    await link.play(opened)
    await refuse(404, { model: 'qwen3-typo' })
    expect(await link.play(opened)).toEqual(thought)
    await refuse(503, {})
    expect(await link.play(plain)).toEqual(answered)
  })

  test('calls are held until two turns have started with no reasoning open', async () => {
    const record = vi.fn()
    const { ask } = await connect(way, { engine: 'dynamo', model: tuned, turns: [{ text: call }] }, { record })
    for (const _ of [1, 2, 3]) await ask({ withTools: true, stream: true })
    expect(record.mock.calls.map(([{ options }]) => options.holdDrafts)).toEqual([true, true, false])
  })

  test('a model that was seen to ignore its switch has its drafts held', async () => {
    const { play } = await blind(way, tuned)
    const off = { withTools: true, reasoning_effort: 'none' }
    await play(opened, off)
    const turn = await play(drafting, off)
    expect([turn.reasoning, turn.content, cities(turn)]).toEqual([musing, '', ['Zürich']])
  })

  test('the grammar leaves room for the reasoning that was learnt of', async () => {
    const { play, engine } = await blind(way, tuned, 'trtllm')
    const forced = { withTools: true, tool_choice: 'required' }
    await play({ text: call }, forced)
    await play(opened)
    await play({ text: `Hm.</think>${call}` }, forced)
    const hasUnopenedThought = (body) => JSON.stringify(body.response_format).includes('"begin":""')
    expect([engine.sent()[0], engine.sent()[2]].map(hasUnopenedThought)).toEqual([false, true])
  })
})
