/**
 * Under every real chat template, an abridged request starts its turn where the whole one does.
 *
 *     node checks/request/abridged.mjs SHARED_FOLDER
 */
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { detectFormat, promptRequest } from 'unbraid'
import { createRenderer, learnFormat } from 'unbraid/tokens'
import { abridged } from '../../dist/src/request/abridge.js'
import { certainStart } from '../../dist/src/request/start.js'

const folder = join(process.argv[2], 'templates')
const parameters = { type: 'object', properties: { city: { type: 'string' } } }
const tools = ['time', 'weather'].map((name) => ({
  type: 'function',
  function: { name, description: name, parameters },
}))
const call = (id) => ({ id, type: 'function', function: { name: 'weather', arguments: '{"city":"Oslo"}' } })
const user = (content) => ({ role: 'user', content })
const answer = { role: 'assistant', reasoning_content: 'That is cold.', content: 'It is 3 °C. /no_think' }
const round = (content, ...ids) => [
  { role: 'assistant', reasoning_content: 'I will look.', content, tool_calls: ids.map(call) },
  ...ids.map((tool_call_id) => ({ role: 'tool', tool_call_id, content: '3 °C /think' })),
]

const openings = ['Be brief.', '/think', '/no_think'].map((content) => [{ role: 'system', content }])
const histories = [
  [user('Hi'), answer, user('And now?')],
  [user('Hi'), answer, user('And now? /no_think')],
  [user('Hi /think'), ...round(null, 'abcdefgh1')],
  [user('Hi'), ...round('One moment.', 'abcdefgh1'), ...round('', 'abcdefgh2', 'abcdefgh3')],
  [user('Hi'), ...round(null, 'abcdefgh1'), answer, user('Thanks')],
  [user('Hi'), ...round(null, 'abcdefgh1'), user('Stop')],
]
const conversations = [[], ...openings].flatMap((opening) => histories.map((history) => [...opening, ...history]))

let compared = 0
const states = new Set()
for (const name of readdirSync(folder, { recursive: true }).filter((each) => each.endsWith('.jinja'))) {
  const chatTemplate = readFileSync(join(folder, name), 'utf8')
  const format = detectFormat({ chatTemplate }) ?? learnFormat(chatTemplate)
  if (!format) continue
  const { renderPrompt } = createRenderer(chatTemplate, { bos_token: '<s>', eos_token: '</s>' })
  const stateOf = (request) => certainStart(format, { prompt: renderPrompt(request) }).state
  for (const messages of conversations) {
    for (const thinking of [undefined, true, false]) {
      const whole = promptRequest({ messages, tools }, { format, chatTemplate, thinking })
      const state = stateOf(whole)
      assert.equal(stateOf(abridged(whole)), state, `${name}, thinking ${thinking}: ${JSON.stringify(messages)}`)
      states.add(state)
      compared++
    }
  }
}
assert.equal(states.size, 3, 'Some start state never came up.')
console.log(`abridged: ${compared} requests start where the whole ones do`)
