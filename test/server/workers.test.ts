import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { promisify } from 'node:util'
import fc from 'fast-check'
import { expect, onTestFinished, test, vi } from 'vitest'
import { createModel, ModelError, PromptError } from '../../src/tokens/index.ts'
import { Workers } from '../../src/workers/index.ts'
import { sentencePiece } from '../tokens/models.ts'
import { setUp } from './helpers.ts'

/** It refuses one message, and works on each character of another, which takes seconds. */
const chatTemplate = `{% for m in messages %}{% if m.content.startswith('no') %}{{ raise_exception('Not so.') }}{% endif %}
{% if m.content.startswith('slow') %}{% for c in m.content %}{% for n in range(9) %}{% if n ** 30 %}{% endif %}{% endfor %}{% endfor %}{% endif %}
[INST]{{ m.content }}[/INST]{% endfor %}`
const modelOf = (tokenizer = sentencePiece()) => createModel({ tokenizer, chatTemplate, format: 'mistral' })
const saying = (...texts) => ({ messages: texts.map((content) => ({ role: 'user', content })) })
const [ORDINARY, LONG] = ['hi '.repeat(5000), 'hi '.repeat(100_000)]
const slow = saying(`slow ${LONG.repeat(10)}`)

function watchThreads() {
  const threads = []
  const add = (thread) => threads.push(thread)
  process.on('worker', add)
  onTestFinished(() => void process.off('worker', add))
  return threads
}

function threaded(tokenizer = modelOf()) {
  const workers = new Workers()
  onTestFinished(() => workers.close())
  return workers.serving({ tokenizer }).tokenizer
}

test("each turn of conversations that run at once has the ids and text that the program's own thread gives", async () => {
  const tokenizer = threaded()
  const word = fc.constantFrom('hi', ' ', 'h i', '[INST]', '</s', '>', 'é', '\ud800', '\n')
  const text = fc.tuple(fc.string({ unit: word }), fc.constantFrom(1, 300, 8000)).map(([text, n]) => text.repeat(n))
  async function converse(texts) {
    for (const at of texts.keys()) {
      const request = saying(...texts.slice(0, at + 1))
      expect(`${await tokenizer.encodePrompt(request)}`).toBe(`${modelOf().encodePrompt(request)}`)
      expect(await tokenizer.renderPrompt(request)).toBe(modelOf().renderPrompt(request))
    }
  }
  const property = fc.asyncProperty(fc.array(text, { maxLength: 3 }), text, async (texts, other) => {
    await Promise.all([converse(texts), converse([...texts.slice(0, 1), other])])
  })
  await fc.assert(property, { seed: 1, numRuns: 8 })
})

test('an error keeps its class and message', async () => {
  const tokenizer = sentencePiece()
  tokenizer.model.byte_fallback = false
  const { encodePrompt } = threaded(modelOf(tokenizer))
  const refused = await encodePrompt(saying(`no ${ORDINARY}`)).catch((error) => error)
  expect(refused).toBeInstanceOf(PromptError)
  expect(refused.message).toBe('The chat template cannot render this request: Not so.')
  await expect(encodePrompt(saying(`é ${ORDINARY}`))).rejects.toBeInstanceOf(ModelError)
})

test('a long request holds up no other, and loses its thread when its client leaves', async () => {
  const { encodePrompt } = threaded()
  await encodePrompt(saying(ORDINARY))
  const threads = watchThreads()
  const client = new AbortController()
  const left = encodePrompt(slow, client.signal).catch((error) => error)
  expect(await Promise.race([left, encodePrompt(saying(`h ${ORDINARY}`))])).toBeInstanceOf(Array)
  const next = encodePrompt(saying(LONG))
  const ended = once(threads[0], 'exit')
  client.abort('gone')
  expect(await left).toBe('gone')
  await ended
  expect(await next).toHaveLength(modelOf().encodePrompt(saying(LONG)).length)
})

