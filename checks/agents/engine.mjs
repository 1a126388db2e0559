/** Stands in for a vLLM with no parsers. Its templates, grammars and context limit are real, and its model is a script. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { engineFrames, engineResponse } from 'unbraid/replay'

export const CONTEXT = 65_536

/** A function that has model.py do a job. */
export function startPython(program) {
  const child = spawn(program, [join(import.meta.dirname, 'model.py')], { stdio: ['pipe', 'pipe', 'inherit'] })
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  return async (job) => {
    child.stdin.write(`${JSON.stringify(job)}\n`)
    const answer = JSON.parse((await answers.next()).value)
    if (answer.error) throw new Error(answer.error)
    return answer
  }
}

/** As vLLM gives a message to a template: with its text in one string, and its calls' arguments parsed. */
function forTemplate({ content, tool_calls: calls, ...message }) {
  const parsed = (call) => ({ ...call, function: { ...call.function, arguments: JSON.parse(call.function.arguments) } })
  const text = Array.isArray(content) ? content.map((part) => part.text).join('\n') : (content ?? '')
  return { ...message, content: text, ...(calls && { tool_calls: calls.map(parsed) }) }
}

/** `task` writes the turns, and is told of every prompt that was too long and every other fault. */
export async function startEngine(model, task, python) {
  const [pieces, idOf] = [[''], new Map([['', 0]])]
  const idFor = (piece) => idOf.get(piece) ?? idOf.set(piece, pieces.push(piece) - 1).get(piece)
  const decode = (ids) => ids.map((id) => pieces[id]).join('')
  /** Four characters are a token, and what the task has made dense is padded with tokens of no text. */
  const encode = (text) => [...Array(task.extraTokens(text)).fill(0), ...(text.match(/.{1,4}/gsu) ?? []).map(idFor)]

  async function promptOf({ prompt, messages, tools, chat_template_kwargs, add_generation_prompt = true }) {
    if (!messages) return Array.isArray(prompt) ? decode(prompt) : prompt
    const history = messages.map(forTemplate).map(model.placeThought)
    const variables = { ...model.tokens, ...chat_template_kwargs, messages: history, tools, add_generation_prompt }
    return (await python({ template: model.template, variables })).text
  }

  async function turnFor(body, prompt) {
    if (body.structured_outputs?.choice) return body.structured_outputs.choice[0]
    const text = task.turnFor(prompt)
    const tag = body.response_format
    const written = text.replace(model.stop, '')
    if (tag?.type === 'structural_tag' && !(await python({ tag, text: written })).isAllowed)
      task.faults.push(`The grammar blocks ${JSON.stringify(text)}`)
    return written
  }

  async function generate(body, route) {
    if (body.tools && (body.tool_choice ?? 'auto') === 'auto')
      throw new Error('"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set')
    const prompt = await promptOf(body)
    const promptTokens = encode(prompt).length
    if (promptTokens >= CONTEXT) {
      task.overflowed(prompt)
      throw new Error(
        `This model's maximum context length is ${CONTEXT} tokens. However, your prompt contains ${promptTokens} input tokens, which exceeds this limit even without any output tokens. Please reduce the length of the input prompt.`,
      )
    }
    const turn = { text: await turnFor(body, prompt) }
    const wire = { route, model: model.name, promptTokens, promptText: body.return_prompt_text ? prompt : undefined }
    if (!body.stream) return engineResponse(turn, wire)
    return engineFrames(turn, { ...wire, includeUsage: body.stream_options?.include_usage }).join('')
  }

  const routes = {
    '/version': () => ({ version: '0.36.0' }),
    '/v1/models': () => ({ object: 'list', data: [{ id: model.name, owned_by: 'vllm', max_model_len: CONTEXT }] }),
    '/tokenize': async (body) => ({ tokens: encode(await promptOf(body)), max_model_len: CONTEXT }),
    '/detokenize': ({ tokens }) => ({ prompt: decode(tokens) }),
    '/v1/chat/completions': (body) => generate(body, 'chat'),
    '/v1/completions': (body) => generate(body, 'completions'),
  }

  const server = createServer(async (request, response) => {
    const send = (status, answer) => {
      const isStream = typeof answer === 'string'
      response.writeHead(status, { 'content-type': isStream ? 'text/event-stream' : 'application/json' })
      response.end(isStream ? answer : JSON.stringify(answer))
    }
    const route = routes[request.url]
    if (!route) return send(404, { detail: 'Not Found' })
    try {
      send(200, await route(request.method === 'POST' ? await json(request) : {}))
    } catch ({ message }) {
      send(400, { error: { message, type: 'BadRequestError', param: null, code: 400 } })
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() }
}
