/**
 * The engine of bench/request-path.mjs: a vLLM with no parsers, which tokenizes and echoes prompts of a real size.
 * A stream stays open if the user's last words are "Wait."
 */
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import { engineFrames, engineResponse } from 'unbraid/replay'
import { MODEL } from '../checks/server/load.mjs'

const { port } = parseArgs({ options: { port: { type: 'string' } } }).values
const TAIL = '<|im_end|>\n<|im_start|>assistant\n'
const TURN = { chunks: ['Hello', '.'] }
const BYTES_A_TOKEN = 3.6
const TOKENS_AN_IMAGE = 1000

function tokensIn(text, { messages }) {
  const images = messages.flatMap(({ content }) => content).flatMap((part) => part?.image_url?.url.length ?? [])
  return (
    Math.ceil(images.reduce((left, size) => left - size, text.length) / BYTES_A_TOKEN) + images.length * TOKENS_AN_IMAGE
  )
}

const idsOf = (length) => Array.from({ length }, (_, at) => ((at * 7919) % 151_000) >> ((at % 4) * 2))

function generate(response, route, body, text) {
  const promptText = body.return_prompt_text ? 'abc '.repeat(tokensIn(text, body)) + TAIL : undefined
  const options = { route, model: MODEL, includeUsage: true, promptText }
  if (!body.stream) return response.end(JSON.stringify(engineResponse(TURN, options)))
  const frames = engineFrames(TURN, options)
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  if (body.messages?.at(-1).content === 'Wait.') response.write(frames.slice(0, 2).join(''))
  else response.end(frames.join(''))
}

createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const answer = (json, status = 200) => response.writeHead(status).end(JSON.stringify(json))
  const text = (await buffer(request)).toString()
  const body = text ? JSON.parse(text) : {}
  switch (request.url) {
    case '/health':
    case '/v1/models':
      return answer({ data: [{ id: MODEL, owned_by: 'vllm' }] })
    case '/tokenize': {
      const count = tokensIn(text, body)
      return answer({ count, max_model_len: 1_000_000, tokens: idsOf(count) })
    }
    case '/detokenize':
      return answer({ prompt: TAIL })
    case '/v1/completions':
      return generate(response, 'completions', body, text)
    case '/v1/chat/completions':
      if (body.tool_choice !== 'auto') return generate(response, 'chat', body, text)
      return answer({ error: { message: '"auto" tool choice requires --enable-auto-tool-choice' } }, 400)
    default:
      return answer({}, 404)
  }
}).listen({ host: '127.0.0.1', port: Number(port) })