test('a thread that dies fails only its request, and closing the server ends the others', async () => {
  const threads = watchThreads()
  const { post, engine, close } = await setUp({}, { tokenizer: modelOf(), mode: 'completions' })
  const ask = (request) => post('/v1/chat/completions', request)
  expect((await ask(saying(`no ${ORDINARY}`))).status).toBe(400)
  process.once('worker', (thread) => thread.once('online', () => thread.terminate()))
  expect((await ask(slow)).status).toBe(500)
  await threads[0].terminate()
  for (const text of [ORDINARY, LONG]) {
    expect((await ask(saying(text))).status).toBe(200)
    expect(`${engine.sent().at(-1).prompt}`).toBe(`${modelOf().encodePrompt(saying(text))}`)
  }
  await close()
  expect(threads.filter(({ threadId }) => threadId !== -1)).toEqual([])
})

test("a program's own change to a model is not bypassed", () => {
  const changed = { ...modelOf(), encodePrompt: () => [1] }
  expect(threaded(changed).encodePrompt(saying(LONG))).toEqual([1])
  const changedInPlace = Object.assign(modelOf(), { renderPrompt: () => 'own' })
  expect(threaded(changedInPlace).renderPrompt(saying(LONG))).toBe('own')
})

test('a request that cannot be copied to a thread, as after a hook, is rendered all the same', async () => {
  const { renderPrompt } = threaded()
  for (const more of [{ log() {} }, { chat_template_kwargs: new Proxy({}, {}) }])
    expect(await renderPrompt({ ...saying(ORDINARY), ...more })).toBe(`[INST]${ORDINARY}[/INST]`)
})

test('the thread that all ordinary requests share outlives a client that leaves', async () => {
  const threads = watchThreads()
  const { renderPrompt } = threaded()
  await renderPrompt(saying(ORDINARY))
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  const client = new AbortController()
  const [running, waiting] = [1, 2].map(() => renderPrompt(saying(`slow ${ORDINARY}`), client.signal).catch(String))
  await new Promise(process.nextTick)
  client.abort('gone')
  vi.runAllTimers().useRealTimers()
  expect(await running).toContain('slow')
  expect(await waiting).toBe('gone')
  await renderPrompt(saying(ORDINARY))
  expect(threads).toHaveLength(1)
})

test('a prompt that takes all the memory of its thread is refused as too long', async () => {
  const program = `
    import { createModel } from 'unbraid/tokens'
    import { Workers } from './dist/src/workers/index.js'
    const tokenizer = createModel(${JSON.stringify({ tokenizer: sentencePiece(), chatTemplate, format: 'mistral' })})
    const { encodePrompt } = new Workers().serving({ tokenizer }).tokenizer
    await encodePrompt({ messages: [{ role: 'user', content: 'hi'.repeat(3e6) }] }).catch((error) => console.log(String(error)))`
  const flags = ['--max-old-space-size=128', '--input-type=module']
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, '-e', program])
  expect(stdout).toMatch(/^PromptError: .*too long/)
})

test('no thread starts once the workers are closed', async () => {
  const workers = new Workers()
  const { renderPrompt } = workers.serving({ tokenizer: modelOf() }).tokenizer
  await workers.close()
  for (const text of [ORDINARY, LONG]) await expect(renderPrompt(saying(text))).rejects.toThrow('closed')
})

test('the threads of an app, which is never closed, let its process end', async () => {
  const program = `
    import { createApp } from 'unbraid/server'
    import { createModel } from 'unbraid/tokens'
    const tokenizer = createModel(${JSON.stringify({ tokenizer: sentencePiece(), chatTemplate, format: 'mistral' })})
    const app = createApp({ upstream: process.argv[1], tokenizer, mode: 'completions' })
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'hi '.repeat(100000) }] })
    console.log((await (await app.request('/v1/messages/count_tokens', { method: 'POST', body })).json()).input_tokens)`
  const { url } = await setUp()
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program, url])
  expect(Number(stdout)).toBe(modelOf().encodePrompt(saying(LONG)).length)
})
