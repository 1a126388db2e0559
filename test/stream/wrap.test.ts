import { afterEach, describe, expect, test, vi } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { collect, createParser } from '../../src/catalog/index.ts'
import { engineFrames, engineResponse, fakeEngineNames } from '../../src/fake-engine/index.ts'
import { renderTurn } from '../../src/format/index.ts'
import { StreamError, wrapChunks, wrapResponse, wrapStream } from '../../src/stream/index.ts'
import {
  chunkOf,
  finished,
  frame,
  joined,
  qwen,
  qwenCall,
  qwenTurn,
  sourceOf,
  tools,
  turnIn,
  wrapped,
} from './helpers.ts'

const say = (...texts) => texts.map((content) => chunkOf({ content }))
const bytesOf = (text) => new TextEncoder().encode(text)
const whole = {
  reasoning: 'Let me see 🤔',
  content: 'Here: "é".',
  calls: [{ name: 'write', arguments: '{"path": "a.txt"}' }],
  finish: 'tool_calls',
}

async function diagnosed(pieces, options) {
  const codes = []
  const chunks = await wrapped(pieces, { ...options, onDiagnostic: ({ code }) => codes.push(code) })
  return { ...joined(chunks), codes }
}

describe('bytes', () => {
  test.each(fakeEngineNames)('a stream from %s may be cut at any byte', async (engine) => {
    const bytes = bytesOf(engineFrames({ chunks: qwenTurn.match(/.{1,60}/gsu) }, { engine }).join(''))
    for (let at = 0; at <= bytes.length; at++) {
      expect(joined(await wrapped([bytes.subarray(0, at), bytes.subarray(at)])), `cut at ${at}`).toEqual(whole)
    }
    expect(joined(await wrapped(Array.from(bytes, (byte) => Uint8Array.of(byte))))).toEqual(whole)
  })

  const turn = { chunks: qwenTurn.match(/.{1,20}/gsu) }
  const sse = engineFrames(turn).join('')
  test.each([
    ['CRLF', sse.replaceAll('\n', '\r\n')],
    ['CR', sse.replaceAll('\n', '\r')],
    ['a byte-order mark', `\ufeff${engineFrames(turn, { engine: 'dynamo' }).join('')}`],
    ['no space after the colon', sse.replaceAll('data: ', 'data:')],
    ['data over several lines', sse.replaceAll('"choices":', '\ndata: "choices":')],
    ['comments and named events', sse.replaceAll('\n\n', '\n\n:\n\nevent: note\ndata: "x"\n\n')],
    ['no [DONE] and no last blank line', sse.replace('\n\ndata: [DONE]\n\n', '')],
  ])('%s makes no difference', async (_, text) => {
    for (const pieces of [[text], Array.from(bytesOf(text), (byte) => Uint8Array.of(byte))]) {
      const chunks = await wrapped(pieces)
      expect([joined(chunks), chunks.at(-1)]).toEqual([whole, '[DONE]'])
    }
  })

  test('invalid UTF-8 becomes U+FFFD, and a pair that is split over frames is joined', async () => {
    const [before, after] = frame(chunkOf({ content: 'a@b' })).split('@')
    const chunks = await wrapped([before, Uint8Array.of(0xff), after, ...say('\ud83c', '\udf0d'), finished()])
    expect(chunks.map((chunk) => chunk.choices?.[0].delta.content).filter(Boolean)).toEqual(['a\ufffdb', '🌍'])
  })

  test.each([1, 7, 1e6])(
    'an event at the size limit passes and one over it is refused, in reads of %d',
    async (size) => {
      const data = JSON.stringify(chunkOf({ content: 'x'.repeat(500) }))
      const reads = `data: ${data}\r\n\r\n${frame(finished())}`.match(new RegExp(`.{1,${size}}`, 'gs'))
      expect((await wrapped(reads, { ...qwen, maxEventSize: data.length })).at(-1)).toBe('[DONE]')
      expect((await wrapped(reads, { ...qwen, maxEventSize: data.length - 1 })).at(-1).error.code).toBe(
        'event-too-large',
      )
    },
  )

  test('an endless line is refused as soon as it passes the limit', async () => {
    const source = sourceOf(['data: ', ...Array(1000).fill('x'.repeat(100))])
    expect(await new Response(wrapStream(source, { ...qwen, maxEventSize: 1000 })).text()).toContain('maxEventSize')
    expect(source.state).toEqual({ reads: 12, cancelled: true })
  })
})

