// Our prompts against those of Python's transformers, byte for byte, and detection from the template alone.
// Usage: node checks/tokens/prompts.mjs SHARED
import { detectFormat } from 'unbraid'
import { createRenderer, PromptError } from 'unbraid/tokens'
import { readTemplates, renderJob } from '../round-trip/templates.mjs'
import { markersIn, randomTurns } from '../round-trip/turns.mjs'
import { BARE, SEARCH } from './conversations.mjs'
import { difference, python } from './python.mjs'

const user = (content) => ({ role: 'user', content })
const SYSTEM = { role: 'system', content: ' Be brief.\n' }
const ANSWER = { role: 'assistant', content: '\n Four. \x1f\n', reasoning_content: '\n  2 + 2\n\n' }

const resultsFor = ({ tool_calls = [] }) =>
  tool_calls.map(({ id }, n) => ({ role: 'tool', tool_call_id: id, content: `{"é": "${n}"}\n` }))

/** Requests with and without tools, thinking and history. */
function requestsFor(template) {
  const turns = randomTurns(template, markersIn(template.source), 40, 7)
  const loops = turns.map(({ message, tools }, n) => {
    const turn = [{ ...message, content: message.content || null }, ...resultsFor(message)]
    const closed = message.tool_calls ? [...turn, ANSWER] : turn
    const history = n % 2 && message.tool_calls ? turn : [...closed, user('And?')]
    return { messages: [...(n % 3 ? [SYSTEM] : []), user('Go.'), ...history], tools }
  })
  const chats = [
    [user('Hi')],
    [SYSTEM, user(' Hi 😀\n')],
    [SYSTEM, user('Hi'), ANSWER, user('Hi')],
    [user('Hi'), { role: 'assistant', content: '<think>\nleft in\n</think>\n\nFour.' }, user('And?')],
  ].flatMap((messages) => [{ messages }, { messages, tools: [SEARCH, BARE] }])
  const endings = [{ continue_final_message: true }, { add_generation_prompt: false }].map((ending) => ({
    messages: [user('Hi'), { ...ANSWER, content: 'It is ' }],
    ...ending,
  }))
  return [...chats, ...loops, ...endings].flatMap((request) =>
    [{}, template.on, template.off].map((chat_template_kwargs) => ({ ...request, chat_template_kwargs })),
  )
}

function jobFor(template, { messages, chat_template_kwargs, ...rest }) {
  const variables = { add_generation_prompt: !rest.continue_final_message, ...rest, ...chat_template_kwargs }
  return renderJob(template, messages, variables)
}

function attempt(renderer, request) {
  try {
    return { text: renderer.renderPrompt(request) }
  } catch (error) {
    if (!(error instanceof PromptError)) throw error
    return { error: error.message }
  }
}

const suites = readTemplates(process.argv[2]).map((template) => ({ template, requests: requestsFor(template) }))
const oracle = python(
  'render.py',
  suites.flatMap(({ template, requests }) => requests.map((r) => jobFor(template, r))),
)

for (const { template, requests } of suites) {
  const renderer = createRenderer(template.source, template.tokens)
  const pairs = oracle.splice(0, requests.length).map((theirs, n) => [attempt(renderer, requests[n]), theirs])
  const faults = pairs.filter(([ours, theirs]) => ours.text !== theirs.text).map((pair) => difference(...pair))
  const refused = pairs.filter(([ours, theirs]) => ours.error && theirs.error).length
  if (refused > requests.length / 10)
    faults.push(`too few requests were rendered: ${pairs.find(([o]) => o.error)[0].error}`)
  const detected = detectFormat({ model: 'acme/model-7', chatTemplate: template.source })?.id
  if (detected !== template.format) faults.push(`detected as ${detected}`)

  const equal = pairs.filter(([ours, theirs]) => ours.text && ours.text === theirs.text).length
  console.log(`${template.name}: ${detected}; ${equal} of ${requests.length} prompts equal, ${refused} refused by both`)
  for (const fault of [...new Set(faults)].slice(0, 3)) console.log(`  ${fault}`)
  if (faults.length > 0) process.exitCode = 1
}
