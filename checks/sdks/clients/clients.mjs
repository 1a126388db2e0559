/** clients.mjs SERVERS: runs a tool loop with each JavaScript client on each server, and prints a line of JSON for each. */
import { createAnthropic } from '@ai-sdk/anthropic'
import { createOpenAI } from '@ai-sdk/openai'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import Anthropic from '@anthropic-ai/sdk'
import { betaZodTool } from '@anthropic-ai/sdk/helpers/beta/zod'
import { ChatAnthropic } from '@langchain/anthropic'
import { ChatOpenAI } from '@langchain/openai'
import * as agents from '@openai/agents'
import * as ai from 'ai'
import * as langchain from 'langchain'
import OpenAI from 'openai'
import { zodFunction, zodResponsesFunction } from 'openai/helpers/zod'
import { z } from 'zod'

const model = 'Qwen/Qwen3.8-27B'
const apiKey = 'dummy'
const system = 'You plan trips.'
const named = { name: 'weather', description: 'The weather in a city.' }
const parameters = z.object({ city: z.string() })
const weather = ({ city }) => `Sunny in ${city}.`
const openai = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 })
const user = (content) => ({ role: 'user', content })

function openaiChat(url, question, stream) {
  const messages = [{ role: 'system', content: system }, user(question)]
  const tools = [zodFunction({ ...named, parameters, function: weather })]
  return openai(url).chat.completions.runTools({ model, messages, tools, stream }).finalContent()
}

const openaiResponses = (chains) => async (url, question, stream) => {
  const { responses } = openai(url)
  const tools = [zodResponsesFunction({ ...named, parameters })]
  const body = { model, instructions: system, tools, input: [user(question)] }
  for (;;) {
    const response = await (stream ? responses.stream(body).finalResponse() : responses.parse(body))
    const results = response.output
      .filter(({ type }) => type === 'function_call')
      .map((call) => ({ type: 'function_call_output', call_id: call.call_id, output: weather(call.parsed_arguments) }))
    if (results.length === 0) return response.output_text
    if (chains) Object.assign(body, { previous_response_id: response.id, input: results })
    else body.input = [...body.input, ...response.output, ...results]
  }
}

async function anthropicRunner(baseURL, question, stream) {
  const { messages } = new Anthropic({ baseURL, apiKey, maxRetries: 0 }).beta
  const tools = [betaZodTool({ ...named, inputSchema: parameters, run: weather })]
  const last = await messages.toolRunner({ model, max_tokens: 1000, system, messages: [user(question)], tools, stream })
  return last.content.at(-1).text
}

const aiSdk = (provider, providerOptions) => async (url, prompt, stream) => {
  const tools = { weather: ai.tool({ description: named.description, inputSchema: parameters, execute: weather }) }
  const asked = { system, prompt, tools, providerOptions, maxRetries: 0, stopWhen: ai.stepCountIs(5) }
  asked.model = provider({ name: 'local', baseURL: `${url}/v1`, apiKey })
  if (!stream) return (await ai.generateText(asked)).text
  const result = ai.streamText({ ...asked, onError: () => {} })
  for await (const part of result.fullStream) if (part.type === 'error') throw part.error
  return result.text
}

const langChain = (chatModel) => async (url, question, stream) => {
  const tools = [langchain.tool(weather, { ...named, schema: parameters })]
  const agent = langchain.createAgent({
    model: chatModel(url, { model, apiKey, maxRetries: 0 }),
    tools,
    systemPrompt: system,
  })
  // The model's own `streaming` would have it download a tokenizer.
  const streamMode = stream ? ['values', 'messages'] : ['values']
  let state
  for await (const [mode, value] of await agent.stream({ messages: [user(question)] }, { streamMode }))
    if (mode === 'values') state = value
  return state.messages.at(-1).text
}
const chatOpenAI = (useResponsesApi) => (url, common) =>
  new ChatOpenAI({ ...common, useResponsesApi, configuration: { baseURL: `${url}/v1` } })

const openaiAgents = (Model) => async (url, question, stream) => {
  const tools = [agents.tool({ ...named, parameters, execute: weather })]
  const agent = new agents.Agent({ name: 'planner', instructions: system, tools, model: new Model(openai(url), model) })
  const result = await agents.run(agent, question, { stream })
  if (stream) for await (const _ of result);
  return result.finalOutput
}

const clients = {
  'openai chat': openaiChat,
  'openai responses': openaiResponses(false),
  'openai previous_response_id': openaiResponses(true),
  'anthropic runner': anthropicRunner,
  'ai openai': aiSdk((settings) => createOpenAI(settings)(model)),
  'ai openai store:false': aiSdk((settings) => createOpenAI(settings)(model), { openai: { store: false } }),
  'ai openai chat': aiSdk((settings) => createOpenAI(settings).chat(model)),
  'ai openai-compatible': aiSdk((settings) => createOpenAICompatible(settings)(model)),
  'ai anthropic': aiSdk((settings) => createAnthropic(settings)(model)),
  'langchain chat': langChain(chatOpenAI(false)),
  'langchain responses': langChain(chatOpenAI(true)),
  'langchain messages': langChain((anthropicApiUrl, common) => new ChatAnthropic({ ...common, anthropicApiUrl })),
  'agents chat': openaiAgents(agents.OpenAIChatCompletionsModel),
  'agents responses': openaiAgents(agents.OpenAIResponsesModel),
}

agents.setTracingDisabled(true)
globalThis.AI_SDK_LOG_WARNINGS = false
for (const [name, loop] of Object.entries(clients)) {
  for (const [server, url] of Object.entries(JSON.parse(process.argv[2]))) {
    for (const stream of [false, true]) {
      const run = { client: `js ${name}`, server, stream, trip: crypto.randomUUID() }
      try {
        run.answer = await loop(url, `Plan trip ${run.trip}.`, stream)
      } catch (error) {
        run.error = error.message
      }
      console.log(JSON.stringify(run))
    }
  }
}
