// Runs in a page or a worker: loads a tokenizer and a made-up template, learns the format, and streams a call.
import { createFetch } from 'unbraid'
import { loadModel } from 'unbraid/tokens'

const tokenizer = await loadModel('/made-up')
const text = '<mull>Où? 🌊</mull><use>weather<with>{"city": "Zürich"}</use><|shut|>'
async function* generate() {
  for (const id of tokenizer.encode(text)) yield await new Promise((resolve) => setTimeout(resolve, 2, [id]))
}

const tools = [{ type: 'function', function: { name: 'weather' } }]
const body = JSON.stringify({ messages: [{ role: 'user', content: 'Hi' }], tools, stream: true })
const response = await createFetch({ tokenizer, generate })('/v1/chat/completions', { method: 'POST', body })
const reads = []
for await (const read of response.body.pipeThrough(new TextDecoderStream())) reads.push(read)
postMessage({ format: tokenizer.format.id, reads })
