/** `npm start`: a fake engine streams one turn of each main format, and `wrapStream` takes it apart as it arrives. */
import { fileURLToPath } from 'node:url'
import { styleText } from 'node:util'
import { EventSourceParserStream } from 'eventsource-parser/stream'
import { wrapStream } from 'unbraid'
import { createFakeEngine, readCases } from 'unbraid/replay'

const COLOURS = { raw: 'gray', reasoning: 'magenta', content: 'green', call: 'cyan', finish: 'gray' }
const write = (style, text) => process.stdout.write(styleText(style, text, { stream: process.stdout }))
process.stdout.on('error', () => process.exit())

/** What an OpenAI client would read from our stream. */
async function* chunksOf(turn) {
  const engine = createFakeEngine({ turns: [turn], pace: process.stdout.isTTY ? 4 : 0 })
  const request = { messages: [], stream: true, skip_special_tokens: false }
  const response = await engine.fetch('http://engine.test/v1/chat/completions', {
    method: 'POST',
    body: JSON.stringify(request),
  })

  const parsed = wrapStream(response.body, turn.options)

  for await (const { data } of parsed.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())) {
    if (data !== '[DONE]') yield JSON.parse(data)
  }
}

let current
function show(strand, text, isNew = strand !== current) {
  if (!text) return
  if (isNew) write('dim', `\n  ${strand.padEnd(11)}`)
  write(COLOURS[strand], text)
  current = strand
}

const fixtures = fileURLToPath(new URL('../fixtures', import.meta.url))
for await (const turn of readCases(fixtures, { filter: ({ id }) => id.endsWith('-turn') })) {
  write('bold', turn.options.format.id)
  show('raw', `…${turn.text.replaceAll('\n', '↵').slice(-64)}`)
  for await (const { choices } of chunksOf(turn)) {
    const [{ delta, finish_reason }] = choices
    show('reasoning', delta.reasoning_content)
    show('content', delta.content)
    for (const { function: call } of delta.tool_calls ?? []) {
      if (call.name) show('call', `${call.name} `, true)
      show('call', call.arguments)
    }
    show('finish', finish_reason)
  }
  process.stdout.write('\n\n')
}
