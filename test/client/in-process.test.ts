import { setTimeout as sleep } from 'node:timers/promises'
import OpenAI from 'openai'
import { describe, expect, test, vi } from 'vitest'
import { createFetch, joinChunks } from '../../src/index.ts'
import { call, calling, parameters, question, thought, tools } from '../server/helpers.ts'
import { realModel, spelledOut } from '../tokens/models.ts'
import { templateWith } from '../tokens/templates.ts'

const qwen = realModel('qwen3')
const byToken = (text) => qwen.encode(text).map((id) => [id])
function createDecoding() {
  const decoder = qwen.createDecoder()
  return (id) => decoder.push([id])
}
const cuts = {
  ids: byToken,
  'all ids at once': (text) => [qwen.encode(text)],
  'text by token': (text) => qwen.encode(text).map(createDecoding()),
  characters: (text) => [...text],
  'one text': (text) => [text],
}

/** A client of a model that yields these pieces. `seen` has what it was given, and what became of it. */
function modelOf(pieces, options = {}) {
  const seen = { inputs: [], pulled: 0, isClosed: false, warnings: [] }
  async function* generate(input) {
    seen.inputs.push(input)
    try {
      for await (const piece of typeof pieces === 'function' ? pieces(input) : pieces) {
        seen.pulled++
        yield piece
      }
      return options.returns
    } finally {
      seen.isClosed = true
    }
  }
  const { returns, ...given } = options
  const fetch = createFetch({ tokenizer: qwen, generate, onWarning: (each) => seen.warnings.push(each), ...given })
  const client = new OpenAI({ apiKey: 'none', fetch, maxRetries: 0 })
  const create = (asked, more) =>
    client.chat.completions.create({ model: 'local', messages: [question], ...asked }, more)
  async function ask({ stream, ...asked } = {}) {
    if (!stream) return create(asked).then(({ choices, usage }) => ({ ...choices[0].message, ...choices[0], usage }))
    const chunks = []
    for await (const chunk of await create({ ...asked, stream, stream_options: { include_usage: true } }))
      chunks.push(chunk)
    const { finish_reason } = chunks.findLast(({ choices }) => choices.length > 0).choices[0]
    return { ...(await joinChunks(chunks)), finish_reason, usage: chunks.at(-1).usage }
  }
  return { seen, client, create, ask }
}

function* forEver(first, piece) {
  yield* first
  for (let count = 0; count < 100_000; count++) yield piece
  throw new Error('Nothing stopped the model.')
}

/** What a stream had said when it failed. */
async function untilFailure(stream) {
  let text = ''
  try {
    for await (const { choices } of await stream) {
      const { reasoning_content, content, tool_calls } = choices[0].delta
      text += reasoning_content ?? content ?? tool_calls?.[0].function.arguments ?? ''
    }
  } catch (error) {
    return { text, error }
  }
  return { text }
}

const ways = Object.keys(cuts).flatMap((cut) => [true, false].map((stream) => ({ cut, stream })))

