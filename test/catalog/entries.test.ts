import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, describe, expect, test } from 'vitest'
import { unbraidMiddleware } from '../../src/client/ai-sdk.ts'
import * as unbraid from '../../src/index.ts'
import { HOMES } from '../../src/options/unknown-key.ts'
import * as replay from '../../src/replay/index.ts'
import { createApp } from '../../src/server/index.ts'
import { createModel, loadModel } from '../../src/tokens/index.ts'
import { sentencePiece } from '../tokens/models.ts'

const { adjustRequest, createFetch, createParser, defineFormat, OptionsError, wrapResponse } = unbraid

const folder = mkdtempSync(join(tmpdir(), 'unbraid-entries-'))
afterAll(() => rmSync(folder, { recursive: true }))

const saved = (name, json) => {
  writeFileSync(join(folder, name), JSON.stringify(json))
  return join(folder, name)
}

const format = 'qwen3'
const tokenizer = sentencePiece()
saved('tokenizer.json', tokenizer)
const model = createModel({ tokenizer, format })
const transcript = saved('turn.jsonl', { format, text: 'Hi' })
const request = { model: 'Qwen/Qwen3-8B', messages: [{ role: 'user', content: 'Hi' }] }
const response = { choices: [{ message: { content: '<think>So.</think>Hi' } }] }
const tools = [{ type: 'function', function: { name: 'run' } }]
const turn = { text: 'Hi' }
const acme = {
  id: 'acme',
  turn: '<|bot|>',
  stops: [],
  call: { open: '<use {name}>', close: '</use>', body: unbraid.json() },
}

/** Each entry, with options that are right and one more key that it takes. */
const entries = {
  createParser: [createParser, { format }, 'toolChoice'],
  parse: [(options) => unbraid.parse('Hi', options), { format }, 'finishReason'],
  wrapStream: [(options) => unbraid.wrapStream(new Blob().stream(), options), { format }, 'reasoningField'],
  wrapChunks: [(options) => unbraid.wrapChunks([], options), { format }, 'maxEventSize'],
  wrapResponse: [(options) => wrapResponse(response, options), { format }, 'onDiagnostic'],
  'wrapResponse, unparsed': [(options) => wrapResponse(response, options), { parse: false }, 'startsIn'],
  adjustRequest: [(options) => adjustRequest(request, options), {}, 'thinkingBudget'],
  promptRequest: [(options) => unbraid.promptRequest(request, options), {}, 'structuralTag'],
  checkAdjustOptions: [unbraid.checkAdjustOptions, {}, 'grammarBackend'],
  structuralTag: [unbraid.structuralTag, { format, tools }, 'parallelToolCalls'],
  createFetch: [createFetch, {}, 'reasoningField'],
  unbraidMiddleware: [unbraidMiddleware, {}, 'onWarning'],
  createApp: [createApp, { upstream: 'http://engine.test' }, 'apiKey'],
  detectFormat: [unbraid.detectFormat, { model: format }, 'chatTemplate'],
  explainFormat: [unbraid.explainFormat, { model: format }, 'chatTemplate'],
  defineFormat: [defineFormat, acme, 'otherCalls'],
  envelope: [unbraid.envelope, {}, 'compact'],
  tagged: [unbraid.tagged, { open: '<{key}>', close: '</>' }, 'separator'],
  createModel: [createModel, { tokenizer }, 'tokenizerConfig'],
  loadModel: [(options) => loadModel(folder, options), {}, 'chatTemplate'],
  'model.createParser': [model.createParser, {}, 'promptIds'],
  createFakeEngine: [replay.createFakeEngine, { turns: [turn] }, 'keepRequests'],
  engineFrames: [(options) => replay.engineFrames(turn, options), {}, 'includeUsage'],
  engineResponse: [(options) => replay.engineResponse(turn, options), {}, 'promptText'],
  createRecorder: [(options) => replay.createRecorder(folder, options), {}, 'onError'],
  readCases: [(options) => replay.readCases(transcript, options), {}, 'onProgress'],
  replay: [(options) => replay.replay(transcript, options), {}, 'onResult'],
  loadTests: [(options) => replay.loadTests(transcript, options), {}, 'allSplits'],
  scenarioCases: [(options) => replay.scenarioCases(format, options), {}, 'chatTemplate'],
}

/** The message of the `OptionsError` that a call throws or rejects with, if any. */
async function refusal(enter, options) {
  try {
    await enter(options)
  } catch (error) {
    expect(error).toBeInstanceOf(OptionsError)
    return error.message
  }
}

