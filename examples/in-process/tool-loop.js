import OpenAI from 'openai'
import { joinChunks } from 'unbraid'

const parameters = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }
const tools = [{ type: 'function', function: { name: 'weather', description: "A city's weather now", parameters } }]

/** Two steps with the openai SDK: a call, and an answer from its result. `first` goes into the first request. */
export async function askAboutWeather(fetch, first = {}) {
  // There is no key to give away, so a browser is safe.
  const client = new OpenAI({ apiKey: 'none', fetch, dangerouslyAllowBrowser: true })
  const messages = [{ role: 'user', content: 'What is the weather in Paris?' }]
  const request = { model: 'local', messages, tools, max_tokens: 500, stream: true }

  const message = await joinChunks(await client.chat.completions.create({ ...request, ...first }))
  messages.push(message)
  for (const { id, function: call } of message.tool_calls ?? []) {
    const { city } = JSON.parse(call.arguments)
    console.log(`Call: ${call.name} ${city}`)
    messages.push({ role: 'tool', tool_call_id: id, content: `It is 18 degrees and sunny in ${city}.` })
  }

  const { content } = await joinChunks(await client.chat.completions.create(request))
  console.log(`Answer: ${content}`)
}