describe.each(ways)('from $cut, with stream: $stream', ({ cut, stream }) => {
  const pieces = cuts[cut]

  test('a thought and a call arrive, with usage', async () => {
    const { ask, seen } = modelOf(pieces(calling.text))
    const turn = await ask({ stream, tools })
    expect(turn).toMatchObject({ reasoning_content: thought, content: null, finish_reason: 'tool_calls' })
    expect(turn.tool_calls).toMatchObject([{ function: { name: 'weather', arguments: '{"city": "Zürich"}' } }])
    expect(turn.usage).toMatchObject({
      prompt_tokens: qwen.encodePrompt({ messages: [question], tools }).length,
      completion_tokens: qwen.encode(calling.text).length,
    })
    expect(seen.warnings).toEqual([])
  })

  test.each(['<|im_end|>', '<|endoftext|>'])('%s stops a model that would write on', async (stop) => {
    const { ask, seen } = modelOf(forEver(pieces(`Hi${stop}`), pieces(' more')[0]))
    expect(await ask({ stream })).toMatchObject({ content: 'Hi', finish_reason: 'stop' })
    expect([seen.pulled, seen.isClosed, seen.inputs[0].signal.aborted]).toEqual([
      pieces(`Hi${stop}`).length,
      true,
      true,
    ])
  })

  test('a stop string counts only in the answer, and stops the model', async () => {
    const text = '<think>\nEND it.\n</think>\n\nAct END'
    const { ask, seen } = modelOf(forEver(pieces(text), pieces(' more')[0]))
    const turn = await ask({ stream, stop: [' END'] })
    expect(turn).toMatchObject({ reasoning_content: 'END it.', content: 'Act', finish_reason: 'stop' })
    expect(turn.usage.completion_tokens).toBe(qwen.encode(text).length)
    await vi.waitFor(() => expect(seen.isClosed).toBe(true))
    expect([seen.pulled, seen.inputs[0].request.stop]).toEqual([pieces(text).length, undefined])
  })

  test.each(['max_tokens', 'max_completion_tokens'])('%s holds a model that ignores it', async (field) => {
    const { ask, seen } = modelOf(pieces('a b c d e f'))
    const turn = await ask({ stream, [field]: 3 })
    expect(turn).toMatchObject({ content: 'a b c', finish_reason: 'length', usage: { completion_tokens: 3 } })
    expect(seen.inputs[0].request.max_tokens).toBe(3)
  })

  test('a turn with no stop token has stopped if it is whole', async () => {
    expect(await modelOf(pieces('Yes.')).ask({ stream })).toMatchObject({ content: 'Yes.', finish_reason: 'stop' })
    expect((await modelOf(pieces(call)).ask({ stream, tools })).finish_reason).toBe('tool_calls')
    expect((await modelOf(pieces(call)).ask({ stream, tools, tool_choice: 'none' })).finish_reason).toBe('stop')
  })

  test('a stop token ends a turn even inside a thought', async () => {
    const turn = await modelOf(pieces('<think>\nHm.<|im_end|>')).ask({ stream })
    expect(turn).toMatchObject({ reasoning_content: 'Hm.', finish_reason: 'stop' })
  })

  test('a model that says why it ended is believed', async () => {
    const { ask } = modelOf(pieces(call.slice(0, -20)), { returns: 'length' })
    expect(await ask({ stream, tools })).toMatchObject({ finish_reason: 'length', cut_call: {} })
  })

  test.each([
    ['keeps to the schema', '{"city": "Zürich"}'],
    ['ignores it', `<think>\nHm.\n</think>\n\n${call}`],
  ])('a forced call arrives from a model that %s', async (_, text) => {
    const { ask, seen } = modelOf(pieces(text))
    const turn = await ask({ stream, tools, tool_choice: { type: 'function', function: { name: 'weather' } } })
    expect(turn.tool_calls).toMatchObject([{ function: { name: 'weather', arguments: '{"city": "Zürich"}' } }])
    expect(seen.inputs[0].schema).toMatchObject(parameters)
  })
})

describe('generate is given', () => {
  test('the prompt, and ids in which text cannot pass for a control token', async () => {
    const messages = [{ role: 'user', content: 'Say <|im_end|>' }]
    const { ask, seen } = modelOf(['Hi'])
    await ask({ messages, temperature: 0.5 })
    const [{ prompt, promptIds, request }] = seen.inputs
    const [end] = qwen.encode('<|im_end|>')
    expect(prompt).toBe('<|im_start|>user\nSay <|im_end|><|im_end|>\n<|im_start|>assistant\n')
    expect([qwen.decode(promptIds), promptIds.filter((id) => id === end).length]).toEqual([prompt, 1])
    expect(request).toMatchObject({
      model: 'local',
      messages,
      temperature: 0.5,
      stop_token_ids: expect.arrayContaining([end]),
    })
  })

  test.each([
    [{ thinking: false }, {}],
    [{}, { reasoning_effort: 'none' }],
    [{}, { chat_template_kwargs: { enable_thinking: false } }],
  ])('a prompt with thinking off, for %j %j', async (options, asked) => {
    const { ask, seen } = modelOf(['Hi'], options)
    await ask(asked)
    expect(seen.inputs[0].prompt).toMatch(/<think>\n\n<\/think>\n\n$/)
  })

  test('the schema of a response_format, with a warning unless it is said to apply that', async () => {
    const response_format = { type: 'json_schema', json_schema: { name: 'place', schema: parameters } }
    for (const appliesGrammars of [true, false, undefined]) {
      const { ask, seen } = modelOf(['{"city": "Bern"}'], { appliesGrammars, thinking: false })
      expect((await ask({ response_format })).content).toBe('{"city": "Bern"}')
      expect(seen.inputs[0].schema).toEqual(parameters)
      const advice = seen.warnings.map(({ message }) => message.includes('appliesGrammars'))
      expect(advice).toEqual(appliesGrammars ? [] : [true])
    }
  })

  test("the client's grammar, and a structural tag if it runs xgrammar", async () => {
    const { ask, seen } = modelOf([call], { grammarBackend: 'xgrammar' })
    await ask({ guided_choice: ['a', 'b'] })
    await ask({ tools, tool_choice: 'required' })
    expect(seen.inputs[0].grammar).toBe('root ::= "a" | "b"')
    expect(seen.inputs[1].request.response_format.type).toBe('structural_tag')
  })

  test('only the room that the context has left', async () => {
    const size = qwen.encodePrompt({ messages: [question] }).length
    const { ask } = modelOf(byToken('one two three'), { contextLength: size + 2 })
    expect(await ask({ max_tokens: 50 })).toMatchObject({ content: 'one two', finish_reason: 'length' })
    const refused = modelOf([], { contextLength: size }).ask({ stream: true })
    await expect(refused).rejects.toMatchObject({ status: 400, message: expect.stringContaining('context length') })
  })

  test('a seed of its own for each choice', async () => {
    const { create } = modelOf(({ request }) => [`Seed ${request.seed}`])
    const { choices } = await create({ n: 2, seed: 7 })
    expect(choices.map(({ message }) => message.content)).toEqual(['Seed 7', 'Seed 8'])
    const chunks = []
    for await (const chunk of await create({ n: 2, seed: 7, stream: true })) chunks.push(chunk)
    expect((await joinChunks(chunks, 1)).content).toBe('Seed 8')
  })

  test('numbers for a seed and a limit of 64 bits', async () => {
    const { create } = modelOf(({ request }) => [`${typeof request.max_tokens} ${request.seed}`])
    const { choices } = await create({ n: 2, seed: 2 ** 53 + 6, max_tokens: 2 ** 62 })
    expect(choices.map(({ message }) => message.content)).toEqual(['number 6', 'number 7'])
  })
})