describe('what the engine sent beside its text', () => {
  test('usage, logprobs and unknown fields survive, also while text is held', async () => {
    const logprobs = { content: [{ token: '<tool', logprob: -1 }] }
    const usage = { prompt_tokens: 1, completion_tokens: 2, total_tokens: 3 }
    const chunks = await wrapped([
      chunkOf({ content: '<tool' }, { logprobs }),
      chunkOf({ content: 'box', mood: 'calm' }, { rank: 2 }, { nvext: { worker: 1 } }),
      finished(),
      { choices: [], usage },
    ])
    expect(chunks.map((chunk) => chunk.choices)).toEqual([
      [{ index: 0, delta: { role: 'assistant' }, finish_reason: null }],
      [{ index: 0, delta: {}, logprobs, finish_reason: null }],
      [{ index: 0, delta: { content: '<toolbox', mood: 'calm' }, rank: 2, finish_reason: null }],
      [{ index: 0, delta: {}, finish_reason: 'stop' }],
      [],
      undefined,
    ])
    expect(chunks[2].nvext).toEqual({ worker: 1 })
    expect(chunks[4]).toEqual({ id: 'c1', object: 'chat.completion.chunk', created: 1, model: 'm', choices: [], usage })
  })

  test("completions' logprobs take chat's shape", () => {
    const logprobs = { tokens: ['a'], token_logprobs: [-1], top_logprobs: [{ b: -2 }] }
    expect(wrapResponse({ choices: [{ text: 'a', logprobs }] }, qwen).choices[0].logprobs).toEqual({
      content: [{ token: 'a', logprob: -1, bytes: null, top_logprobs: [{ token: 'b', logprob: -2, bytes: null }] }],
    })
  })

  test('each choice has its own parser', async () => {
    const turns = [{ text: qwenTurn }, { text: 'Plain <b>text</b>', finishReason: 'length' }]
    const chunks = await wrapped(engineFrames(turns))
    expect(joined(chunks, 0)).toEqual(whole)
    expect(joined(chunks, 1)).toMatchObject({ content: 'Plain <b>text</b>', finish: 'length' })
    expect(wrapResponse(engineResponse(turns), qwen).choices.map((each) => each.finish_reason)).toEqual([
      'tool_calls',
      'length',
    ])
  })

  test.each([
    ['reasoning', { reasoning: 'a' }],
    ['both', { reasoning: 'a', reasoning_content: 'a' }],
  ])('reasoningField: %s', async (reasoningField, delta) => {
    const chunks = await wrapped([...say('<think>', 'a', 'a', 'a'), finished('length')], { ...qwen, reasoningField })
    expect(chunks.slice(1, 4).map((chunk) => chunk.choices[0].delta)).toEqual([delta, delta, delta])
  })
})

describe('what the engine has parsed', () => {
  test.each(mainFormats)('after its reasoning, $id content is content', async (format) => {
    const frames = engineFrames({ parsedReasoning: ['Hm', '.'], text: 'top-left, 408' })
    const result = await diagnosed(frames, { format, startsIn: 'reasoning' })
    expect(result).toEqual({ reasoning: 'Hm.', content: 'top-left, 408', calls: [], finish: 'stop', codes: [] })
  })

  test('calls left in its content are still found, and think tags there are prose', async () => {
    const frames = engineFrames(
      { parsedReasoning: ['Hm.'], text: `<think> is a tag.\n${qwenCall}` },
      { engine: 'sglang' },
    )
    expect(joined(await wrapped(frames))).toEqual({ ...whole, reasoning: 'Hm.', content: '<think> is a tag.' })
  })

  test('blank content before its reasoning does not start the parser', async () => {
    const chunks = [...say('\n'), chunkOf({ reasoning: 'Hm.' }), ...say('Four'), finished()]
    expect(joined(await wrapped(chunks, { ...qwen, startsIn: 'reasoning' }))).toMatchObject({
      reasoning: 'Hm.',
      content: 'Four',
    })
  })

  test('reasoning under both names is read once', async () => {
    expect(joined(await wrapped([chunkOf({ reasoning: 'a', reasoning_content: 'a' }), finished()])).reasoning).toBe('a')
  })

  test('its calls keep their ids, and are numbered from 0 with ours', async () => {
    const call = (piece) => chunkOf({ tool_calls: [piece] })
    const chunks = await wrapped([
      call({ index: 1, id: 'one', function: { name: 'f', arguments: '{"a"' } }),
      call({ index: 1, function: { arguments: ':1}' } }),
      call({ index: 1, id: 'two', function: { name: 'g' } }),
      ...say(qwenCall),
      finished('tool_calls'),
    ])
    const calls = [{ name: 'f', arguments: '{"a":1}' }, { name: 'g', arguments: '{}' }, ...whole.calls]
    expect(joined(chunks)).toMatchObject({ calls, finish: 'tool_calls' })
    expect(chunks[1].choices[0].delta.tool_calls[0]).toMatchObject({ id: 'one', type: 'function' })
  })

  test('its whole calls pass through', () => {
    const message = { content: null, tool_calls: [{ id: 'one', function: { name: 'f', arguments: '{}' } }] }
    const { choices } = wrapResponse({ choices: [{ message, finish_reason: 'tool_calls' }] }, qwen)
    expect(choices[0]).toMatchObject({ message, finish_reason: 'tool_calls' })
  })

  test('so do several, of which only the last can have been cut', () => {
    const calls = ['f', 'g', 'h'].map((name) => ({ id: name, type: 'function', function: { name, arguments: '{}' } }))
    const { choices } = wrapResponse({ choices: [{ message: { tool_calls: calls }, finish_reason: 'length' }] }, qwen)
    expect(choices[0].message).toMatchObject({ tool_calls: calls.slice(0, 2), cut_call: calls[2] })
  })

  test('parse: false needs no format and leaves the text alone', async () => {
    expect(joined(await wrapped(engineFrames({ text: qwenTurn }), { parse: false })).content).toBe(qwenTurn)
  })
})

