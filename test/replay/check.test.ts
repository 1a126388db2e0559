import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from '../../src/index.ts'
import { type CaseResult, describeFailure, loadTests, type ReplayOptions, replay } from '../../src/replay/index.ts'
import { canonicalJson } from '../../src/transcripts/exact-json.ts'
import { saved } from '../cli/run.ts'

async function check(turn: object | string, options: ReplayOptions = {}) {
  const results: CaseResult[] = []
  const line = typeof turn === 'string' ? turn : JSON.stringify({ id: 'it', format: 'qwen3', ...turn })
  await replay(saved('case.jsonl', line), { ...options, onResult: (result) => void results.push(result) })
  return results[0]
}

const call = (json: string) => `<tool_call>{"name": "f", "arguments": ${json}}</tool_call>`

describe('expectations', () => {
  const statusOf = async (written: string, expected: string, version: number | null) => {
    const head = JSON.stringify({ version, format: 'qwen3', text: call(written) }).slice(0, -1)
    return (await check(`${head},"expect":{"toolCalls":[{"name":"f","arguments":${expected}}]}}`)).status
  }

  test.each([
    ['{"n": 9007199254740993}', '{"n":9007199254740993}', 'passed', 'passed'],
    ['{"n": 9007199254740993}', '{"n":9007199254740992}', 'failed', 'failed'],
    ['{"n": 0.10000000000000001}', '{"n":0.1}', 'failed', 'failed'],
    ['{"n": 1.50e3}', '{"n":1500}', 'passed', 'failed'],
    ['{"n": 1}', '{"n":"1"}', 'failed', 'failed'],
    ['{"a": "\\u00e9", "b": 2}', '{"b":2,"a":"é"}', 'passed', 'passed'],
    ['{"__proto__": 1}', '{}', 'failed', 'failed'],
    ['{"a": 1}', '"{\\"a\\":1}"', 'passed', 'failed'],
  ])('%s against %s: %s by hand, %s in a recording', async (written, expected, byHand, recorded) => {
    expect([await statusOf(written, expected, null), await statusOf(written, expected, 1)]).toEqual([byHand, recorded])
  })

  test('numbers of one value have one canonical form, which keeps that value', () => {
    const property = fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (number) => {
      expect(canonicalJson(number.toExponential(), false)).toBe(canonicalJson(String(number), false))
      expect(Number(canonicalJson(String(number), false))).toBe(number || 0)
    })
    fc.assert(property, { seed: 1, numRuns: 500 })
  })

  test('outer whitespace counts only in a recording', async () => {
    const turn = { text: '  a', expect: { content: 'a' } }
    expect((await check(turn)).status).toBe('passed')
    expect((await check({ ...turn, version: 1 })).status).toBe('failed')
  })

  test.each([
    [{ finishReason: 'stop' }, 'finishReason'],
    [{ cutCall: null }, 'cutCall'],
    [{ cutCall: { name: 'g' } }, 'cutCall.name'],
    [{ toolCalls: [{ name: 'f' }] }, 'toolCalls'],
    [{ diagnostics: [{ code: 'made-up' }] }, 'diagnostics'],
  ])('any part of a message can be expected: %j', async (part, field) => {
    const { failure } = await check({ version: 1, text: '<tool_call>{"name": "f", "arguments": {"a', expect: part })
    expect(failure?.differences).toMatchObject([{ field }])
  })

  test("the model's id is judged, and a minted one is not", async () => {
    const text = '<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{}<|tool_call_end|>'
    const wanted = { toolCalls: [{ id: 'functions.f:1' }] }
    expect((await check({ format: 'kimi-k2', text, expect: wanted })).status).toBe('failed')
    expect((await check({ text: call('{}'), expect: wanted })).status).toBe('passed')
  })
})

describe("someone else's parser", () => {
  const text = '<think>Let me see.</think>The answer is six.'
  /** Looks for the closer in each delta alone, as naive parsers do. */
  const naive = (deltas: string[]) => {
    const [reasoning, content] = deltas
      .map((delta) => delta.replace('</think>', '\0'))
      .join('')
      .split('\0')
    return { reasoning: reasoning.replace('<think>', ''), content }
  }

  test('a failure under a split is shrunk to one cut, and described', async () => {
    const { case: turn, failure } = await check({ text }, { parser: naive })
    expect(failure).toMatchObject({ kind: 'split', run: 'by character', cuts: [expect.any(Number)] })
    expect(failure.cuts[0]).toBeGreaterThan(text.indexOf('</think>'))
    expect(failure.cuts[0]).toBeLessThan(text.indexOf('The'))
    expect(describeFailure(turn, failure)).toMatch(/^it \(.*case\.jsonl:1\).*- "The answer is six\.".*smallest split/s)
  })

  test('only trying every split finds a fault that needs exactly two deltas', async () => {
    const parser = (deltas) => ({ content: deltas.length === 2 && deltas[0].length === 333 ? '' : deltas.join('') })
    const long = { text: 'word '.repeat(200) }
    expect((await check(long, { parser })).status).toBe('passed')
    expect((await check(long, { parser, allSplits: true })).failure?.cuts).toEqual([333])
  })

  test.each([
    ['leak', () => ({ reasoning: 'Let me see.', content: '</think>The answer is six.' })],
    ['leak', () => ({ reasoning: 'Let me see.', content: 'The answer is six.<|im_end|>' })],
    ['loss', () => ({ reasoning: 'Let me see.', content: 'answer is six.' })],
    ['crash', () => Promise.reject(new Error('no'))],
    ['crash', () => ({ content: 6 })],
  ])('with no expectation, a %s is still found', async (kind, parser) => {
    expect((await check({ text }, { parser })).failure?.kind).toBe(kind)
  })

  test('a quoted marker is no leak, and a parser may skip a case', async () => {
    const parser = (deltas, { options }) => parse(deltas.join(''), options)
    expect((await check({ text: 'Write <tool_call> to call.' }, { parser })).status).toBe('passed')
    expect((await check({ text }, { parser: () => undefined })).status).toBe('skipped')
  })

  test('its deltas never split a character, and the same seed gives the same ones', async () => {
    const seen = async (seed: number) => {
      const runs: string[][] = []
      await check(
        { text: '🧵a'.repeat(40) },
        { seed, parser: (deltas) => runs.push(deltas) && { content: deltas.join('') } },
      )
      return runs
    }
    expect((await seen(1)).flat().every((delta) => delta.isWellFormed())).toBe(true)
    expect(await seen(1)).toEqual(await seen(1))
    expect(await seen(1)).not.toEqual(await seen(2))
  })
})

test('a case becomes a test, and finding none is an error', async () => {
  const line = JSON.stringify({ id: 'wrong', format: 'qwen3', text: 'a', expect: { content: 'b' } })
  const [{ name, run }] = await loadTests(saved('case.jsonl', line))
  expect(name).toBe('wrong')
  await expect(run()).rejects.toThrow(/- "b"\n {2}\+ "a"/)
  await expect(loadTests(saved('empty.jsonl', '\n'))).rejects.toThrow('no case found')
})
