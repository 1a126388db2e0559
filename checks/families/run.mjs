// Given only its name, each family reads the turns of its real templates, and the real xgrammar accepts them.
// Usage: node checks/families/run.mjs SHARED
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { adjustRequest, collect, createParser, detectFormat, resolveFormat } from 'unbraid'
import { report, xgrammar } from '../request/common.mjs'

/** Templates whose model's name does not tell their format. */
const FORMATS = {
  'ai9stars-G9v3-3B.jinja': 'minicpm5',
  'zonzonzik-NMC-heretic-2-heretic.jinja': 'cohere_command4',
  'vllm-llama3.2_pythonic.jinja': 'llama3-pythonic',
}

/** These groups also hold models that no engine names, which only their templates describe. */
const MIXED = ['reasoning only', 'one-offs']

/** It prints values as Python does, unlike its model's own template. */
const ODD_TEMPLATE = 'trl-qwen3_coder_v2.jinja'

const read = (name) => readFileSync(join(process.argv[2], 'models', name), 'utf8')
const readLines = (name) => read(name).trim().split('\n').map(JSON.parse)

const tools = JSON.parse(read('tools.json'))
const cases = readLines('cases.jsonl')
const turns = readLines('index.jsonl')
  .filter(({ family, model }) => family && (!MIXED.includes(family) || detectFormat({ model })))
  .filter(({ file }) => file !== ODD_TEMPLATE)
  .flatMap(({ file, family, model }) => {
    const choice = FORMATS[file] ? { format: FORMATS[file] } : { model }
    const own = cases.filter(({ template }) => template === file)
    return own.map((turn) => ({ ...turn, family, choice, tools: tools.slice(0, turn.toolCount) }))
  })

function misreading({ id, choice, tools, prompt, text, stop, expect }) {
  for (const deltas of [[text], [...text], [text + (stop ?? '')]]) {
    const parser = createParser({ ...choice, tools, prompt })
    const message = collect([...deltas.flatMap((delta) => parser.push(delta)), ...parser.end()])
    const toolCalls = message.toolCalls.map(({ name, arguments: json }) => ({ name, arguments: JSON.parse(json) }))
    const got = { reasoning: message.reasoning.trim(), content: message.content.trim(), toolCalls }
    const { diagnostics } = message
    if (!isDeepStrictEqual(got, expect) || diagnostics.length > 0) return { id, got, diagnostics }
  }
  return undefined
}

/** The output as far as its stop token, less the framing that a template puts before that. */
function beforeStop({ choice, text }) {
  const stop = resolveFormat(choice).stops.find((token) => text.endsWith(token)) ?? ''
  return text.slice(0, text.length - stop.length).trimEnd()
}

/** A grammar for each tool choice that allows the turn. A call to a tool that is not there must be refused. */
function grammarJobs(turn) {
  const { choice, tools, prompt, kwargs, expect } = turn
  const [call] = expect.toolCalls
  if (!resolveFormat(choice).call || tools.length === 0) return []
  return (call && !expect.content ? ['auto', 'required'] : ['auto']).map((tool_choice) => {
    const request = { messages: [{ role: 'user', content: '?' }], tools, tool_choice, chat_template_kwargs: kwargs }
    const tag = adjustRequest(request, { ...choice, prompt }).request.response_format
    const text = beforeStop(turn)
    const wrong = tool_choice === 'required' ? [text.replaceAll(call.name, 'get_lost')] : []
    return { turn, tool_choice, tag, texts: [text, ...wrong] }
  })
}

report(
  turns.map((turn) => ({ group: turn.family, fault: misreading(turn) })),
  'turns read',
)

const jobs = turns.flatMap(grammarJobs)
const verdicts = xgrammar(jobs.map(({ tag, texts }) => ({ tag, texts })))
report(
  jobs.map(({ turn, tool_choice, texts }, at) => {
    const { accepted, error } = verdicts[at]
    const isRight = !error && accepted[0] && !accepted[1]
    return {
      group: turn.family,
      fault: isRight ? undefined : { id: turn.id, tool_choice, error, accepted, text: texts[0] },
    }
  }),
  'turns accepted by xgrammar',
)
