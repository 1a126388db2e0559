import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadModels, readConfig } from '../../src/cli/serve-config.ts'
import { saved, scratch, start, unbraid } from '../cli/run.ts'
import { sentencePiece } from '../tokens/models.ts'
import { answering, bodies, call, calling, fakeEngine, host, tools } from './helpers.ts'

const CHAT = '/v1/chat/completions'

async function running(engineOptions, flags) {
  const { url: upstream } = await host(fakeEngine(engineOptions).fetch)
  const child = start(['serve', '--upstream', upstream, '--port', '0', ...flags])
  const [url] = /http:\S+/.exec((await once(child.stdout, 'data'))[0])
  return {
    post: (extra, headers = {}) =>
      fetch(url + CHAT, { method: 'POST', headers, body: JSON.stringify({ ...bodies[CHAT], ...extra }) }),
    async stop() {
      child.kill('SIGTERM')
      return (await once(child, 'exit'))[0]
    },
  }
}

test('SIGTERM lets a stream finish, and the process then ends well', async () => {
  const { post, stop } = await running({ turns: [answering], pace: 20 }, [])
  const response = await post({ stream: true })
  const [status, text] = await Promise.all([stop(), response.text()])
  expect([status, text]).toEqual([0, expect.stringMatching(/"finish_reason":"stop"[\s\S]*\[DONE\]/)])
})

test.each([
  [['--hold-calls'], {}, [/^\{"city": 7\}$/]],
  [['--check-calls'], {}, [/"7"/]],
  [['--retries', '1'], {}, [/"7"/, /Zürich/]],
  [[], { checkCalls: true }, [/"7"/]],
  [[], { models: { [bodies[CHAT].model]: { retries: 1 } } }, [/"7"/, /Zürich/]],
])('the flags %j and the settings %j say what becomes of calls', async (flags, config, expected) => {
  const typeless = call.replace('"Zürich"', '7')
  const first = expected.length > 1 ? call.replace('city', 'town') : call.slice(0, -20)
  const folder = scratch({ 'config.json': JSON.stringify(config) })
  const { post } = await running({ turns: [{ text: typeless + first }, calling] }, [
    ...flags,
    '--config',
    join(folder, 'config.json'),
  ])
  const [{ message }] = (await (await post({ tools })).json()).choices
  expect(message.tool_calls.map((each) => each.function.arguments)).toEqual(
    expected.map((each) => expect.stringMatching(each)),
  )
  expect(message.cut_call).toBeUndefined()
})

test.each([
  [['--store', 'memory', '--store-ttl', '60', '--store-size', '100000'], {}],
  [[], { store: 'Memory', storeTtl: 60 }],
])('the flags %j and the settings %j give a store', async (flags, config) => {
  const file = join(scratch({ 'config.json': JSON.stringify(config) }), 'config.json')
  const turns = ({ messages }) => (messages[1] ? { text: `I thought: ${messages[1].reasoning_content}` } : answering)
  const { post, stop } = await running({ turns }, [...flags, '--config', file])
  const [question] = bodies[CHAT].messages
  await post({})
  const response = await post({ messages: [question, { role: 'assistant', content: 'Yes, 3 °C.' }, question] })
  expect((await response.json()).choices[0].message.content).toBe('I thought: That is cold.')
  expect(await stop()).toBe(0)
})

test.each([
  [[], {}, 'undefined'],
  [['--thinking'], {}, 'true'],
  [['--no-thinking'], {}, 'false'],
  [['--no-thinking'], { reasoning_effort: 'high' }, 'false'],
  [['--no-thinking'], { enable_thinking: true }, 'true'],
])('the flags %j and the fields %j set the switch for thinking to %s', async (flags, fields, expected) => {
  const turns = (body) => ({ text: `<think></think>${body.chat_template_kwargs?.enable_thinking}` })
  const { post } = await running({ turns }, flags)
  expect((await (await post(fields)).json()).choices[0].message.content).toBe(expected)
})

test("a model's own template is rendered by the tokenizer that all share", async () => {
  const folder = scratch({
    'tokenizer.json': JSON.stringify(sentencePiece()),
    'chat_template.jinja': 'shared {{ messages[0].content }}',
    'own.jinja': 'own {{ messages[0].content }}',
    'config.json': JSON.stringify({ tokenizer: './', models: { own: { chatTemplate: 'own.jinja' } } }),
  })
  const shared = await loadModels(await readConfig(join(folder, 'config.json')))
  const request = { messages: [{ role: 'user', content: 'hi' }] }
  const prompts = [shared, shared.models.own].map(({ tokenizer }) => tokenizer.renderPrompt(request))
  expect(prompts).toEqual(['shared hi', 'own hi'])
})

