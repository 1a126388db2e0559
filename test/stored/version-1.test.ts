/**
 * Files of the first release (commit e4c723e). Its own recorder wrote recording.jsonl, so each `expect` is that
 * release's output. Here that is the point: what it stored must mean the same today. Never run --update on the file.
 */
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { parse } from 'jsonc-parser'
import { expect, test } from 'vitest'
import { readConfig } from '../../src/cli/serve-config.ts'
import { createFakeEngine, loadTests, replay } from '../../src/replay/index.ts'
import { scratch, start } from '../cli/run.ts'
import { host } from '../server/helpers.ts'
import { realModel } from '../tokens/models.ts'

const RECORDING = 'test/stored/recording.jsonl'
const CONFIG = 'test/stored/config.jsonc'

test.each(await loadTests(RECORDING))('the recorded turn $name gives the same message', ({ run }) => run())

test('so does a turn that is read from its token ids', async () => {
  const report = await replay(RECORDING, { detokenizer: realModel('qwen3'), filter: ({ tokenIds }) => !!tokenIds })
  expect(report).toMatchObject({ passed: 1, failed: 0 })
})

test('the config file is read whole', async () => {
  const written = parse(readFileSync(CONFIG, 'utf8'))
  const anchor = (object, key) => Object.assign(object, { [key]: resolve('test/stored', object[key]) })
  anchor(written, 'record')
  for (const key of ['format', 'tokenizer', 'chatTemplate']) anchor(written.models.house, key)
  expect(await readConfig(CONFIG)).toEqual(written)
})

test('the config file starts a server that follows it', async () => {
  const engine = await host(createFakeEngine({ turns: [{ text: '<think>Easy.</think>408' }] }).fetch)
  const child = start(['serve', '--config', CONFIG, '--upstream', engine.url, '--port', '0', '--record', scratch()])
  const [url] = /http:\S+/.exec((await once(child.stdout, 'data'))[0])
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { authorization: 'Bearer for-clients', 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'any', messages: [{ role: 'user', content: '17 * 24?' }] }),
  })
  const { message } = (await response.json()).choices[0]
  expect(message).toMatchObject({ reasoning: 'Easy.', reasoning_content: 'Easy.', content: '408' })
})