describe('the start state', () => {
  const promptText = '<|im_start|>user\nA secret<|im_end|>\n<|im_start|>assistant\n<think>\n'

  test("comes from the engine's prompt_text, which is not passed on unless asked for", async () => {
    const frames = engineFrames({ text: 'Hm.</think>Four' }, { promptText })
    const chunks = await wrapped(frames, { format: 'qwen3', assume: 'content' })
    expect(joined(chunks)).toMatchObject({ reasoning: 'Hm.', content: 'Four' })
    expect(JSON.stringify(chunks)).not.toContain('secret')
    expect((await wrapped(frames, { format: 'qwen3', echo: true }))[0].prompt_text).toBe(promptText)
  })

  test('an answer that went out as reasoning goes out again as content', async () => {
    const result = await diagnosed([...say('It is', ' four'), finished()], { format: 'qwen3', assume: 'reasoning' })
    expect(result).toMatchObject({
      reasoning: 'It is four',
      content: 'It is four',
      codes: expect.arrayContaining(['resent']),
    })
  })

  test('so does one that Kimi K3 closes from inside its reasoning, after a certain start', async () => {
    const text = '<|open|>think<|sep|>It is four<|close|>response<|sep|>'
    const result = joined(await wrapped(engineFrames({ text }), { format: 'kimi-k3', startsIn: 'content' }))
    expect(result.content).toBe('It is four')
  })

  test('a whole response is relabelled with nothing doubled', () => {
    const read = (text, assume) =>
      wrapResponse(engineResponse({ text }), { format: 'qwen3', assume }).choices[0].message
    expect(read('Four', 'reasoning')).toEqual({ role: 'assistant', content: 'Four' })
    expect(read('Hm.</think>Four', 'content')).toEqual({ role: 'assistant', reasoning_content: 'Hm.', content: 'Four' })
  })

  test('stripped special tokens get a diagnostic that names the cure', async () => {
    const messages = []
    const text = renderTurn(
      mainFormats.find(({ id }) => id === 'harmony'),
      { reasoning: 'Hm.', content: 'Four' },
    )
    const onDiagnostic = ({ message }) => messages.push(message)
    await wrapped(engineFrames({ text: text.replace(/<\|\w+\|>/g, '') }), { format: 'harmony', onDiagnostic })
    expect(messages.join()).toContain('skip_special_tokens')
  })
})

