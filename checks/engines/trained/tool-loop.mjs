/**
 * tool-loop.mjs FOLDER: SmolLM3-3B thinks, calls a tool, reads its result and answers, on llama-server with its makers'
 * template. The proxy is told nothing but to record the turns in FOLDER.
 */
import assert from 'node:assert/strict'
import { ask, llamaServer, throughProxy } from './servers.mjs'

const model = 'SmolLM3-3B'
const parameters = { type: 'object', properties: { port: { type: 'string' } }, required: ['port'] }
const tools = [{ type: 'function', function: { name: 'get_tide', description: 'Next high tide.', parameters } }]
const messages = [
  { role: 'system', content: 'Think for two short sentences inside <think> </think>, then act.' },
  { role: 'user', content: 'When is high tide in Brest?' },
]
const MARKUP = /<\/?(think|tool_call)>|<\|im_/

await throughProxy(await llamaServer(model), ['--record', process.argv[2]], async (client) => {
  async function next(settings) {
    const request = { model, messages, tools, stream: true, temperature: 0, max_tokens: 400, ...settings }
    const turn = await ask(client, request, (text) => process.stdout.write(text))
    console.log('\n', JSON.stringify(turn))
    assert.doesNotMatch(turn.content, MARKUP)
    return turn
  }

  const { reasoning, content, calls, finishReason } = await next()
  assert.match(reasoning, /tide/i)
  assert.equal(finishReason, 'tool_calls')
  assert.deepEqual(
    calls.map((call) => [call.function.name, JSON.parse(call.function.arguments)]),
    [['get_tide', { port: 'Brest' }]],
  )

  messages.push(
    { role: 'assistant', reasoning_content: reasoning, content, tool_calls: calls },
    { role: 'tool', tool_call_id: calls[0].id, content: '{"high_tide": "17:42"}' },
  )
  const answer = await next()
  assert.match(answer.reasoning, /\w/)
  assert.match(answer.content, /17:42|5:42/)
  assert.equal(answer.finishReason, 'stop')
})
console.log('The tool loop passed.')
