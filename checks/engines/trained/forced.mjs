/**
 * forced.mjs [llama] [ollama]: SmolLM2-135M-Instruct under forced calls and schemas, through `unbraid serve` with no flags.
 * It is given Qwen3's template, and a question that it would answer in prose.
 */
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { SHARED } from '../paths.mjs'
import { ask, llamaServer, ollama, throughProxy } from './servers.mjs'

const WEIGHTS = 'SmolLM2-135M-Instruct'
const TEMPLATE = join(SHARED, 'templates/qwen3--Qwen3.jinja')

/** Every value is one of a few, so that a turn must end. */
const objectOf = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const schemas = {
  set_lamp: objectOf({ lit: { type: 'boolean' } }),
  set_door: objectOf({ open: { type: 'boolean' } }),
  answer: objectOf({ colour: { enum: ['teal', 'ochre'] }, sure: { type: 'boolean' } }),
}
const names = ['set_lamp', 'set_door']
const tools = names.map((name) => ({ type: 'function', function: { name, strict: true, parameters: schemas[name] } }))

function assertFits(text, { properties }) {
  const value = JSON.parse(text)
  assert.deepEqual(Object.keys(value).sort(), Object.keys(properties).sort())
  for (const [key, { enum: allowed = [true, false] }] of Object.entries(properties))
    assert.ok(allowed.includes(value[key]), `${key} is ${value[key]}`)
}

const calling = (tool_choice, allowed) => ({
  request: { tools, tool_choice, parallel_tool_calls: false },
  judge({ calls, finishReason }) {
    assert.deepEqual([finishReason, calls.length], ['tool_calls', 1])
    const { name, arguments: text } = calls[0].function
    assert.ok(allowed.includes(name), `It called ${name}.`)
    assertFits(text, schemas[name])
  },
})
const cases = {
  /** If this fails, the other cases prove nothing. */
  unforced: {
    request: { tools, max_tokens: 16 },
    judge: ({ calls, content }) => assert.ok(calls.length === 0 && content, 'It wrote no prose.'),
  },
  required: calling('required', names),
  ...Object.fromEntries(
    names.map((name) => [`named ${name}`, calling({ type: 'function', function: { name } }, [name])]),
  ),
  schema: {
    request: { response_format: { type: 'json_schema', json_schema: { name: 'answer', schema: schemas.answer } } },
    judge({ content, finishReason }) {
      assert.equal(finishReason, 'stop')
      assertFits(content, schemas.answer)
    },
  },
}

const model = 'qwen3:8b'
const setups = {
  llama: () => llamaServer(WEIGHTS, ['--chat-template-file', TEMPLATE]),
  ollama: () => ollama(WEIGHTS, model, 'qwen3'),
}

async function run(client, { request, judge }, stream) {
  const messages = [{ role: 'user', content: 'Say hello.' }]
  const settings = { model, messages, stream, reasoning_effort: 'none', temperature: 0, max_tokens: 80 }
  const turn = await ask(client, { ...settings, ...request })
  try {
    assert.equal(turn.reasoning, '')
    judge(turn)
  } catch (error) {
    throw new Error(`${error.message}\n${JSON.stringify(turn)}`)
  }
}

const wanted = process.argv.slice(2)
for (const setup of wanted.length > 0 ? wanted : Object.keys(setups)) {
  await throughProxy(await setups[setup](), [], async (client) => {
    for (const [name, each] of Object.entries(cases)) {
      for (const stream of [true, false]) {
        const error = await run(client, each, stream).catch((thrown) => thrown)
        console.log(error ? 'FAILED' : 'ok', setup, name, stream ? 'streamed' : 'whole', error?.message ?? '')
        if (error) process.exitCode = 1
      }
    }
  })
}