describe('endings', () => {
  const cut = '<tool_call>\n{"name": "write", "arguments": {"path": "a.t'

  test('a cut call is never closed up, and finishes with length whatever the engine said', async () => {
    const calls = [{ name: 'write', arguments: '{"path": "a.t' }]
    expect(joined(await wrapped(engineFrames({ text: cut })))).toMatchObject({ calls, finish: 'length' })
    const [{ message, finish_reason }] = wrapResponse(engineResponse({ text: cut }), qwen).choices
    expect([message.tool_calls, message.cut_call.function, finish_reason]).toEqual([undefined, calls[0], 'length'])
  })

  test('a stop string finishes the stream and cancels the source', async () => {
    const source = sourceOf(say('<think>END</think>', 'one E', 'ND two', 'three').map(frame))
    const text = await new Response(wrapStream(source, { ...qwen, stop: ['END'] })).text()
    expect(text).toMatch(/"finish_reason":"stop"}]}\n\ndata: \[DONE]\n\n$/)
    expect(text).not.toContain('two')
    expect(source.state).toEqual({ reads: 3, cancelled: true })
  })

  test('with usageOnce, the last running count closes a stream that a stop string ends', async () => {
    const usage = (n) => ({ prompt_tokens: 5, completion_tokens: n, total_tokens: 5 + n })
    const sent = ['a', 'b', 'c', 'END', 'd'].map((content, at) => chunkOf({ content }, {}, { usage: usage(at + 1) }))
    const options = { ...qwen, stop: ['END'], usageOnce: true }
    const chunks = []
    for await (const chunk of wrapChunks(sent, options)) chunks.push(chunk)
    expect(chunks.filter((chunk) => chunk.usage)).toMatchObject([{ choices: [], usage: usage(4) }])
    expect(await wrapped(sent, options)).toEqual([...chunks, '[DONE]'])
  })

  test("the engine's own call is finished by eos, as by stop", async () => {
    const tool_calls = [{ index: 0, id: 'a', function: { name: 'write' } }]
    const message = joined(await wrapped([chunkOf({ tool_calls }), finished('eos')]))
    expect(message).toMatchObject({ calls: [{ name: 'write', arguments: '{}' }], finish: 'tool_calls' })
  })

  test("one choice's stop string spares a choice that has not begun", async () => {
    const other = chunkOf({ content: 'b' }, { index: 1, finish_reason: 'stop' })
    const chunks = await wrapped([...say('aEND', 'more'), other], { ...qwen, stop: ['END'], n: 2 })
    expect([joined(chunks, 0).content, joined(chunks, 1).content, chunks.at(-1)]).toEqual(['a', 'b', '[DONE]'])
  })

  test.each([
    ['data: {"error":{"message":"Out of memory","code":503}}\n\n', 'Out of memory'],
    ['data: {"object":"error","message":"Flat"}\n\n', 'Flat'],
    ['data: {"error":"Bare"}\n\n', 'Bare'],
    ['event: error\ndata: Named\n\n', 'Named'],
    ['data: null\n\n', 'not an object'],
    ['data: {"choices":[null]}\n\n', 'choices is not'],
    [frame(chunkOf({ content: 5 })), 'not a string'],
    [frame(chunkOf({ tool_calls: 'x' })), 'tool_calls is not'],
    ['data: {"choi', 'not JSON'],
    ['data: [DONE]\n\n', 'no finish reason'],
    [new Error('socket hang up'), 'socket hang up'],
  ])('%j is an error, after the held text', async (last, message) => {
    const chunks = await wrapped([...say('a <'), last])
    expect(joined(chunks)).toMatchObject({ content: 'a <', finish: null })
    expect(chunks.at(-1).error.message).toContain(message)
  })

  test('a body that is not SSE is quoted in the error', async () => {
    expect((await wrapped(['{"error":{"message":"No such model"}}'])).at(-1).error.message).toContain('No such model')
  })

  test('a connection that breaks after the finish reason has lost nothing', async () => {
    expect((await wrapped([...say('a'), finished(), new Error('reset')])).at(-1)).toBe('[DONE]')
  })

  test('wrapChunks yields the held text and then throws, and so does wrapResponse', async () => {
    const chunks = []
    const read = async () => {
      for await (const chunk of wrapChunks(say('a <'), qwen)) chunks.push(chunk)
    }
    await expect(read()).rejects.toMatchObject({ name: 'StreamError', code: 'unfinished' })
    expect(joined(chunks).content).toBe('a <')
    expect(() => wrapResponse({ error: { message: 'No such model' } }, qwen)).toThrow('No such model')
    for (const broken of [null, {}, { choices: [null] }]) expect(() => wrapResponse(broken, qwen)).toThrow(StreamError)
  })
})

