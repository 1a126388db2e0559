import { createParser as createSseParser } from 'eventsource-parser'
import { renderTurn } from '../../src/format/index.ts'
import { wrapStream } from '../../src/stream/index.ts'

export const tools = [
  {
    type: 'function',
    function: {
      name: 'write',
      parameters: { type: 'object', properties: { path: { type: 'string' }, text: { type: 'string' } } },
    },
  },
]

export const qwen = { format: 'qwen3', startsIn: 'content', tools }
export const qwenCall = '<tool_call>\n{"name": "write", "arguments": {"path": "a.txt"}}\n</tool_call>'
export const qwenTurn = `<think>\nLet me see 🤔\n</think>\n\nHere: "é".\n${qwenCall}`

/** A turn with all that the format can spell, and the message that it stands for. */
export function turnIn(format, text = 'line one\n  "two" 🌍') {
  const toolCalls = [{ name: 'write', arguments: { path: 'a.txt', text } }]
  const reasons = renderTurn(format, { reasoning: 'Think first.', content: 'x' }).includes('Think first.')
  const reasoning = reasons ? 'Think first.' : ''
  return { text: renderTurn(format, { reasoning: reasoning || undefined, toolCalls }), reasoning, toolCalls }
}

export const frame = (json) => `data: ${JSON.stringify(json)}\n\n`
export const chunkOf = (delta, choice = {}, rest = {}) => ({
  id: 'c1',
  created: 1,
  model: 'm',
  choices: [{ index: 0, delta, finish_reason: null, ...choice }],
  ...rest,
})
export const finished = (reason = 'stop') => chunkOf({}, { finish_reason: reason })

/** A stream that gives one piece a read, and counts its reads. A piece that is an error is thrown. */
export function sourceOf(pieces) {
  const state = { reads: 0, cancelled: false }
  const pull = (controller) => {
    const piece = pieces[state.reads++]
    if (piece === undefined) controller.close()
    else if (piece instanceof Error) controller.error(piece)
    else controller.enqueue(typeof piece === 'string' ? new TextEncoder().encode(piece) : piece)
  }
  const cancel = () => {
    state.cancelled = true
  }
  return Object.assign(new ReadableStream({ pull, cancel }, { highWaterMark: 0 }), { state })
}

/** The data of each event in an SSE text, parsed where it is JSON. */
export function eventsOf(sse) {
  const events = []
  createSseParser({ onEvent: ({ data }) => events.push(data === '[DONE]' ? data : JSON.parse(data)) }).feed(sse)
  return events
}

/** What wrapStream makes of frames, bytes or chunk objects. */
export async function wrapped(pieces, options = qwen) {
  const raw = pieces.map((piece) => (piece.constructor === Object ? frame(piece) : piece))
  return eventsOf(await new Response(wrapStream(sourceOf(raw), options)).text())
}

/** Joins one choice's deltas, as a client would. */
export function joined(chunks, index = 0) {
  const message = { reasoning: '', content: '', calls: [], finish: null }
  for (const choice of chunks.flatMap((chunk) => chunk.choices ?? []).filter((each) => each.index === index)) {
    message.reasoning += choice.delta.reasoning_content ?? ''
    message.content += choice.delta.content ?? ''
    message.finish ??= choice.finish_reason
    for (const { index: at, function: called } of choice.delta.tool_calls ?? []) {
      message.calls[at] ??= { name: called.name, arguments: '' }
      message.calls[at].arguments += called.arguments
    }
  }
  return message
}

export const sseResponse = (body) => new Response(body, { headers: { 'content-type': 'text/event-stream' } })
