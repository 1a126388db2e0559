// Uses each layer of the root entry in every format, with nothing but web standards.
import { adjustRequest, collect, createFetch, createParser, formats, renderTurn, wrapStream } from 'unbraid'

const call = { name: 'get_tide', arguments: { port: 'Ísafjörður 🌊', days: 2 } }
const properties = { port: { type: 'string', pattern: '^\\p{Lu}' }, days: { type: 'integer' } }
const tools = [{ type: 'function', function: { name: call.name, parameters: { type: 'object', properties } } }]
const request = { model: 'any', messages: [{ role: 'user', content: 'When is high tide?' }], tools }

function expectSame(actual, expected, what) {
  const [got, wanted] = [JSON.stringify(actual), JSON.stringify(expected)]
  if (got !== wanted) throw new Error(`${what}: expected ${wanted}, but got ${got}`)
}

/** An engine's stream of the text, a character a frame, in reads that cut frames and characters apart. */
function engineStream(text) {
  const frame = (delta, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`
  const frames = [...[...text].map((content) => frame({ content }, null)), frame({}, 'stop'), 'data: [DONE]\n\n']
  const bytes = new TextEncoder().encode(frames.join(''))
  return new ReadableStream({
    start(controller) {
      for (let at = 0; at < bytes.length; at += 7) controller.enqueue(bytes.subarray(at, at + 7))
      controller.close()
    },
  })
}

async function readStream(body) {
  const frames = (await new Response(body).text()).match(/(?<=^data: )\{.*/gm)
  const deltas = frames.map((frame) => JSON.parse(frame).choices[0].delta)
  const joined = (pick) => deltas.map(pick).join('')
  return {
    reasoning: joined((delta) => delta.reasoning_content),
    name: joined((delta) => delta.tool_calls?.[0].function.name),
    arguments: JSON.parse(joined((delta) => delta.tool_calls?.[0].function.arguments)),
  }
}

async function exercise(format) {
  const reasoning = format.reasoning ? 'I need the tide table.' : ''
  const text = renderTurn(format, { reasoning, toolCalls: [call] })
  const expected = { reasoning, ...call }
  const options = { format, tools, startsIn: 'content' }

  const diagnostics = []
  const onDiagnostic = (diagnostic) => diagnostics.push(diagnostic)

  const parser = createParser(options)
  const message = collect([...text.split('').flatMap((unit) => parser.push(unit)), ...parser.end()])
  const [{ name, arguments: json }] = message.toolCalls
  expectSame({ reasoning: message.reasoning, name, arguments: JSON.parse(json) }, expected, `${format.id}, parser`)

  expectSame(await readStream(wrapStream(engineStream(text), options)), expected, `${format.id}, wrapStream`)
  const checked = wrapStream(engineStream(text), { ...options, checkCalls: true, onDiagnostic })
  expectSame([await readStream(checked), diagnostics], [expected, []], `${format.id}, checkCalls`)

  const { parserOptions } = adjustRequest({ ...request, tool_choice: 'required' }, { format, engine: 'sglang' })
  expectSame(parserOptions.toolChoice, 'required', `${format.id}, adjustRequest`)

  const engine = async (url) =>
    url.endsWith('/chat/completions') ? new Response(engineStream(text)) : new Response(null, { status: 404 })
  const fetch = createFetch({ fetch: engine, format, engine: 'sglang', mode: 'chat', startsIn: 'content' })
  const body = JSON.stringify({ ...request, stream: true })
  const response = await fetch('http://engine.test/v1/chat/completions', { method: 'POST', body })
  expectSame(await readStream(response.body), expected, `${format.id}, createFetch`)
}

for (const format of formats) await exercise(format)
console.log(`${formats.length} passed, 0 failed`)