describe.each(Object.entries(entries))('%s', (_, [enter, right, key]) => {
  const given = (more) => refusal(enter, { ...right, ...more })

  test('takes null and undefined for absent, and leaves its options alone', async () => {
    for (const none of [null, undefined])
      expect(await refusal(enter, Object.freeze({ ...right, [key]: none }))).toBeUndefined()
  })

  test.each([
    ['in snake case', key.replace(/[A-Z]|$/g, (letter) => `_${letter.toLowerCase()}`)],
    ['in another case', key.toUpperCase()],
    ['with a letter lost', key.slice(0, 3) + key.slice(4)],
    ['with two letters swapped', key.slice(0, 2) + key[3] + key[2] + key.slice(4)],
  ])('names the key that is meant by one %s', async (_, wrong) => {
    expect(await given({ [wrong]: true })).toMatch(new RegExp(`Unknown \\w+ "${wrong}". Did you mean "${key}"`))
  })

  test.each(['zzz', 'constructor', '__proto__'])('refuses the key %s, and not by its value', async (unknown) => {
    const message = await given({ [unknown]: 'sk-secret' })
    expect(message).toMatch(
      new RegExp(`Unknown \\w+ "${unknown}". (Did you mean|The keys, nearest first, are .*${key})`),
    )
    expect(message).not.toContain('sk-secret')
  })

  test('refuses a value of the wrong type, and does not show it', async () => {
    const message = await given({ [key]: Symbol('sk-secret') })
    expect(message).toMatch(new RegExp(`The \\w+ "${key}" must be `))
    expect(message).not.toContain('sk-secret')
  })

  test.each(['qwen3', 1, [[]]])('refuses %j for its options', async (options) => {
    expect(await refusal(enter, options)).toMatch(/must be an object, such as/)
  })
})

test.each([
  [createParser, { format, limits: { call_size: 1 } }, '"limits.call_size". Did you mean "limits.callSize"?'],
  [createParser, { format, depth: 1 }, '"depth". Did you mean "limits.depth"?'],
  [createParser, { format, finishReason: 'length' }, 'It is an option of parse.'],
  [createParser, { format, 'a\n\x1b[2J': 1 }, '"a\\n\\u001b[2J"'],
  [createParser, { format, checkCalls: true }, 'It is an option of wrapStream and createFetch.'],
  [createFetch, { scope: 'auto' }, 'Did you mean "structuralTag.scope"?'],
  [createFetch, { structuralTag: { shema: 'auto' } }, 'Did you mean "structuralTag.schema"'],
  [createFetch, { temperature: 0 }, 'It is a field of the request.'],
  [createFetch, { route: 'completions' }, 'Unknown option "route"'],
  [createFetch, { models: { 'a/b': { starts_in: 'content' } } }, 'Did you mean "models["a/b"].startsIn"?'],
  [createFetch, { models: { x: { limits: { calls: '1' } } } }, '"models["x"].limits.calls" must be a whole number'],
  [createFetch, { models: { x: { onWarning() {} } } }, '"onWarning" belongs at the top level'],
  [createFetch, { models: { x: { format: 'qwen-33' } } }, 'models["x"]: Unknown format'],
  [createFetch, { models: { x: 7 } }, '"models["x"]" must be'],
  [createFetch, { models: new Map([['x', {}]]) }, '"models" must be an object'],
  [unbraidMiddleware, { fetch }, 'It is an option of createFetch.'],
  [unbraid.checkAdjustOptions, { format: 'qwen-33' }, 'The nearest are qwen3'],
  [unbraid.json, { compact: true }, 'json(): Unknown option "compact"'],
  [unbraid.keywords, { quote: '"' }, 'keywords(): Unknown option "quote"'],
  [unbraid.record, { quote: '"', qoute: '"' }, 'Did you mean "quote"?'],
  [unbraid.nested, { open: '<{key}>', close: '</{key}>', items: 'item' }, 'Did you mean "item"?'],
  [defineFormat, { ...acme, call: { ...acme.call, seperator: ',' } }, 'Did you mean "call.separator"?'],
  [replay.createFakeEngine, {}, 'The option "turns" is missing.'],
  [(options) => replay.checkFormat(format, options), { template: '' }, 'Did you mean "chatTemplate"?'],
])('%#: %o, %j', async (enter, options, advice) => {
  expect(await refusal(enter, options)).toContain(advice)
})

test('a key is sent only to functions that take it', async () => {
  const claims = Object.entries(HOMES).flatMap(([home, keys]) =>
    home.split(/\W+/).flatMap((name) => (name in entries ? keys.split(' ').map((key) => [name, key]) : [])),
  )
  expect(claims.length).toBeGreaterThan(30)
  for (const [name, key] of claims) {
    const [enter, right] = entries[name]
    expect(await refusal(enter, { ...right, [key]: Symbol() }), name).toContain(`"${key}" must be`)
  }
})

test("a model's absent setting leaves the shared one in force", async () => {
  const engine = replay.createFakeEngine({ turns: [{ text: '<think>So.</think>Hi' }] })
  const fetch = createFetch({ format, models: { x: { format: undefined, mode: null } }, fetch: engine.fetch })
  const body = JSON.stringify({ ...request, model: 'x' })
  const answer = await fetch('http://engine.test/v1/chat/completions', { method: 'POST', body })
  expect((await answer.json()).choices[0].message).toMatchObject({ reasoning_content: 'So.', content: 'Hi' })
})

test("a recording opens whatever its caller's options held", async () => {
  const foreign = { engine: 'vllm', reasoning_field: 'x', model: { modelId: 'x' }, limits: { calls: null } }
  const line = { version: 1, id: 'a', ...foreign, format, chunks: ['Hi'], expect: { content: 'Hi' } }
  expect(await replay.replay(saved('recorded.jsonl', line))).toMatchObject({ passed: 1, failed: 0 })
})
