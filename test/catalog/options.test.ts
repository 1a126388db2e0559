import { describe, expect, it } from 'vitest'
import { createParser, OptionsError, parse } from '../../src/index.ts'
import { tools } from '../parser/support.ts'

const format = 'qwen3'

describe('a mistake in the options throws at once, and names the fix', () => {
  it.each([
    [undefined, /format/],
    ['qwen3', /format/],
    [{}, /"model" or "format".*qwen3/],
    [{ format: '' }, /format/],
    [{ format: 'qwen3-codr' }, /nearest are qwen3-coder/],
    [{ format: 'harmoney' }, /nearest are harmony/],
    [{ format: 'kimi-k' }, /kimi-k2/],
    [{ format: '__proto__' }, /Unknown format/],
    [{ format: 'Qwen/Qwen3.5-27B' }, /"model"/],
    [{ format: 3 }, /"format"/],
    [{ format: { id: 'mine' } }, /"mine".*"turn" is missing/],
    [{ model: 'my-model' }, /my-model.*"format"/],
    [{ model: 3 }, /model/],
    [{ format, tools: tools[0] }, /"tools".*list/],
    [{ format, tools: [{ name: 'run', parameters: {} }] }, /"tools".*function: \{ name/],
    [{ format, tools: [null] }, /"tools"/],
    [{ format, tools: [{ type: 'function', function: { name: 'run', parameters: '{}' } }] }, /parameters/],
    [{ format, toolChoice: 'any' }, /"toolChoice".*required/],
    [{ format, toolChoice: { name: 'run' } }, /"toolChoice"/],
    [{ format, tools, toolChoice: { type: 'function', function: { name: 'other' } } }, /other/],
    [{ format, tool_choice: 'none' }, /toolChoice/],
    [{ format, startsIn: 'thinking' }, /"startsIn".*reasoning, content/],
    [{ format, starts_in: 'reasoning' }, /startsIn/],
    [{ format, startIn: 'reasoning' }, /startsIn/],
    [{ format, assume: true }, /"assume"/],
    [{ format, prompt: [1, 2] }, /"prompt".*text/],
    [{ format, stop: [''] }, /"stop"/],
    [{ format, maxCalls: -1 }, /"maxCalls"/],
    [{ format, limits: { depth: 1.5 } }, /"limits.depth"/],
    [{ format, limits: { size: 1 } }, /callSize/],
    [{ format, limits: { constructor: 1 } }, /callSize/],
  ])('%j', (options, fix) => {
    expect(() => createParser(options)).toThrow(OptionsError)
    expect(() => createParser(options)).toThrow(fix)
  })
})

describe('options', () => {
  const call = '<tool_call>{"name": "ping", "arguments": {}}</tool_call>'

  it('may be null or undefined', () => {
    for (const none of [null, undefined]) {
      const options = {
        format,
        model: none,
        tools: none,
        toolChoice: none,
        prompt: none,
        startsIn: none,
        finishReason: none,
      }
      expect(parse(call, options).finishReason).toBe('tool_calls')
    }
  })

  it('keep a default limit that is given as undefined', () => {
    expect(parse(call, { format, limits: { depth: undefined, calls: 5 } }).finishReason).toBe('tool_calls')
  })

  it('take a format over a model, known or not', () => {
    for (const model of ['my-model', 'openai/gpt-oss-20b'])
      expect(parse(call, { format, model }).toolCalls).toHaveLength(1)
  })

  it('are checked even where a class gives them', () => {
    class Options {
      format = 'qwen3'
      get stop() {
        return ['']
      }
    }
    expect(() => createParser(new Options())).toThrow(/"stop" must be/)
  })

  it('are not changed', () => {
    const options = { format: 'qwen3-coder', tools, stop: ['x'], limits: { depth: 9 } }
    const before = structuredClone(options)
    parse('<tool_call><function=run><parameter=count>1</parameter></function></tool_call>', options)
    expect(options).toStrictEqual(before)
  })
})

describe('a parser that is misused says so', () => {
  it('when given bytes', () => {
    expect(() => createParser({ format }).push(new Uint8Array(1))).toThrow(/text/)
  })

  it('when used after its end', () => {
    const parser = createParser({ format })
    parser.push('Some')
    parser.end()
    expect(() => parser.push(' more')).toThrow(/ended/)
  })
})
