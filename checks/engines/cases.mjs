/**
 * The matrix. A case is one request in neutral terms, which apis.mjs spells for each API, and what the model tries to say.
 *
 *   thinking       'on', 'off', or unsaid, which is on for every family here
 *   byTemplate     thinking is switched in chat_template_kwargs, as only Chat can
 *   tools, choice, parallel, schema, stop, history, prefill      the request
 *   wrong, right   turns, as { text, calls }: the model says the wrong one unless a grammar forbids it
 *   expect         the reply, if it is not `right`
 *   grammar        a grammar must reach the model
 *   prompt         texts that the prompt must hold, besides the question and the tools
 *   fresh          it is the first request that its proxy gets
 */
export const QUESTION = 'How is it up north?'
export const THOUGHT = 'They ask about the north'
const ANSWER = 'It is cold today'

const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const place = object({ city: { type: 'string', enum: ['Oslo', 'Bergen'] } })
const weather = { name: 'get_weather', description: 'Tells the weather', parameters: place }
const time = { name: 'get_time', description: 'Tells the time', parameters: place }
const tools = [weather, time]

const call = ({ name }, city) => ({ name, args: { city } })
const answer = { text: ANSWER }
const oneCall = { calls: [call(weather, 'Oslo')] }
const twoCalls = { calls: [call(weather, 'Oslo'), call(time, 'Bergen')] }
const otherCall = { calls: [call(time, 'Oslo')] }

const required = { tools, choice: 'required', wrong: answer, right: oneCall, grammar: true }
const named = { tools, choice: { name: weather.name }, wrong: otherCall, right: oneCall, grammar: true }
const schema = { schema: place, wrong: answer, right: { text: '{"city": "Oslo"}' }, grammar: true }
// The model cannot go back, so each wrong answer parts from the right one at a token that only the keyword forbids.
const shortCode = {
  schema: object({ code: { type: 'string', pattern: '^[a-z]+$', maxLength: 3 } }),
  wrong: { text: '{"code": "abcdefgh"}' },
  right: { text: '{"code": "abc"}' },
  grammar: true,
}
const roundCount = {
  schema: object({ count: { type: 'number', multipleOf: 5 } }),
  wrong: { text: '{"count": 777}' },
  right: { text: '{"count": 7775}' },
  grammar: true,
}
const stopped = { right: { text: `${ANSWER} HALT and wet` }, expect: answer }

export const cases = {
  'first-required': { ...required, fresh: true },
  required: { ...required, thinking: 'on' },
  'required-off': { ...required, thinking: 'off' },
  'required-kwargs-off': { ...required, thinking: 'off', byTemplate: true },
  named: { ...named, thinking: 'on' },
  'named-off': { ...named, thinking: 'off' },

  'think-unsaid': { right: answer },
  'think-on': { thinking: 'on', right: answer },
  'think-off': { thinking: 'off', right: answer },
  'think-kwargs-off': { thinking: 'off', byTemplate: true, right: answer },

  'auto-answer': { tools, right: answer },
  'first-auto-call': { tools, right: oneCall, fresh: true },
  'auto-call': { tools, right: oneCall },
  'auto-call-off': { tools, thinking: 'off', right: oneCall },
  'auto-parallel': { tools, right: twoCalls },
  'bare-tool': { tools: [{ ...weather, description: undefined }], right: oneCall },
  'strict-tool': {
    tools: [{ ...weather, strict: true }],
    wrong: { calls: [call(weather, 'Paris')] },
    right: oneCall,
    grammar: true,
  },
  none: { tools, choice: 'none', wrong: { ...answer, ...oneCall }, right: answer },
  'one-call': { tools, parallel: false, wrong: twoCalls, right: oneCall },

  schema: { ...schema, thinking: 'on' },
  'schema-off': { ...schema, thinking: 'off' },
  'schema-length': shortCode,
  'schema-length-off': { ...shortCode, thinking: 'off' },
  'schema-multiple': roundCount,

  stop: { ...stopped, stop: [' HALT'] },
  'stop-in-thought': { ...stopped, stop: [' HALT', 'about'] },

  'second-turn': {
    tools,
    history: {
      thought: 'I had better look both up',
      calls: [call(weather, 'Narvik'), call(time, 'Kirkenes')],
      results: ['minus nine', 'half past four'],
    },
    right: answer,
    prompt: ['I had better look both up', 'Narvik', 'Kirkenes', 'minus nine', 'half past four'],
  },
  prefill: { prefill: 'Up north it', right: { text: ' is cold today' } },
}
