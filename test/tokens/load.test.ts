import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { loadModel, ModelError } from '../../src/tokens/index.ts'
import { sentencePiece } from './models.ts'

const root = mkdtempSync(join(tmpdir(), 'unbraid-tokens-'))
afterAll(() => rmSync(root, { recursive: true }))
afterEach(() => vi.unstubAllEnvs())

const TEMPLATE = '{{ bos_token }}[INST]{{ messages[0].content }}[/INST]'
const FILES = {
  'tokenizer.json': JSON.stringify(sentencePiece()),
  'tokenizer_config.json': JSON.stringify({ bos_token: { content: '<s>' }, chat_template: TEMPLATE }),
}
const request = { messages: [{ role: 'user', content: 'hi' }] }

function folderWith(files, name = 'model') {
  const folder = join(mkdtempSync(join(root, 'case-')), name)
  mkdirSync(folder)
  for (const [file, text] of Object.entries(files)) writeFileSync(join(folder, file), text)
  return folder
}

test('a folder gives the template, the special tokens and, by its name, the format', async () => {
  const folder = folderWith(FILES, 'Mistral-7B-Instruct-v0.3')
  for (const source of [folder, join(folder, 'tokenizer.json')]) {
    const model = await loadModel(source)
    expect(model.renderPrompt(request)).toBe('<s>[INST]hi[/INST]')
    expect(model.format.id).toBe('mistral')
  }
})

test("chat_template.jinja outranks the config's template, and an option outranks both", async () => {
  const folder = folderWith({ ...FILES, 'chat_template.jinja': 'file' })
  expect((await loadModel(folder)).renderPrompt(request)).toBe('file')
  expect((await loadModel(folder, { chatTemplate: 'option' })).renderPrompt(request)).toBe('option')
})

test('files may start with a byte-order mark', async () => {
  const marked = Object.entries(FILES).map(([file, text]) => [file, `\uFEFF${text}\r\n`])
  expect((await loadModel(folderWith(Object.fromEntries(marked)))).renderPrompt(request)).toBe('<s>[INST]hi[/INST]')
})

test.each([
  [{}, /tokenizer\.json is missing/],
  [{ 'tokenizer.json': 'version https://git-lfs' }, /tokenizer\.json is not a JSON object/],
  [{ 'tokenizer.json': '{}' }, /tokenizer\.json of .* is not a tokenizer: added_tokens/],
  [{ 'tokenizer.json': JSON.stringify({ ...sentencePiece(), decoder: { type: 'WordPiece' } }) }, /with WordPiece/],
  [{ ...FILES, 'tokenizer_config.json': '[]' }, /tokenizer_config\.json is not a JSON object/],
  [{ ...FILES, 'chat_template.jinja': '{% for %}' }, /chat template of .* cannot be read as Jinja/],
])('a broken folder names the file (%#)', async (files, cause) => {
  const error = await loadModel(folderWith(files)).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(ModelError)
  expect(error.message).toMatch(cause)
})

test('a mistyped path is not looked for on the Hub', async () => {
  await expect(loadModel('./no-such-folder')).rejects.toThrow(/neither a folder/)
})

test('a model with no template says how to give one', async () => {
  const model = await loadModel(folderWith({ 'tokenizer.json': FILES['tokenizer.json'] }))
  expect(() => model.encodePrompt(request)).toThrow(/no chat template/)
})

/** Serves acme/tiny as the Hub's API does, to a client that has the token. */
async function startHub() {
  const sha = 'a'.repeat(40)
  const listing = Object.entries(FILES).map(([path, text]) => ({ type: 'file', path, size: Buffer.byteLength(text) }))
  const routes = {
    '/api/models/acme/tiny/revision/main': JSON.stringify({ sha }),
    [`/api/models/acme/tiny/tree/${sha}`]: JSON.stringify(listing),
    ...Object.fromEntries(Object.entries(FILES).map(([path, text]) => [`/acme/tiny/resolve/${sha}/${path}`, text])),
  }
  const seen = []
  const server = createServer(({ url, headers }, response) => {
    const body = headers.authorization === 'Bearer hf_test' && routes[url.split('?')[0]]
    seen.push(url)
    response.writeHead(body ? 200 : 401, { connection: 'close' }).end(body || 'no')
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => server.close())
  vi.stubEnv('HF_ENDPOINT', `http://127.0.0.1:${server.address().port}`)
  vi.stubEnv('HF_HUB_CACHE', mkdtempSync(join(root, 'cache-')))
  vi.stubEnv('HF_HUB_OFFLINE', '')
  vi.stubEnv('HF_TOKEN', 'hf_test')
  return seen
}

test('a Hub model is downloaded once, and then also loads offline', async () => {
  const seen = await startHub()
  await loadModel('acme/tiny')
  await loadModel('acme/tiny')
  expect(seen.filter((url) => url.includes('/resolve/'))).toHaveLength(2)

  seen.length = 0
  vi.stubEnv('HF_HUB_OFFLINE', '1')
  expect((await loadModel('acme/tiny')).renderPrompt(request)).toBe('<s>[INST]hi[/INST]')
  await expect(loadModel('acme/other')).rejects.toThrow(/acme\/other .*HF_HUB_OFFLINE/)
  expect(seen).toEqual([])
})

test('a refusal by the Hub names the cure', async () => {
  await startHub()
  await expect(loadModel('acme/gated')).rejects.toThrow(/acme\/gated .*needs HF_TOKEN/s)
})
