/**
 * The scripted model behind vLLM's HTTP routes, with no parsers. It searches a request and does not parse it, so that it
 * leaves the cores to the gateway. What it echoes of a prompt has the real size. The fake engine answers all probes.
 */
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { createFakeEngine, engineFrames, engineResponse } from 'unbraid/replay'
import { CONTEXT, HTTP_PORT, MODEL, now } from '../setting.mjs'
import { answers, model, namesIn, play, TAIL_TOKENS } from './script.mjs'

const BYTES_A_TOKEN = 4
const PROMPT_END = '<|im_start|>assistant\n<think>\n'
const ECHO = 999_999_999
const fake = createFakeEngine({ model: MODEL, turns: [{ text: 'Hi' }], prompt: (body) => model.renderPrompt(body) })

/** The text of a completion's list of token ids. */
function promptIdsIn(body) {
  const start = body.indexOf('"prompt":[') + '"prompt":['.length
  return body.slice(start, body.indexOf(']', start))
}

const scripts = new Map()
function framesOf(name, options) {
  const key = JSON.stringify([name, options])
  const turn = { chunks: answers[name].deltas, tokenIds: answers[name].ids }
  if (!scripts.has(key)) scripts.set(key, engineFrames(turn, { ...options, model: MODEL, promptIds: [ECHO] }))
  return scripts.get(key)
}

/** The fake engine's vocabulary has an id for each code point. */
function tokenize(response, size) {
  const tokens = `${'12345,'.repeat(size)}${Array.from(PROMPT_END, (letter) => letter.codePointAt(0))}`
  response.end(`{"count":${size},"max_model_len":${CONTEXT},"tokens":[${tokens}]}`)
}

function generate(response, body, turn, answer, ids) {
  const asks = (field) => new RegExp(`"${field}": ?true`).test(body)
  const route = ids ? 'completions' : 'chat'
  if (!asks('stream')) {
    const whole = JSON.stringify(engineResponse({ chunks: answers[answer].deltas }, { route, model: MODEL }))
    return play(turn, answers[answer], (_, isLast) => isLast && response.end(whole))
  }
  const promptText = asks('return_prompt_text') ? `${ECHO}${PROMPT_END}` : undefined
  const options = { route, includeUsage: asks('include_usage'), includeIds: asks('return_token_ids'), promptText }
  const [first, ...rest] = framesOf(answer, options)
  const opening = first.replace(ECHO, () => ids ?? 'Text'.repeat(turn.size))
  // On chat, the role has a frame of its own.
  const frames = ids ? [opening, ...rest] : [opening + rest[0], ...rest.slice(1)]
  response.setHeader('content-type', 'text/event-stream')
  play(turn, answers[answer], (at, isLast) =>
    isLast ? response.end(frames.slice(at).join('')) : response.write(frames[at]),
  )
}

async function probe({ method, url }, response, body) {
  const answer = await fake.fetch(`http://engine.test${url}`, { method, body: method === 'POST' ? body : undefined })
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text())
}

createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const bytes = await buffer(request)
  const begun = now()
  const body = bytes.toString('latin1')
  const ids = body.includes('"prompt":[') ? promptIdsIn(body) : undefined
  const tail = ids
    ?.slice(-8 * TAIL_TOKENS)
    .split(',')
    .slice(-TAIL_TOKENS)
  const [name, answer] = namesIn(tail ? model.decode(tail.map(Number)) : body)
  const size = Math.round(body.length / BYTES_A_TOKEN)
  response.setHeader('content-type', 'application/json')
  if (!answers[answer]) probe(request, response, bytes)
  else if (request.url === '/tokenize') tokenize(response, size)
  else generate(response, body, { name, begun, size }, answer, ids)
}).listen({ host: '127.0.0.1', port: HTTP_PORT, backlog: 4096 })
