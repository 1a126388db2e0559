import { answering, calling, parameters, question, setUp } from '../server/helpers.ts'

export * from '../server/helpers.ts'

export const functionTools = [{ type: 'function', name: 'weather', parameters, strict: false }]
export const messagesTools = [{ name: 'weather', input_schema: parameters }]

/** A model that calls its tool, unless it has just been given a result. */
const turns = ({ messages }) => (messages.at(-1).role === 'tool' ? answering : calling)

/** A proxy that keeps its entries in memory. `lastSent()` gives the messages that the engine was last sent. */
export async function withStore(options = {}, engineOptions = {}) {
  const proxy = await setUp({ turns, ...engineOptions }, { store: 'memory', ...options })
  return { ...proxy, lastSent: () => proxy.engine.sent().at(-1).messages }
}

/** What the engine must be sent at the second step of a tool loop. */
export const secondStep = (thought) => [
  question,
  { role: 'assistant', reasoning_content: thought, tool_calls: [{ function: { name: 'weather' } }] },
  { role: 'tool', content: '3' },
]

export async function respond(openai, body, stream = false) {
  if (!stream) return openai.responses.create(body)
  const events = []
  for await (const event of await openai.responses.create({ ...body, stream })) events.push(event)
  return events.at(-1).response
}

export function resultFor({ output }) {
  return { type: 'function_call_output', call_id: output.at(-1).call_id, output: '3' }
}
