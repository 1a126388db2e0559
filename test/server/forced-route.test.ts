import { expect, test } from 'vitest'
import { parameters, setUp, tools } from './helpers.ts'

test('llama-server is given no room to talk before a forced call, where there is no thought to keep', async () => {
  const turns = [{ text: '[{"name": "weather", "parameters": {"city": "Oslo"}}]' }]
  const { post, engine } = await setUp({ engine: 'llama.cpp', turns })
  const response = await post('/v1/chat/completions', { tools, tool_choice: 'required', reasoning_effort: 'none' })
  const [{ message }] = (await response.json()).choices
  expect(message.tool_calls).toMatchObject([{ function: { name: 'weather', arguments: '{"city": "Oslo"}' } }])
  const [{ path, body }] = engine.generations()
  expect(path).toBe('/v1/completions')
  expect(JSON.stringify(body.json_schema)).toContain(JSON.stringify(parameters.properties))
})