describe('--record', () => {
  const named = { type: 'function', function: { name: 'weather' } }
  const weather = { name: 'weather', arguments: '{"city": "Zürich"}' }
  const cases = [
    [{ tools }, calling, { toolCalls: [weather] }],
    [{ tools, tool_choice: 'required' }, { text: call }, { toolCalls: [weather] }],
    [{ tools, tool_choice: named }, { text: call }, { toolCalls: [weather] }],
    [{ tools, tool_choice: 'none' }, calling, { toolCalls: [] }],
    [{ model: 'guessed' }, { text: 'Hm.\n</think>\n\nYes.' }, { reasoning: 'Hm.', content: 'Yes.' }],
    [{ stop: ['3'] }, answering, { content: 'Yes, ' }],
    [
      { model: 'untagged', tools, tool_choice: 'required' },
      { text: '[{"name": "weather", "parameters": {"city": "Zürich"}}]' },
      { toolCalls: [weather] },
    ],
    [{ tools }, { text: call.slice(0, -20), finishReason: 'length' }, { toolCalls: [], cutCall: { name: 'weather' } }],
  ]

  test.each([true, false])(
    'writes turns that replay to the same message, with stream %s',
    async (stream) => {
      const models = {
        guessed: { format: 'qwen3', engine: 'dynamo' },
        untagged: { format: 'qwen3', structuralTag: false },
      }
      const folder = scratch({ 'config.json': JSON.stringify({ models, record: 'turns' }) })
      const prompt = ({ messages }) => `${messages[0].content}<|im_end|>\n<|im_start|>assistant\n`
      const engine = { engine: 'sglang', prompt, turns: cases.map(([, turn]) => turn) }
      const { post, stop } = await running(engine, ['--config', join(folder, 'config.json')])
      for (const [request] of cases) await (await post({ ...request, stream }, { authorization: 'Bearer hush' })).text()
      await stop()

      const path = join(folder, 'turns', readdirSync(join(folder, 'turns'))[0])
      const text = readFileSync(path, 'utf8')
      const lines = text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
      expect(lines.map((line) => line.expect)).toMatchObject(cases.map(([, , message]) => message))
      expect([lines[4].prompt, lines[4].startsIn, lines[6].jsonCalls]).toEqual([undefined, undefined, true])
      expect(text).not.toMatch(/hush|Is it cold/)
      expect(unbraid(['replay', path]).status).toBe(0)
      writeFileSync(path, text.replace('"content":"Yes, "', '"content":"No, "'))
      expect(unbraid(['replay', path]).status).toBe(1)
    },
    20_000,
  )

  test('keeps only the turns with a diagnostic, if asked', async () => {
    const folder = scratch()
    const turns = [calling, { text: call.replace('weather', 'undeclared') }]
    const { post, stop } = await running({ turns }, ['--record', folder, '--record-only', 'diagnostics'])
    for (const _ of turns) await post({ tools })
    await stop()
    expect(JSON.parse(readFileSync(join(folder, readdirSync(folder)[0]), 'utf8')).chunks).toEqual([turns[1].text])
  })
})

test.each(['--format', '--config'])("a user's format is loaded by %s", async (flag) => {
  const module = `import { defineFormat, json } from ${JSON.stringify(resolve('dist/src/index.js'))}
    export default defineFormat({ id: 'own', turn: '<bot>', stops: ['<done>'], reasoning: { open: '<hm>', close: '</hm>' },
      call: { open: '<run {name}>', close: '</run>', body: json() } })`
  const folder = scratch({ 'own.mjs': module, 'config.json': '{ "models": { "ours": { "format": "./own.mjs" } } }' })
  const turns = [{ text: '<hm>Mine.</hm><run weather>{"city":"Bern"}</run>' }]
  const { post } = await running({ turns, prompt: '<bot>' }, [
    flag,
    join(folder, flag === '--format' ? 'own.mjs' : 'config.json'),
  ])
  const { message } = (await (await post({ model: 'ours', tools })).json()).choices[0]
  expect(message).toMatchObject({
    reasoning_content: 'Mine.',
    tool_calls: [{ function: { arguments: '{"city":"Bern"}' } }],
  })
})

describe('a config file', () => {
  test('reads the same as Windows saves it, with comments, a trailing comma and capitals', async () => {
    const clean = await readConfig(saved('a.json', '{"engine": "vllm", "port": 9}'))
    expect(
      await readConfig(saved('b.json', '\uFEFF{\r\n// ours\r\n"engine": "vLLM",\r\n\r\n"port": 9,\r\n}\r\n')),
    ).toEqual(clean)
  })

  test('the example is valid', async () => {
    expect((await readConfig('examples/unbraid.jsonc')).models['house-model'].startsIn).toBe('reasoning')
  })

  test.each([
    ['{\n"port": 1\n"host": "x"}', /c\.json:3: not valid JSON/],
    ['{"upstreem": "x"}', /upstreem/],
    ['{"models": {"m": {"mode": "raw"}}}', /models\["m"\]\.mode.*completions/],
    ['{"port": 1, "port": 2}', /c\.json:1: .*"port".*twice/],
    ['', /c\.json/],
  ])('%j is refused with its cause', async (text, message) => {
    await expect(readConfig(saved('c.json', text))).rejects.toThrow(message)
  })
})

test('bad usage gives one line and status 2', async () => {
  const { url, port } = await host(fakeEngine().fetch)
  const runs = [
    [[], '--upstream'],
    [['-u', url, '--upstream-key', 'hush'], '--api-key'],
    [['-u', url, '--format', 'qwen9'], 'nearest'],
    [['-u', url, '--port', String(port)], 'already in use. Give another --port'],
    [['--config', 'no-such.json'], 'no such file'],
  ]
  for (const [flags, words] of runs) {
    const { status, stderr } = unbraid(['serve', ...flags])
    expect([status, stderr.split('\n').length, stderr]).toEqual([2, 2, expect.stringContaining(words)])
  }
}, 20_000)
