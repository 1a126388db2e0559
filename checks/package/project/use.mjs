// Runs in a project that has installed unbraid and nothing else. $MODEL is a folder with Qwen3's tokenizer.
import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { test } from 'node:test'
import { collect, createFetch, formats, parse } from 'unbraid'
import { unbraidMiddleware } from 'unbraid/ai-sdk'
import * as core from 'unbraid/core'
import { checkFormat, createFakeEngine } from 'unbraid/replay'
import { createApp } from 'unbraid/server'
import { loadModel } from 'unbraid/tokens'
import ownFormat from './own-format.mjs'

const COMMAND = 'node_modules/.bin/unbraid'
const text = '<think>\nEasy.\n</think>\n\n408'
const transcript = JSON.stringify({ format: 'qwen3', text, expect: { reasoning: 'Easy.', content: '408' } })
const question = { model: 'Qwen/Qwen3-8B', messages: [{ role: 'user', content: 'What is 17 * 24?' }] }

const run = (args, input) => execFileSync(COMMAND, args, { input, encoding: 'utf8' })

async function ask(fetch, base) {
  const headers = { 'content-type': 'application/json' }
  const response = await fetch(`${base}/v1/chat/completions`, {
    method: 'POST',
    headers,
    body: JSON.stringify(question),
  })
  const { reasoning_content, content } = (await response.json()).choices[0].message
  assert.deepEqual([reasoning_content, content], ['Easy.', '408'])
}

/** Starts a command that listens, and gives the address that it prints. */
function listen(t, args, input) {
  const child = spawn(COMMAND, [...args, '--port', '0'])
  const exit = once(child, 'exit')
  t.after(() => child.kill() && exit)
  child.stdin.end(input)
  return new Promise((resolve, reject) => {
    let output = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (data) => {
        output += data
        const address = output.match(/http:\/\/127\.0\.0\.1:\d+/g)?.find((url) => !args.includes(url))
        if (address) resolve(address)
      })
    }
    exit.then(() => reject(new Error(output)))
  })
}

test('unbraid', async () => {
  assert.equal(parse(text, { format: 'qwen3' }).content, '408')
  await ask(createFetch({ fetch: createFakeEngine({ turns: [{ text }] }).fetch }), 'http://engine.test')
})

test('unbraid, from CommonJS', () => {
  assert.equal(createRequire(import.meta.url)('unbraid').parse, parse)
})

test('unbraid/core, and each of unbraid/formats', async () => {
  for (const format of formats) {
    const inCamelCase = format.id.replace(/[-.](.)/g, (_, letter) => letter.toUpperCase())
    assert.equal((await import(`unbraid/formats/${format.id}`))[inCamelCase], format)
  }
  assert.equal(core.parse(text, { format: (await import('unbraid/formats/qwen3')).qwen3 }).content, '408')
})

test('unbraid/tokens', async () => {
  const model = await loadModel(process.env.MODEL)
  const parser = model.createParser({ promptIds: model.encodePrompt(question) })
  assert.equal(collect([...parser.push(model.encode(text)), ...parser.end()]).content, '408')
})

test('unbraid/replay', () => checkFormat(ownFormat))

test('unbraid/ai-sdk', () => {
  assert.equal(unbraidMiddleware().specificationVersion, 'v3')
})

test('unbraid/server, and the commands that listen', async (t) => {
  const upstream = await listen(t, ['replay', '--serve', '-'], transcript)
  await ask(createApp({ upstream }).request, '')
  await ask(fetch, await listen(t, ['serve', '--upstream', upstream]))
})

test('the command that serves makes a long prompt in a worker', async (t) => {
  const upstream = await listen(t, ['replay', '--serve', '-'], transcript)
  const base = await listen(t, ['serve', '--upstream', upstream, '--tokenizer', process.env.MODEL])
  const body = JSON.stringify({ ...question, messages: [{ role: 'user', content: ' tide'.repeat(5000) }] })
  const { input_tokens } = await (await fetch(`${base}/v1/messages/count_tokens`, { method: 'POST', body })).json()
  assert.equal(Math.round(input_tokens / 100), 50)
})

test('the other commands', () => {
  assert.equal(run(['--version']).trim(), createRequire(import.meta.url)('unbraid/package.json').version)
  assert.equal(JSON.parse(run(['parse', '--format', 'qwen3', '--json'], text)).content, '408')
  assert.equal(JSON.parse(run(['parse', '--format', './own-format.mjs', '--json'], '<muse>a</muse>b')).content, 'b')
  assert.match(run(['formats']), /^harmony$/m)
  assert.match(run(['replay', '-'], transcript), /1 passed, 0 failed/)
  assert.match(run(['bench', '--format', 'qwen3', '--workload', 'short']), /qwen3/)
  run(['inspect', '--html', 'turn.html'], transcript)
  assert.match(readFileSync('turn.html', 'utf8'), /Easy\./)
})
