// The real templates with their turns, and what it takes for a format to pass them.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { collect, createParser } from 'unbraid'

/** Each template with its `source`, its special `tokens` and its `cases`. */
export function readCorpus(shared) {
  const read = (...path) => readFileSync(join(shared, 'models', ...path), 'utf8')
  const lines = (name) => read(name).trim().split('\n').map(JSON.parse)
  const tools = JSON.parse(read('tools.json'))
  const cases = lines('cases.jsonl').map((each) => ({ ...each, tools: tools.slice(0, each.toolCount) }))
  return lines('index.jsonl').map(({ file, bos_token, eos_token }) => ({
    file,
    source: read('templates', file),
    tokens: { bos_token, eos_token },
    cases: cases.filter(({ template }) => template === file),
  }))
}

/** The first turn that a format misreads, whole, by character or with its stop token. */
export function firstFailure(format, cases) {
  for (const { id, prompt, tools, text, stop, expect } of cases) {
    for (const deltas of [[text], [...text], ...(stop ? [[text + stop], [...(text + stop)]] : [])]) {
      const parser = createParser({ format, prompt, tools })
      const message = collect([...deltas.flatMap((delta) => parser.push(delta)), ...parser.end('stop')])
      const read = {
        reasoning: message.reasoning.trim(),
        content: message.content.trim(),
        toolCalls: message.toolCalls.map(({ name, arguments: json }) => ({ name, arguments: parsed(json) })),
      }
      if (!isDeepStrictEqual(read, expect))
        return `${id}: ${JSON.stringify(deltas.join(''))} gave ${JSON.stringify(read)}`
    }
  }
}

function parsed(json) {
  try {
    return JSON.parse(json)
  } catch {
    return json
  }
}
