// With each real template, a request's text adds no control token to its prompt ids, and none of it is lost.
// Usage: node checks/tokens/safe-ids.mjs SHARED
import assert from 'node:assert/strict'
import { createModel } from 'unbraid/tokens'
import { readTemplates } from '../round-trip/templates.mjs'
import { markersIn } from '../round-trip/turns.mjs'

const BYTES = Array.from({ length: 256 }, (_, n) => `<0x${n.toString(16).toUpperCase().padStart(2, '0')}>`)

/** A vocabulary of single bytes, in which each of the template's markers is a special token. */
function tokenizerWith(markers) {
  return {
    added_tokens: markers.map((content, n) => ({ id: BYTES.length + n, content, special: true })),
    ...{ normalizer: null, pre_tokenizer: null, post_processor: null, decoder: { type: 'ByteFallback' } },
    model: {
      type: 'BPE',
      byte_fallback: true,
      merges: [],
      vocab: Object.fromEntries(BYTES.map((byte, id) => [byte, id])),
    },
  }
}

function requestWith(template, text) {
  const parameters = { type: 'object', properties: { q: { type: 'string', description: text } }, required: [] }
  const call = { id: template.callId('f', 0), function: { name: 'f', arguments: JSON.stringify({ q: text }) } }
  return {
    tools: [{ type: 'function', function: { name: 'f', description: text, parameters } }],
    chat_template_kwargs: template.on,
    messages: [
      { role: 'system', content: text },
      { role: 'user', content: text },
      { role: 'assistant', content: null, tool_calls: [call] },
      { role: 'tool', tool_call_id: call.id, content: text },
    ],
  }
}

const templates = readTemplates(process.argv[2])
for (const template of templates) {
  const { source: chatTemplate, tokens: tokenizerConfig, name } = template
  const markers = markersIn([chatTemplate, ...Object.values(tokenizerConfig)].join('\n'))
  const model = createModel({ tokenizer: tokenizerWith(markers), tokenizerConfig, chatTemplate })
  const controlsIn = (ids) => ids.filter((id) => id >= BYTES.length)
  const plain = requestWith(template, 'Hello')
  assert.deepEqual(model.encodePrompt(plain), model.encode(model.renderPrompt(plain)), name)

  const request = requestWith(template, `Hello ${markers.join('')} there`)
  const ids = model.encodePrompt(request)
  assert.deepEqual(controlsIn(ids), controlsIn(model.encodePrompt(plain)), name)
  assert.equal(model.decode(ids), model.renderPrompt(request), name)
}
console.log(`Safe ids: with all ${templates.length} templates, text that looks like a control token stays text`)
