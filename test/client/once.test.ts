import { describe, expect, test, vi } from 'vitest'
import { isTrial, model, question } from '../server/helpers.ts'
import { connect, ways } from './ways.ts'

describe.each(ways)('through %s, the hook runs once', (way) => {
  test.each(['auto', 'chat', 'completions'])('in mode %s', async (mode) => {
    const hook = vi.fn()
    const { ask } = await connect(way, {}, { hook, mode })
    await ask({ withTools: true })
    expect(hook).toHaveBeenCalledOnce()
  })

  test('though the request is sent again without its tag', async () => {
    const hook = vi.fn((request) => ({ ...request, user: `run ${hook.mock.calls.length}` }))
    const link = await connect(way, {}, { hook })
    const users = []
    link.intercept = (path, body) => {
      if (path !== '/v1/chat/completions' || isTrial(body)) return undefined
      users.push(body.user)
      return body.response_format && Response.json({ error: { message: 'Bad grammar.' } }, { status: 400 })
    }
    await link.ask({ withTools: true })
    expect(users).toEqual(['run 1', 'run 1'])
    expect(hook).toHaveBeenCalledOnce()
  })
})

test('the hook runs once where tokens are counted by asking for a turn', async () => {
  const hook = vi.fn()
  const { anthropic, count } = await connect('messages', { engine: 'dynamo' }, { hook, format: 'qwen3' })
  await anthropic.messages.countTokens({ model, messages: [question] })
  expect(count('/v1/chat/completions')).toBe(1)
  expect(hook).toHaveBeenCalledOnce()
})
