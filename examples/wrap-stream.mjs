/** Adjusts a request, sends it to an engine that has no parser, and prints the stream that a client would get. */
import { adjustRequest, wrapStream } from 'unbraid'
import { createFakeEngine } from 'unbraid/replay'

// Remove this to use the global `fetch` and a real engine.
const { fetch } = createFakeEngine({
  turns: [
    { text: '<think>\nI need the clock.\n</think>\n\n<tool_call>\n{"name": "now", "arguments": {}}\n</tool_call>' },
  ],
})

const { request, parserOptions } = adjustRequest(
  {
    model: 'Qwen/Qwen3-8B',
    messages: [{ role: 'user', content: 'What time is it?' }],
    tools: [{ type: 'function', function: { name: 'now' } }],
    stream: true,
  },
  { engine: 'vllm' },
)

const response = await fetch('http://127.0.0.1:8000/v1/chat/completions', {
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(request),
})
if (!response.ok) throw new Error(await response.text())

for await (const bytes of wrapStream(response.body, parserOptions)) process.stdout.write(bytes)
