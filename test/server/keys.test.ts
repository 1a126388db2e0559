import { chmodSync, readFileSync, statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { readConfig } from '../../src/cli/serve-config.ts'
import { engineFrames } from '../../src/fake-engine/index.ts'
import { Secret } from '../../src/server/secret.ts'
import { saved, unbraid } from '../cli/run.ts'
import { listen, model, paths, proxyTo, question, setUp } from './helpers.ts'

const CHAT = '/v1/chat/completions'
const headers = { authorization: 'Bearer client-key' }
const frame = (value) => `data: ${JSON.stringify(value)}\n\n`

describe.each(['Zq9/"x\\Wv7+long-enough', 'Zq9/Wv7'])("the engine's key %s", (key) => {
  const said = `Wrong key ${key}.`
  const error = { error: { message: said, headers: { authorization: `Bearer ${key}` } } }
  const escaped = [...key].map((each) => `\\u00${each.charCodeAt(0).toString(16).toUpperCase()}`).join('')

  test.each([
    ['an error', 401, JSON.stringify(error)],
    ['an error with a good status', 200, JSON.stringify(error)],
    ['plain text', 500, said],
    ['text that is cut short in the key', 200, `${' .'.repeat(97)} ${key}`],
    ['escapes', 403, `{"detail":"Wrong key ${escaped}, or ${encodeURIComponent(key)}"}`],
    ['an error in an error', 400, JSON.stringify({ detail: [JSON.stringify(error).replaceAll('/', '\\/')] })],
    ['an error frame', 200, frame({ choices: [{ index: 0, text: 'Hi', delta: { content: 'Hi' } }] }) + frame(error)],
    ['an error event', 200, `event: error\n${frame({ message: said })}`],
    ['a broken frame', 200, `data: ${said}\n\n`],
  ])('reaches no client or log from %s', async (_, status, body) => {
    const { url: upstream } = await listen(async (request, response) => {
      const cut = body.indexOf('q9')
      response.writeHead(status, { 'retry-after': key }).write(body.slice(0, cut))
      if (request.url.endsWith('completions')) await sleep(2)
      response.end(body.slice(cut))
    })
    const { post, url, log } = await proxyTo(upstream, { engine: 'vllm', apiKey: 'client-key', upstreamKey: key })
    const counting = { model, messages: [question] }
    const responses = await Promise.all([
      ...paths.flatMap((path) => [true, false].map((stream) => post(path, { stream }, { headers }))),
      post(CHAT, { model: key, stream: true }, { headers }),
      post('/v1/messages/count_tokens', counting, { headers }),
      fetch(`${url}/v1/models`, { headers }),
    ])
    for (const response of responses) {
      const text = await response.text()
      expect(text).toContain('"error"')
      expect(text + response.headers.get('retry-after')).not.toMatch(/Zq9|Wv7/)
    }
    expect(JSON.stringify(log)).not.toMatch(/Zq9|Wv7/)
  })
})

test("the rest of the engine's words stay", () => {
  expect(new Secret('x').redact('The maximum is not for x.')).toBe('The maximum is not for [redacted].')
})

test.each([true, false])('a key that is a common word stays in an answer, with stream %s', async (stream) => {
  const { post } = await setUp(
    { turns: [{ chunks: ['It is EMPTY.'] }] },
    { apiKey: 'client-key', upstreamKey: 'EMPTY' },
  )
  expect(await (await post(CHAT, { stream }, { headers })).text()).toContain('It is EMPTY.')
})

test.each([['--apikey=hush77'], ['--api-key', 'hush77 '], ['--upstream', 'http://me:hush77@127.0.0.1:1']])(
  'the mistake in %s does not show a key',
  (...flags) => {
    const { status, stderr } = unbraid(['serve', '--upstream', 'http://127.0.0.1:1', ...flags])
    expect([status, stderr]).toEqual([2, expect.not.stringContaining('77')])
  },
  20_000,
)

test.each(['{"apiKey": ["hush77"]}', '{"apiKey": 7777}', '{"api_key": "hush77"}', '{"apiKey": hush77}'])(
  'nor does that in %s',
  async (text) => {
    await expect(readConfig(saved('c.json', text))).rejects.toThrow(/c\.json:[^7]+$/)
  },
)

test("an inspector's page holds only the prompt's tail, and only its owner can read it", () => {
  const prompt = saved('prompt.txt', '<|im_start|>user\nMy diary.<|im_end|>\n<|im_start|>assistant\n<think>\n')
  const page = saved('page.html', '')
  chmodSync(page, 0o644)
  unbraid(['inspect', '--format', 'qwen3', '--prompt', prompt, '--html', page], 'Hm.</think>Yes.')
  const [, data] = /id="turns"[^>]*>(.*)<\/script>/.exec(readFileSync(page, 'utf8'))
  expect(JSON.parse(data)[0].options.prompt).toBe('<|im_start|>assistant\n<think>\n')
  expect(data).not.toContain('diary')
  expect(statSync(page).mode & 0o777).toBe(0o600)
})

test("a report, and a transcript made of a capture, have a recording's mode", () => {
  const capture = saved('turn.sse', [...engineFrames({ text: 'Hi.' })].join(''))
  unbraid(['replay', '--format', 'qwen3', '--update', '--junit', `${capture}.xml`, capture])
  expect(['jsonl', 'xml'].map((ending) => statSync(`${capture}.${ending}`).mode & 0o777)).toEqual([0o600, 0o600])
})