describe('flow', () => {
  afterEach(() => vi.useRealTimers())

  test('the source is read only as fast as the output, and cancelling reaches it', async () => {
    const source = sourceOf(say(...'abcdefgh').map(frame))
    const reader = wrapStream(source, qwen).getReader()
    await reader.read()
    await reader.read()
    await new Promise((resolve) => setTimeout(resolve, 20))
    expect(source.state.reads).toBe(2)
    await reader.cancel()
    expect(source.state.cancelled).toBe(true)
  })

  test('cancelling reaches a source that is silent', async () => {
    const cancel = vi.fn()
    const reader = wrapStream(new ReadableStream({ cancel }), qwen).getReader()
    const waiting = reader.read()
    await new Promise((resolve) => setTimeout(resolve))
    await reader.cancel('gone')
    expect([(await waiting).done, cancel.mock.calls]).toEqual([true, [['gone']]])
  })

  test('leaving wrapChunks early closes its source', async () => {
    const source = say('a', 'b').values()
    source.return = vi.fn(() => ({ done: true }))
    for await (const _ of wrapChunks(source, qwen)) break
    expect(source.return).toHaveBeenCalled()
  })

  test('a client that waits long on held text is kept alive', async () => {
    vi.useFakeTimers({ toFake: ['Date'] })
    const frames = say('a', '<', 't', 'o', 'o').map(frame)
    const pull = (controller) => {
      vi.advanceTimersByTime(6000)
      controller.enqueue(bytesOf(frames.shift()))
    }
    const reader = wrapStream(new ReadableStream({ pull }, { highWaterMark: 0 }), qwen).getReader()
    await reader.read()
    expect(new TextDecoder().decode((await reader.read()).value)).toBe(': keep-alive\n\n')
  })

  test.each([
    [{ format: 'qwen-3x' }, /qwen3/],
    [{}, /format/],
    [{ ...qwen, reasoningField: 'thinking' }, /reasoning_content/],
    [{ ...qwen, maxEventSize: 0 }, /maxEventSize/],
    [{ ...qwen, record: 'dir' }, /function/],
    [{ ...qwen, detokenizer: Promise.resolve() }, /awaited/],
  ])('the mistaken options %j throw at once', (options, message) => {
    expect(() => wrapStream(sourceOf([]), options)).toThrow(message)
    expect(() => wrapChunks([], options)).toThrow(message)
    expect(() => wrapResponse({}, options)).toThrow(message)
  })

  test('so does the wrong kind of source', async () => {
    expect(() => wrapStream(new Response(''), qwen)).toThrow(/body/)
    for (const source of [new Response(), Promise.resolve({}), '{}', new Uint8Array(1), sourceOf([])])
      expect(() => wrapResponse(source, qwen)).toThrow('await response.json()')
    await expect(wrapChunks(new Response('data: {}').body, qwen).next()).rejects.toThrow('wrapStream')
    expect(() => wrapChunks(Promise.resolve([]), qwen)).toThrow(/await/)
  })
})

describe('record', () => {
  function replay({ options, chunks, finishReason }) {
    const parser = createParser(JSON.parse(JSON.stringify(options)))
    return collect([...chunks.flatMap((chunk) => parser.push(chunk)), ...parser.end(finishReason)])
  }
  const withoutIds = (message) =>
    JSON.parse(JSON.stringify(message, (key, value) => (key === 'id' ? undefined : value)))

  test.each(mainFormats)('a $id turn replays to the same message', async (format) => {
    const turns = []
    const { text } = turnIn(format)
    await wrapped(engineFrames({ text }), { format, tools, startsIn: 'content', record: (turn) => turns.push(turn) })
    expect(turns).toMatchObject([{ options: { format: format.id }, finishReason: 'stop' }])
    expect(turns[0].chunks.join('')).toBe(text)
    expect(withoutIds(replay(turns[0]))).toEqual(withoutIds(turns[0].message))
  })

  test("of the engine's prompt only the tail is kept", async () => {
    const record = vi.fn()
    const promptText = '<|im_start|>user\nA secret<|im_end|>\n<|im_start|>assistant\n<think>\n'
    await wrapped(engineFrames({ text: 'Hm.' }, { promptText }), { format: 'qwen3', record })
    expect(JSON.stringify(record.mock.calls)).not.toContain('secret')
    expect(replay(record.mock.calls[0][0])).toMatchObject({ reasoning: 'Hm.', content: '' })
  })

  test('a turn that failed or was abandoned is recorded once', async () => {
    const record = vi.fn()
    await wrapped([...say('failed'), new Error('reset')], { ...qwen, record })
    const reader = wrapStream(sourceOf(say('left', 'unread').map(frame)), { ...qwen, record }).getReader()
    await reader.read()
    await reader.cancel()
    expect(record.mock.calls).toMatchObject([[{ chunks: ['failed'] }], [{ chunks: ['left'] }]])
  })

  test('hooks that throw or reject never break the stream', async () => {
    const onDiagnostic = () => {
      throw new Error('bug')
    }
    const options = {
      format: 'qwen3',
      assume: 'reasoning',
      onDiagnostic,
      record: () => Promise.reject(new Error('full')),
    }
    expect((await wrapped([...say('a'), finished()], options)).at(-1)).toBe('[DONE]')
  })
})
