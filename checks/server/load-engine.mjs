/**
 * An engine for the soak and the benchmark: vLLM's frames, at the least cost. The request's text is its order, as JSON:
 * `{ name, frames, every?, fault? }`. Each frame says whose it is, its number and when it was written.
 */
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { parseArgs } from 'node:util'
import { engineFrames, engineResponse } from 'unbraid/replay'
import { MODEL, word } from './load.mjs'

const { port } = parseArgs({ options: { port: { type: 'string' } } }).values
const PROMPT = '<|im_start|>assistant\n<think>\n\n</think>\n\n'

function shapeOf(route) {
  const frames = engineFrames({ chunks: ['HOLE', ''] }, { route, model: MODEL, includeUsage: true, promptText: PROMPT })
  const at = frames.findLastIndex((frame) => frame.includes('HOLE'))
  const [head, tail] = frames[at].split('HOLE')
  return { opening: frames.slice(0, at).join(''), head, tail, closing: frames.slice(at + 1).join('') }
}
const shapes = { chat: shapeOf('chat'), completions: shapeOf('completions') }

const endings = {
  none: (response, closing) => response.end(closing),
  reset: (response) => response.write(' ', () => response.socket?.resetAndDestroy()),
  end: (response) => response.end(),
  garbage: (response) => response.write('data: {"choices":[{"index":0,"del\n\n'),
  error: (response) => response.end('data: {"error":{"message":"It failed.","code":500}}\n\n'),
  stall() {},
}

function stream(response, { opening, head, tail, closing }, { name, frames, every, fault = 'none' }) {
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(opening)
  let sent = 0
  function next() {
    while (!response.destroyed && sent < frames) {
      if (!response.write(head + word(name, sent++) + tail)) return void response.once('drain', next)
      if (every) return void setTimeout(next, every)
    }
    if (!response.destroyed) endings[fault](response, closing)
  }
  next()
}

function whole(response, route, { name, frames, fault }) {
  const chunks = Array.from({ length: frames }, (_, at) => word(name, at))
  const text = JSON.stringify(engineResponse({ chunks }, { route, model: MODEL, promptText: PROMPT }))
  if (!fault) return response.end(text)
  response.write(text.slice(0, 50))
  endings[fault === 'garbage' ? 'end' : fault](response)
}

const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  if (request.method === 'GET' && ['/health', '/v1/models'].includes(request.url))
    return response.end(JSON.stringify({ data: [{ id: MODEL, owned_by: 'vllm' }] }))
  const body = await json(request).catch(() => undefined)
  if (!body || !request.url.endsWith('/completions')) return response.writeHead(404).end()
  const route = body.messages ? 'chat' : 'completions'
  const order = JSON.parse(body.prompt ?? body.messages[0].content)
  if (order.fault === 'refuse') response.writeHead(503).end('{"error":{"message":"Too busy."}}')
  else if (order.fault === 'drop') response.socket.resetAndDestroy()
  else if (body.stream) stream(response, shapes[route], order)
  else whole(response, route, order)
})
server.listen({ host: '127.0.0.1', port: Number(port), backlog: 4096 })
