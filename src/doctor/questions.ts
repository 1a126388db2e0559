/** What the model is asked. The tools are made up, and none is ever run. */
import type { ChatTool, Json } from '../common/index.ts'

/** A chat request, less its model and sampling. */
export interface Question {
  messages: Json[]
  tools?: ChatTool[]
  tool_choice?: 'required'
  response_format?: Json
  stream?: boolean
  max_tokens?: number
  logprobs?: boolean
  /** Left out, the model does as it usually does. */
  thinking?: boolean
}

const object = (properties: Json) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
})
const tool = (name: string, description: string, properties: Json): ChatTool => ({
  type: 'function',
  function: { name, description, parameters: object(properties) },
})
const user = (content: string) => [{ role: 'user', content }]

export const CITIES = ['Oslo', 'Bergen']
export const WEATHER = tool('get_weather', 'Tells the weather in a city now.', { city: { type: 'string' } })
export const TIME = tool('get_time', 'Tells the time in a city now.', { city: { type: 'string' } })
export const SAVE = tool('save_code', 'Saves a piece of code.', {
  version: { type: 'string' },
  code: { type: 'string' },
  line: { type: 'integer' },
  draft: { type: 'boolean' },
})

/** Parsers are known to turn such a string into a number, to trim indentation and to decode entities. */
export const AWKWARD = { version: '2.10', code: '  if a < b:\n    say("é &amp; ☃")', line: 12, draft: true }
/** No model would guess it. */
export const DEGREES = '23'

const tools = [WEATHER]
const id = 'abcdefgh1'
const call = { messages: user('What is the weather in Oslo now? Use the tool.'), tools }

/** Thinking is off wherever it is beside the point, as it takes most of the time. */
export const QUESTIONS = {
  greeting: { messages: user('Hello'), max_tokens: 1 },
  greetingWithTools: { messages: user('Hello'), tools, max_tokens: 1 },
  longGreeting: { messages: user('Hello '.repeat(40)), max_tokens: 1 },
  answer: { messages: user('What is the capital of France? Be brief.') },
  thinking: { messages: user('What is 6 times 7? Be brief.'), thinking: true, stream: true },
  notThinking: { messages: user('What is 8 times 9? Be brief.'), thinking: false },
  call,
  streamedCall: { ...call, stream: true },
  parallel: {
    messages: user('Get the weather in Oslo and the time in Bergen. Make both calls now.'),
    tools: [WEATHER, TIME],
    thinking: false,
  },
  values: {
    messages: user(`Call save_code with exactly these arguments: ${JSON.stringify(AWKWARD)}`),
    tools: [SAVE],
    thinking: false,
    stream: true,
  },
  // Neither of these asks for what it must get, so only a grammar brings that about.
  forced: { messages: user('Hello from Oslo!'), tools, tool_choice: 'required', thinking: false },
  schema: {
    messages: user('What is the capital of Norway? Be brief.'),
    response_format: {
      type: 'json_schema',
      json_schema: { name: 'place', strict: true, schema: object({ city: { type: 'string', enum: CITIES } }) },
    },
  },
  result: {
    messages: [
      ...user('How many degrees is it in Bergen now?'),
      {
        role: 'assistant',
        content: '',
        tool_calls: [{ id, type: 'function', function: { name: 'get_weather', arguments: '{"city": "Bergen"}' } }],
      },
      { role: 'tool', tool_call_id: id, content: `{"degrees": ${DEGREES}}` },
    ],
    tools,
    thinking: false,
  },
} satisfies Record<string, Question>

export type QuestionName = keyof typeof QUESTIONS
