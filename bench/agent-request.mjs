/** An agent's request in each API: its tools, and a history of files that it has read and edited. */

const times = (length, make) => Array.from({ length }, (_, n) => make(n))

function toolOf(n) {
  const properties = {
    path: { type: 'string', description: `The file for job ${n} to work on, from the root of the project.` },
    mode: { type: 'string', enum: ['read', 'write', 'append'], description: 'What is done to the file.' },
    limit: { type: 'integer', minimum: 1, description: 'The most lines to give.' },
    recursive: { type: 'boolean', description: 'Whether folders within it count too.' },
    tags: { type: 'array', items: { type: 'string' }, description: 'Labels for the result.' },
  }
  const description = `Does job number ${n}. ${'Use it when no other tool will do, and say why. '.repeat(8)}`
  return { name: `tool_${n}`, description, parameters: { type: 'object', properties, required: ['path'] } }
}

/** Code has many escapes in JSON, and one file in five has a character beyond Latin-1. */
function fileOf(n, lines) {
  const line = (at) => `  const value${at} = await load("item-${n}-${at}", { retries: ${at % 5} }) // See below.\n`
  return `// File ${n}${n % 5 ? '' : ' — draft'}\n${times(lines, line).join('')}`
}

const roundOf = (n) => ({
  question: `Please look at file ${n}. `.repeat(8),
  thought: 'I should read it first. '.repeat(20),
  id: `call_${n}`,
  name: `tool_${n % 7}`,
  input: { path: `src/file-${n}.ts`, mode: 'write', tags: [fileOf(n, 12)] },
  result: fileOf(n, 178),
  answer: 'It loads some items. '.repeat(12),
})

/** How each API spells a tool, a round of four messages, the user's images and the whole. */
const SPELLINGS = {
  '/v1/chat/completions': {
    tool: (tool) => ({ type: 'function', function: tool }),
    round: ({ question, thought, id, name, input, result, answer }) => [
      { role: 'user', content: question },
      {
        role: 'assistant',
        content: null,
        reasoning_content: thought,
        tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }],
      },
      { role: 'tool', tool_call_id: id, content: result },
      { role: 'assistant', content: answer },
    ],
    image: (data) => ({ type: 'image_url', image_url: { url: `data:image/png;base64,${data}` } }),
    whole: (messages) => ({ messages }),
  },
  '/v1/responses': {
    tool: (tool) => ({ type: 'function', ...tool }),
    round: ({ question, thought, id, name, input, result, answer }) => [
      { role: 'user', content: question },
      { type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text: thought }] },
      { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) },
      { type: 'function_call_output', call_id: id, output: result },
      { role: 'assistant', content: answer },
    ],
    image: (data) => ({ type: 'input_image', image_url: `data:image/png;base64,${data}` }),
    whole: (input) => ({ input }),
  },
  '/v1/messages': {
    tool: ({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }),
    round: ({ question, thought, id, name, input, result, answer }) => [
      { role: 'user', content: question },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: thought },
          { type: 'tool_use', id, name, input },
        ],
      },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: result }] },
      { role: 'assistant', content: answer },
    ],
    image: (data) => ({ type: 'image', source: { type: 'base64', media_type: 'image/png', data } }),
    whole: (messages) => ({ messages, max_tokens: 4096 }),
  },
}

export const AGENT_PATHS = Object.keys(SPELLINGS)

/** By default, 2.2 MB. Each image adds 1.4 MB. `last` is the user's last message. */
export function agentRequest(path, { tools = 200, messages = 500, images = 0, last = 'Go on.' } = {}) {
  const { tool, round, image, whole } = SPELLINGS[path]
  const history = [
    ...times(messages / 4, (n) => round(roundOf(n))).flat(),
    ...times(images, (n) => ({ role: 'user', content: [image(String(n % 10).repeat(1_400_000))] })),
    { role: 'user', content: last },
  ]
  return { ...whole(history), tools: times(tools, (n) => tool(toolOf(n))) }
}