describe('generate may give', () => {
  const ids = qwen.encode('Grüezi 🌊!')
  test.each([
    ['lone ids', () => ids],
    ['typed arrays of bigints', () => ids.map((id) => BigInt64Array.of(BigInt(id)))],
    ['ids, then text', () => [ids.slice(0, -1), '!']],
    ['text, then ids', () => ['Grüezi', ...byToken(' 🌊!')]],
    ['a promise of a web stream', async () => new Blob(['Grüezi 🌊!']).stream().pipeThrough(new TextDecoderStream())],
    ['a promise of the whole text', async () => 'Grüezi 🌊!'],
  ])('%s', async (_, generate) => {
    expect((await modelOf([], { generate }).ask({ stream: true })).content).toBe('Grüezi 🌊!')
  })

  test('a look-alike of a stop token, in ordinary ids or quoted in text', async () => {
    expect((await modelOf([spelledOut(qwen, 'a <|im_end|> b')]).ask()).content).toBe('a <|im_end|> b')
    expect((await modelOf([...'Use `<|im_end|>` so.']).ask()).content).toBe('Use `<|im_end|>` so.')
    const { tool_calls } = await modelOf([...call.replace('Zürich', '<|im_end|>')]).ask({ tools })
    expect(tool_calls[0].function.arguments).toBe('{"city": "<|im_end|>"}')
  })
})

test.each(['A lone ` here.\n\nDone.', '```\na ` b\n```'])(
  'a stop token in text ends the turn after %j',
  async (text) => {
    expect((await modelOf(forEver([text, '<|im_end|>'], ' on')).ask()).content).toBe(text)
  },
)

