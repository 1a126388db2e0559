import { adjustRequest } from '../../src/index.ts'

export const tool = (name, properties = {}, required = [], more = {}) => ({
  type: 'function',
  function: { name, parameters: { type: 'object', properties, required }, ...more },
})

export const weather = tool('get_weather', { city: { type: 'string' } }, ['city'])
export const clock = tool('now')
export const tools = [weather, clock]
export const named = (name) => ({ type: 'function', function: { name } })
export const messages = [{ role: 'user', content: 'Hi' }]
export const afterTool = [
  ...messages,
  { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'now' } }] },
  { role: 'tool', tool_call_id: 'a', content: 'ok' },
]

export const schema = { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] }
export const response_format = { type: 'json_schema', json_schema: { name: 'sum', schema } }

export const OPEN = '<|im_start|>assistant\n<think>\n'
export const CLOSED = '<|im_start|>assistant\n<think>\n\n</think>\n\n'

function frozen(value) {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen)
  return value
}

/** Adjusts a frozen request, so that every test also proves that the caller's objects are left alone. */
export function adjust(fields = {}, options = {}) {
  const adjusted = adjustRequest(frozen({ model: 'm', messages, ...fields }), { format: 'qwen3', ...options })
  const sent = adjusted.request.response_format
  return {
    ...adjusted,
    codes: adjusted.warnings.map(({ code }) => code),
    tag: sent?.type === 'structural_tag' ? sent.format : undefined,
  }
}

/** Every format of one type inside a tag. */
export function nodesOf(tag, type) {
  if (typeof tag !== 'object' || tag === null) return []
  const inside = tag.type === 'json_schema' ? [] : Object.values(tag).flatMap((each) => nodesOf(each, type))
  return tag.type === type ? [tag, ...inside] : inside
}

export const schemasOf = (tag) => nodesOf(tag, 'json_schema').map((node) => node.json_schema)
export const refusal = (param) => ({ name: 'RequestError', status: 400, param })

export function thrownBy(action) {
  try {
    action()
  } catch (error) {
    return error
  }
}
