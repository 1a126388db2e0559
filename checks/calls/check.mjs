/** Reads cases of `{ format, schema, value }` as JSON, and writes what a client gets of each under `checkCalls`. */
import { json } from 'node:stream/consumers'
import { resolveFormat } from '../../dist/src/catalog/index.js'
import { renderTurn, wrapResponse } from '../../dist/src/index.js'

const results = (await json(process.stdin)).map(({ format, schema, value }) => {
  const content = renderTurn(resolveFormat({ format }), { toolCalls: [{ name: 'run', arguments: value }] })
  const tools = [{ type: 'function', function: { name: 'run', parameters: schema } }]
  const options = { format, tools, startsIn: 'content', checkCalls: true }
  const [{ message, diagnostics = [] }] = wrapResponse({ choices: [{ message: { content } }] }, options).choices
  return { text: message.tool_calls[0].function.arguments, diagnostics }
})
console.log(JSON.stringify(results))