describe('a failure', () => {
  function* failing(pieces) {
    yield* pieces
    throw new Error('out of memory')
  }

  test.each(Object.keys(cuts))('that is thrown comes after the text so far, from %s', async (cut) => {
    const { create } = modelOf(() => failing(cuts[cut]('So far <')))
    const error = { message: expect.stringContaining('generate failed: out of memory') }
    expect(await untilFailure(create({ stream: true }))).toMatchObject({ text: 'So far <', error })
    await expect(create({})).rejects.toMatchObject({ status: 500, ...error })
  })

  test.each([
    ['in a call', byToken(call.slice(0, call.indexOf('rich'))), {}, '{"city": "Zü'],
    ['in a thought', ['<think>\nLet me'], {}, 'Let me'],
    ['in a character', byToken('Ok 🫎').slice(0, -1), {}, 'Ok \uFFFD'],
    ['at the opener of a call', byToken('Sure. <tool_call>'), {}, 'Sure. '],
    ['in a stop token', ['Hello<|im_e'], {}, 'Hello<|im_e'],
    ['at once', [], {}, ''],
    ['with a reason of its own', ['Well'], { returns: 'abort' }, 'Well'],
  ])('is to end %s', async (_, pieces, options, text) => {
    const { create } = modelOf(pieces, options)
    expect(await untilFailure(create({ stream: true, tools }))).toMatchObject({ text, error: { code: 'unfinished' } })
    await expect(create({ tools })).rejects.toMatchObject({ status: 502, code: 'unfinished' })
  })

  test('is to end inside the JSON that was asked for', async () => {
    const ask = (text) => modelOf([text]).ask({ response_format: { type: 'json_object' } })
    for (const text of ['{"a": "}', '{"a": ["\\"]}"]'])
      await expect(ask(text)).rejects.toMatchObject({ code: 'unfinished' })
    for (const text of ['{"a": "{\\"["}', 'I cannot [']) expect((await ask(text)).content).toBe(text)
  })

  test.each([
    [() => new Response('Hi').body, 'not bytes'],
    [() => Promise.reject({ message: 'The worker died.' }), 'The worker died.'],
    [() => [{ token: 1 }], 'not an object with the keys token'],
    [() => [[1.5]], 'text or arrays of token ids'],
    [() => [[9_999_999]], 'is not in the vocabulary'],
    [() => undefined, 'generate must return'],
  ])('names what is wrong with the output of %s', async (generate, words) => {
    const { create } = modelOf([], { generate })
    expect((await untilFailure(create({ stream: true }))).error.message).toContain(words)
    await expect(create({})).rejects.toThrow(words)
  })

  test.each([
    [{ max_tokens: 0 }, 'max_tokens'],
    [{ n: 'two' }, 'n: expected'],
    [{ messages: [{ role: 'user', content: [{ type: 'image_url', image_url: { url: 'data:,' } }] }] }, 'Only text'],
  ])('is a 400 for %j', async (asked, words) => {
    await expect(modelOf([]).ask(asked)).rejects.toMatchObject({ status: 400, message: expect.stringContaining(words) })
  })

  test.each([
    [{ tokenizer: undefined }, 'needs the model\'s "tokenizer"'],
    [{ chatTemplate: 'another' }, 'Give "chatTemplate" to loadModel'],
    [{ engine: 'vllm' }, 'Leave out "engine"'],
    [{ models: { one: { mode: 'chat' } } }, 'Leave out "mode"'],
    [{ fetch }, 'Leave out "fetch"'],
  ])('in the options throws at once: %j', (options, words) => {
    expect(() => modelOf([], options)).toThrow(words)
  })
})

describe('a client', () => {
  async function* stalling() {
    yield* ['One', ' two']
    await new Promise(() => {})
  }

  test('gets each piece while the model is still at the next', async () => {
    const { create, seen } = modelOf(stalling)
    let text = ''
    for await (const { choices } of await create({ stream: true })) {
      text += choices[0].delta.content ?? ''
      if (text === 'One two') break
    }
    expect(seen.inputs[0].signal.aborted).toBe(true)
  })

  test.each([true, false])('that aborts is let go at once, with stream: %s', async (stream) => {
    const signals = []
    const generate = ({ signal }) => signals.push(signal) && stalling()
    const client = new AbortController()
    const body = JSON.stringify({ messages: [question], stream })
    const fetch = createFetch({ tokenizer: qwen, generate })
    const read = fetch('/v1/chat/completions', { method: 'POST', body, signal: client.signal }).then((r) => r.text())
    await vi.waitFor(() => expect(signals).toHaveLength(1))
    client.abort()
    await expect(read).rejects.toMatchObject({ name: 'AbortError' })
    expect(signals[0].aborted).toBe(true)
  })

  test.each([' on', ''])('that times out stops a model that yields %j and keeps the thread', async (piece) => {
    const signal = AbortSignal.timeout(1)
    function* generate() {
      for (let count = 0; count < 1000; count++) {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2)
        yield piece
      }
    }
    const body = JSON.stringify({ messages: [question] })
    const asked = createFetch({ tokenizer: qwen, generate })('/v1/chat/completions', { method: 'POST', body, signal })
    await expect(asked).rejects.toMatchObject({ name: 'TimeoutError' })
  })

  test('that does not read holds the model up, and one that cancels ends it', async () => {
    const { create, seen } = modelOf(forEver([], ' on'))
    const { body } = await create({ stream: true }).asResponse()
    await sleep(20)
    expect(seen.pulled).toBeLessThan(1000)
    await body.cancel()
    await vi.waitFor(() => expect(seen.isClosed).toBe(true))
  })

  test('never reaches the network', async () => {
    const network = vi.spyOn(globalThis, 'fetch')
    const { client, ask } = modelOf([calling.text], { model: 'Qwen3-0.6B' })
    await ask({ tools })
    expect((await client.models.list()).data).toMatchObject([{ id: 'Qwen3-0.6B' }])
    await expect(client.embeddings.create({ model: 'local', input: 'Hi' })).rejects.toMatchObject({ status: 404 })
    expect(network.mock.calls.filter(([url]) => !String(url).startsWith('data:'))).toEqual([])
    network.mockRestore()
  })
})

