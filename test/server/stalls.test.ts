import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { engineFrames } from '../../src/fake-engine/index.ts'
import { createApp } from '../../src/server/index.ts'
import { createRecorder } from '../../src/transcripts/recorder.ts'
import { scratch } from '../cli/run.ts'
import { answering, bodies, fakeEngine, host, listen, paths, proxyTo, setUp } from './helpers.ts'

const CHAT = '/v1/chat/completions'
const stream = true
const broken = { text: 'Hm', failure: { kind: 'garbage' } }

/** An engine that answers every generation with `respond`, and has no other route. */
async function engineAt(respond) {
  const { url } = await listen((request, response) =>
    request.url.endsWith('completions') ? respond(response) : response.writeHead(404).end(),
  )
  return url
}

describe('a log that cannot be written', () => {
  test.for(['full', 'closed', 'unread'])('costs only its lines: %s', { timeout: 60_000 }, async (kind, { skip }) => {
    skip(kind === 'full' && !existsSync('/dev/full'))
    const { url: upstream } = await host(fakeEngine({ engine: 'trtllm', turns: [broken] }).fetch)
    const stderr = kind === 'full' ? openSync('/dev/full', 'w') : 'pipe'
    const args = ['dist/src/cli/unbraid.cjs', 'serve', '--upstream', upstream, '--port', '0']
    const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', stderr] })
    onTestFinished(() => void child.kill('SIGKILL'))
    if (stderr !== 'pipe') closeSync(stderr)
    if (kind === 'closed') child.stderr.destroy()
    const [url] = /http:\S+/.exec((await once(child.stdout, 'data'))[0])
    // Each dropped tool is a line of a kilobyte.
    for (const round of [1, 2, 3]) {
      const tools = Array.from({ length: 500 }, (_, at) => ({ type: `${round}-${at}-${'x'.repeat(900)}`, name: 'f' }))
      const body = JSON.stringify({ ...bodies['/v1/messages'], tools, stream })
      expect(await (await fetch(`${url}/v1/messages`, { method: 'POST', body })).text()).toMatch(/Hm[\s\S]*"error"/)
    }
    expect((await fetch(`${url}/health`)).status).toBe(200)
    child.kill('SIGTERM')
    expect(await once(child, 'exit')).toEqual([0, null])
  })

  test.each([() => JSON.parse('!'), async () => JSON.parse('!')])('nor does a logger that throws', async (fail) => {
    const turns = [broken, { failure: { kind: 'status' } }]
    const { post } = await setUp({ turns }, { logger: { debug: fail, warn: fail, error: fail } })
    expect(await (await post(CHAT, { stream })).text()).toMatch(/Hm[\s\S]*broken-frame/)
    expect((await (await post(CHAT)).json()).error.type).toBe('server_error')
  })

  test('a recording folder that is spoilt costs its turns, until it is mended', async () => {
    const folder = join(scratch(), 'turns')
    const onError = vi.fn(async () => JSON.parse('!'))
    const record = createRecorder(folder, { onError })
    const { post } = await setUp({ turns: [answering] }, { record })
    rmSync(folder, { recursive: true })
    writeFileSync(folder, '')
    expect((await post(CHAT)).status).toBe(200)
    await record.flush()
    rmSync(folder)
    await post(CHAT)
    await record.flush()
    expect([onError.mock.calls.length, readdirSync(folder).length]).toEqual([1, 1])
  })
})

describe('a client that stalls', () => {
  const [opening, frame] = engineFrames({ chunks: ['x'.repeat(50_000), '.'] })
  const long = JSON.stringify({ choices: [{ text: 'x'.repeat(20_000_000) }] })

  async function endless() {
    const closed = vi.fn()
    const url = await engineAt(async (response) => {
      response.on('close', closed).write(opening)
      while (!response.destroyed) if (!response.write(frame)) await new Promise((go) => response.once('drain', go))
    })
    return { url, closed }
  }

  test.each(['serve', 'createApp'])(
    'loses its stream, and the engine is freed, in %s',
    async (entry) => {
      const { url, closed } = await endless()
      const init = { method: 'POST', body: JSON.stringify({ ...bodies[CHAT], stream }) }
      const response = await (entry === 'serve'
        ? (await proxyTo(url, { stallTimeout: 0.2 })).post(CHAT, { stream })
        : createApp({ upstream: url, stallTimeout: 0.2, engine: 'vllm' }).request(CHAT, init))
      await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 10_000)
      await expect(response.text()).rejects.toThrow()
    },
    20_000,
  )

  test('holds up closing only for a while, whether it reads a stream or a whole response, or uploads', async () => {
    const streaming = await proxyTo((await endless()).url)
    const whole = await proxyTo(await engineAt((response) => response.end(long)))
    const responses = [await streaming.post(CHAT, { stream }), await whole.post('/v1/completions')]
    const socket = connect(Number(new URL(whole.url).port), '127.0.0.1').resume()
    socket.write(`POST ${CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-length: 9\r\n\r\n{`)
    await sleep(100)
    await Promise.all([streaming.close(), whole.close(), once(socket, 'close')])
    for (const response of responses) await expect(response.text()).rejects.toThrow()
  }, 45_000)

  test('is not one that reads slowly, even while the server closes', async () => {
    const { post, close } = await proxyTo(await engineAt((response) => response.end(long)))
    const response = await post('/v1/completions')
    const closed = close()
    await sleep(700)
    expect((await response.text()).length).toBe(long.length)
    await closed
  }, 20_000)

  test('is not one that waits for the model', async () => {
    const slow = async (response) => response.end(await sleep(400, '{"choices":[{"text":"Hi"}]}'))
    const { post } = await proxyTo(await engineAt(slow), { stallTimeout: 0.1 })
    expect((await post('/v1/completions')).status).toBe(200)
  })
})

describe.each(paths)("before the engine's headers, %s", (path) => {
  /** Reads what comes while the engine is held, and then the rest. */
  async function heldUp(answer) {
    let release = (_) => {}
    const held = new Promise((resolve) => {
      release = resolve
    })
    const intercept = (asked) => (asked.endsWith('completions') ? held : undefined)
    const { post } = await setUp({ intercept, turns: [answering] }, { keepAlive: 0.03 })
    let text = ''
    for await (const part of (await post(path, { stream })).body.pipeThrough(new TextDecoderStream())) {
      text += part
      if (text.startsWith(': keep-alive\n\n'.repeat(2))) release(answer)
    }
    return text
  }

  test('sends keep-alives, and then the answer', async () => {
    expect(await heldUp()).toMatch(/"finish_reason":"stop"|response\.completed|message_stop/)
  })

  test('sends a late refusal as an error event', async () => {
    const text = await heldUp(Response.json({ error: { message: 'Busy.' } }, { status: 429 }))
    expect(text).toMatch(/^data: .*"error".*Busy\./m)
  })
})

test("an engine's redirect is named, and the log says where it points", async () => {
  const redirect = (response) => response.writeHead(308, { location: 'https://moved.example/v1?token=1' }).end()
  const { post, logged } = await proxyTo(await engineAt(redirect))
  for (const stream of [true, false]) {
    const response = await post(CHAT, { stream })
    expect([response.status, (await response.json()).error.message]).toEqual([
      502,
      expect.stringMatching(/redirect.*308.*--upstream/),
    ])
  }
  expect(logged('engine-error')).toEqual(['The engine redirects to https://moved.example/v1; check --upstream.'])
})
