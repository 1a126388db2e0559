// Requests that between them reach most of a chat template.

export const SEARCH = {
  type: 'function',
  function: {
    name: 'search',
    description: ' Finds "things" <fast> & well – über.\nSecond line. ',
    strict: true,
    parameters: {
      type: 'object',
      properties: {
        query: { type: 'string', description: "What's wanted", default: 'x', minLength: 1 },
        Unit: { type: 'string', enum: ['°C', "o'clock"], nullable: true },
        limit: { type: ['integer', 'null'], default: null, maximum: 9007199254740991 },
        ratio: { type: 'number', minimum: 1e-7, maximum: 0.5, default: 0.25 },
        exact: { type: 'boolean', default: false },
        tags: { type: 'array', items: { type: 'string' }, default: [] },
        items: { type: 'array', items: { type: 'object', properties: { id: { type: 'integer' } }, required: ['id'] } },
        either: { oneOf: [{ type: 'string', description: 'A name' }, { type: 'number' }] },
        linked: { anyOf: [{ $ref: '#/$defs/place' }, { type: 'null' }] },
      },
      required: ['query'],
      additionalProperties: false,
      $defs: { place: { type: 'object', properties: {} } },
    },
  },
}
export const BARE = {
  type: 'function',
  function: { name: 'now', description: '', parameters: { type: 'object', properties: {} } },
}
const UNDESCRIBED = { type: 'function', function: { name: 'ping' } }

const user = (content) => ({ role: 'user', content })
const assistant = (content, more) => ({ role: 'assistant', content, ...more })
const parts = (...texts) => texts.map((text) => ({ type: 'text', text }))
const SYSTEM = { role: 'system', content: ' Text0: be brief.\n' }
const QUESTION = user('Text1: when is high tide? 😀\n')
const ANSWER = assistant('\n Text2: at noon. \x1f\n', { reasoning_content: '\n  Thought1, so noon.\n\n' })

const AWKWARD = String.raw`{"path": "Value3 a/ü.py", "body": "if (a < b && c) {\n\tsay(\"it's ]]> \\n\")\n}\n"}`
const TYPED = `{"zip": "Value4", "nights": -3, "draft": 2.0, "power": true, "pets": null, "crew": ["Ann", "O'Neil"],
  "boat": {"label": "Tern", "size": [11, 1e-7, 12345678901234567890], "2": {}, "1": []}}`

/** A turn of calls, each a name and arguments, and their results. */
function exchange(first, message, ...calls) {
  const tool_calls = calls.map(([name, args], at) => ({
    id: `call0000${first + at}`,
    type: 'function',
    function: { name, arguments: args },
  }))
  const results = tool_calls.map(({ id }, at) => ({
    role: 'tool',
    tool_call_id: id,
    content: `{"é": "Result${first + at} <ok>"}\n`,
  }))
  return [{ role: 'assistant', ...message, tool_calls }, ...results]
}
const tide = (n) => ['get_tide', `{"port": "Value${n}", "days": ${n}}`]

/** Requests by name, for a template with the variables that switch its thinking `on` and `off`. */
export function conversationsFor({ on, off }, tools) {
  const loop = (...messages) => ({ messages: [QUESTION, ...messages.flat()], tools, chat_template_kwargs: on })
  const thinking = { content: 'Text3: let me look.', reasoning_content: 'Thought2: look it up.' }
  return {
    question: { messages: [QUESTION] },
    'thinking on': { messages: [SYSTEM, QUESTION], chat_template_kwargs: on },
    'thinking off': { messages: [SYSTEM, QUESTION, ANSWER, user('And?')], tools, chat_template_kwargs: off },
    'reasoning left in': { messages: [QUESTION, assistant('<think>\nleft in\n</think>\n\nNoon.'), user('And?')] },
    'finished turn': { messages: [QUESTION, ANSWER], add_generation_prompt: false, chat_template_kwargs: on },
    prefill: { messages: [QUESTION, assistant('It is ')], continue_final_message: true },
    parts: { messages: [{ role: 'system', content: parts('Text0') }, user(parts('Text1', 'Text2'))] },
    developer: { messages: [{ ...SYSTEM, role: 'developer' }, QUESTION] },
    'rich schemas': { messages: [SYSTEM, QUESTION], tools: [SEARCH, BARE] },
    'undescribed tool': { messages: [QUESTION], tools: [UNDESCRIBED] },
    'null content': loop(exchange(1, { content: null }, tide(1))),
    'empty content': loop(exchange(1, { content: '' }, tide(1)), exchange(2, { content: '' }, ['get_clock', '{}'])),
    'parallel calls': loop(exchange(1, thinking, tide(1), tide(2))),
    'awkward values': loop(
      exchange(3, { ...thinking, content: '' }, ['write_file', AWKWARD]),
      exchange(4, { content: '' }, ['book_berth', TYPED]),
    ),
    'second question': loop(exchange(1, thinking, tide(1)), ANSWER, user('And?')),
  }
}
