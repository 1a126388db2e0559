// @ai-sdk-tool/parser, behind the AI SDK's reasoning middleware, since it has none of its own.
import { createRequire } from 'node:module'
import { cpuTime } from '../../measure.mjs'
import { OverCap, serve } from './serve.mjs'

const installed = createRequire(new URL('../../../.cache/ai-sdk/', import.meta.url))
const protocols = installed('@ai-sdk-tool/parser')
const { extractReasoningMiddleware } = installed('ai')

function streamOf(deltas, deadline) {
  let next = 0
  return new ReadableStream({
    start: (controller) => controller.enqueue({ type: 'text-start', id: '0' }),
    pull(controller) {
      if (deadline && next % 16 === 0 && cpuTime() > deadline) throw new OverCap()
      if (next < deltas.length) return controller.enqueue({ type: 'text-delta', id: '0', delta: deltas[next++] })
      controller.enqueue({ type: 'text-end', id: '0' })
      controller.enqueue({ type: 'finish', finishReason: { unified: 'stop' }, usage: {} })
      controller.close()
    },
  })
}

await serve(({ parsers: [name], tools: chatTools, deltas, whole, inReasoning }) => {
  const protocol = protocols[name]()
  const middleware = extractReasoningMiddleware({ tagName: 'think', startWithReasoning: inReasoning })
  const tools = chatTools.map(({ function: tool }) => ({
    type: 'function',
    name: tool.name,
    inputSchema: tool.parameters,
  }))

  async function parseWhole(take) {
    const { content } = await middleware.wrapGenerate({
      doGenerate: () => ({ content: [{ type: 'text', text: deltas[0] }] }),
    })
    for (const part of content) {
      for (const parsed of part.type === 'text' ? protocol.parseGeneratedText({ text: part.text, tools }) : [part])
        take(parsed)
    }
  }

  async function parseStream(take, deadline) {
    const { stream } = await middleware.wrapStream({ doStream: () => ({ stream: streamOf(deltas, deadline) }) })
    for await (const part of stream.pipeThrough(protocol.createStreamParser({ tools }))) take(part)
  }

  async function run(keep, deadline) {
    let size = 0
    await (whole ? parseWhole : parseStream)((part) => {
      const text = part.delta ?? part.text ?? part.input ?? ''
      size += text.length
      keep?.(part, text)
    }, deadline)
    return size
  }

  async function read(capNs) {
    const message = { reasoning: '', content: '', calls: [] }
    const size = await run(({ type, toolName }, text) => {
      if (type === 'tool-call') message.calls.push({ name: toolName, arguments: text })
      else if (type.startsWith('reasoning')) message.reasoning += text
      else if (type.startsWith('text')) message.content += text
    }, cpuTime() + capNs)
    return { size, message }
  }

  return { run, read }
})
