// Compiled by types.test.ts, and never run: the openai SDK's objects must need no casts.
import type OpenAI from 'openai'
import { wrapChunks, wrapResponse, wrapStream } from '../../src/stream/index.ts'

export async function use(client: OpenAI, request: OpenAI.ChatCompletionCreateParamsNonStreaming) {
  const options = { format: 'qwen3', tools: request.tools, toolChoice: request.tool_choice }
  wrapChunks(await client.chat.completions.create({ ...request, stream: true }), options)
  wrapChunks(client.chat.completions.stream({ ...request, stream: true }), options)
  wrapChunks(await client.completions.create({ model: 'm', prompt: '', stream: true }), options)
  wrapStream((await client.chat.completions.create(request).asResponse()).body, options)
  wrapResponse(await client.completions.create({ model: 'm', prompt: '' }), options)
  const { choices } = wrapResponse(await client.chat.completions.create(request), options)
  for (const { message } of choices) request.messages.push(message)
}
