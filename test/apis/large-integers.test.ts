import { expect, test } from 'vitest'
import { chatApi, messagesApi, responsesApi } from '../../src/apis/index.ts'
import { readJson, writeJson } from '../../src/index.ts'

const ID = '1234567890123456789'
const MOST = '9223372036854775807'
const schema = `{"type":"object","properties":{"id":{"enum":[${ID}]}}}`
const content = `<tool_call>\n{"name": "f", "arguments": {"id": ${ID}}}\n</tool_call>`
const answer = { choices: [{ index: 0, message: { content }, finish_reason: 'stop' }] }
const options = { format: 'qwen3', startsIn: 'content' }

test('chat takes large integers in any field', () => {
  const body = `{"messages":[{"role":"user","content":"Hi"}],"seed":${MOST},"max_tokens":${MOST}}`
  expect(writeJson(chatApi.translate(readJson(body)).request)).toBe(body)
})

test('Messages keeps the digits of schemas, of earlier inputs and of the input that it returns', () => {
  const exchange = messagesApi.translate(
    readJson(`{"model":"m","max_tokens":${MOST},"thinking":{"type":"enabled","budget_tokens":${MOST}},
      "tools":[{"name":"f","input_schema":${schema}}],"messages":[{"role":"user","content":"Hi"},
      {"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{"id":${ID}}}]},
      {"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"}]}]}`),
  )
  expect(exchange.request.messages[1].tool_calls[0].function.arguments).toBe(`{"id":${ID}}`)
  expect(writeJson(exchange.request)).toContain(`"max_tokens":${MOST}`)
  expect(writeJson(exchange.request)).toContain(schema)
  expect(exchange.thinkingBudget).toBe(Number.MAX_SAFE_INTEGER)
  expect(readJson(exchange.respond(answer, options)).content[0].input).toEqual({ id: BigInt(ID) })
})

test('Responses echoes the digits, whole and streamed', () => {
  const body = `{"input":"Hi","max_output_tokens":${MOST},"tools":[{"type":"function","name":"f","parameters":${schema}}]}`
  const exchange = responsesApi.translate(readJson(body))
  expect(exchange.respond(answer, options)).toContain(schema)
  expect(exchange.relay(options).keepAlive()).toContain(schema)
})

test('a large integer of the wrong sign, or a missing one, is still refused', () => {
  const asked = { model: 'm', messages: [{ role: 'user', content: 'Hi' }] }
  expect(() => messagesApi.translate({ ...asked, max_tokens: -(2n ** 63n) })).toThrow(/max_tokens/)
  expect(() => messagesApi.translate(asked)).toThrow(/max_tokens.*number/)
})
