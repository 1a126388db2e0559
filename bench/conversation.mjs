// A coding agent's request, of text that does not repeat: lines of the declarations that are installed with the project.
import { readdirSync, readFileSync } from 'node:fs'

const folder = new URL('../node_modules/@types/node/', import.meta.url)
const lines = readdirSync(folder)
  .filter((name) => name.endsWith('.d.ts'))
  .flatMap((name) => readFileSync(new URL(name, folder), 'utf8').split('\n'))
  .map((line) => line.trim())
  .filter(Boolean)

/** The same `seed` gives the same conversation, so more `messages` give a later turn of it. By default it has 2.2 MB. */
export function conversation({ seed = 1, tools = 200, messages = 500, resultSize = 6800 } = {}) {
  let state = seed
  function text(size) {
    let written = ''
    while (written.length < size) {
      state = (state * 48_271) % 2_147_483_647
      written += `${lines[state % lines.length]}\n`
    }
    return written
  }
  const field = () => ({ type: 'string', description: text(120) })
  const tool = (_, n) => ({
    type: 'function',
    function: {
      name: `tool_${n}`,
      description: text(500),
      parameters: { type: 'object', properties: { path: field(), query: field() }, required: ['path'] },
    },
  })
  const request = { model: 'm', tools: Array.from({ length: tools }, tool) }
  const history = [
    { role: 'system', content: text(resultSize / 4) },
    { role: 'user', content: text(200) },
  ]
  for (let n = 0; history.length < messages; n++) {
    const id = `call${String(n).padStart(5, '0')}`
    const call = { name: `tool_${n % tools}`, arguments: JSON.stringify({ path: text(30), query: text(100) }) }
    history.push(
      { role: 'assistant', content: text(150), tool_calls: [{ id, type: 'function', function: call }] },
      { role: 'tool', tool_call_id: id, content: text(resultSize) },
    )
  }
  return { ...request, messages: history }
}