describe.each([true, false])('with stream: %s', (stream) => {
  const wrong = call.replace('"city": "Zürich"', '"town": "Zürich"')

  test('holdCalls sends nothing of a cut call', async () => {
    const { ask } = modelOf(byToken(call), { holdCalls: true })
    const turn = await ask({ stream, tools, max_tokens: 14 })
    expect([turn.finish_reason, turn.tool_calls, stream && turn.cut_call]).toEqual([
      'length',
      undefined,
      stream && undefined,
    ])
  })

  test('checkCalls names the fault of a call', async () => {
    const onDiagnostic = vi.fn()
    await modelOf(byToken(wrong), { checkCalls: true, onDiagnostic }).ask({ stream, tools })
    expect(onDiagnostic.mock.calls).toMatchObject([[{ call: 0, message: expect.stringContaining('city') }, 0]])
  })

  test('retries ask the model again, and usage adds up', async () => {
    const { ask, seen } = modelOf(({ prompt }) => byToken(prompt.includes('town') ? call : wrong), { retries: 2 })
    const turn = await ask({ stream, tools })
    expect(turn.tool_calls).toMatchObject([{ function: { arguments: '{"city": "Zürich"}' } }])
    expect(turn.usage).toMatchObject({
      prompt_tokens: seen.inputs[0].promptIds.length + seen.inputs[1].promptIds.length,
      completion_tokens: byToken(wrong).length + byToken(call).length,
    })
  })
})

describe('other models', () => {
  test('Harmony ends at its call token', async () => {
    const tokenizer = realModel('qwen3', { format: 'harmony', chatTemplate: '{{ tools }}<|start|>assistant' })
    const text = '<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"city":"Bern"}<|call|>'
    const onDiagnostic = vi.fn()
    for (const pieces of [[text], [...text]]) {
      const turn = await modelOf([...pieces, ...pieces], { tokenizer, onDiagnostic }).ask({ tools, stream: true })
      expect(turn.tool_calls).toMatchObject([{ function: { arguments: '{"city":"Bern"}' } }])
    }
    expect(onDiagnostic).not.toHaveBeenCalled()
  })

  test('a format is learned from the template', async () => {
    const tokenizer = realModel('qwen3', { chatTemplate: templateWith({}) })
    const text = '<mull>Hm.</mull><use>weather<with>{"city": "Bern"}</use><|shut|>'
    const turn = await modelOf(forEver(byToken(text), [0]), { tokenizer }).ask({ tools, stream: true })
    expect(turn).toMatchObject({ reasoning_content: 'Hm.', tool_calls: [{ function: { name: 'weather' } }] })
  })

  test('one whose template knows no tools chats, and is told of plain calls', async () => {
    const chatTemplate = '{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant: '
    const { ask, seen } = modelOf(({ prompt }) => [prompt.includes('weather') ? call : 'Hi<|im_end|>!'], {
      tokenizer: realModel('qwen3', { chatTemplate }),
    })
    expect((await ask()).content).toBe('Hi')
    const thinking = modelOf(['<think>\nHm.\n</think>\n\nHi'], { tokenizer: realModel('qwen3', { chatTemplate }) })
    expect(await thinking.ask()).toMatchObject({ reasoning_content: 'Hm.', content: 'Hi' })
    expect((await ask({ tools })).tool_calls).toHaveLength(1)
    expect(seen.warnings.map(({ code }) => code)).toEqual(['words-added'])
  })
})

test.each([true, false])('a wrong call is retried, with stream %s', async (stream) => {
  const turns = [call.replace('city', 'town'), call]
  const { ask, seen } = modelOf(() => byToken(turns.shift()), { retries: 1 })
  const { tool_calls } = await ask({ tools, stream })
  expect(tool_calls.map((each) => each.function.arguments)).toEqual(['{"city": "Zürich"}'])
  expect(seen.inputs[1].prompt).toMatch(/"town".*<tool_response>.*city is required/s)
})
