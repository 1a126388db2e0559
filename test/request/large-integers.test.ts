import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { formats, readJson, writeJson } from '../../src/index.ts'
import { createRenderer } from '../../src/tokens/index.ts'
import { adjust, messages, tool } from './helpers.ts'

describe('JSON with large integers', () => {
  it('reads as a bigint only what a double cannot hold', () => {
    const text =
      '[9007199254740991, 9007199254740992, -9223372036854775808, 1e19, 0.12345678901234567, "1234567890123456789"]'
    expect(readJson(text)).toEqual([
      2 ** 53 - 1,
      2n ** 53n,
      -(2n ** 63n),
      1e19,
      0.12345678901234566,
      '1234567890123456789',
    ])
    expect(readJson(' 1234567890123456789 ')).toBe(1234567890123456789n)
    expect(readJson('[12345678901234567890.5, 1e-00000000000000000001]')).toEqual([1.2345678901234567e19, 0.1])
  })

  it.each([
    '{"seed":9223372036854775807}',
    '{"a\\\\":1234567890123456789,"b":"\\": 1234567890123456789,","1234567890123456789n":"5n"}',
    '{"__proto__":{"id":1234567890123456789},"a":{"__proto__":1234567890123456789}}',
    `[${'9'.repeat(400)}]`,
  ])('writes back what it read: %s', (text) => {
    expect(writeJson(readJson(text))).toBe(text)
    expect(Object.prototype).not.toHaveProperty('id')
  })

  it('takes the last of two equal keys', () => {
    expect(readJson('{"a":1234567890123456789,"a":"x","b":1,"b":1234567890123456781}')).toEqual({
      a: 'x',
      b: 1234567890123456781n,
    })
  })

  it('keeps any value beside a large integer', () => {
    const property = fc.property(fc.json(), fc.bigInt({ min: 2n ** 53n, max: 2n ** 200n }), (json, large) => {
      expect(writeJson(readJson(`[${json},${large},${json},-${large}]`))).toBe(`[${json},${large},${json},-${large}]`)
    })
    fc.assert(property, { seed: 1 })
  })

  it('refuses bad JSON, and an integer that no engine reads', () => {
    expect(() => readJson('{"a":1234567890123456789')).toThrow(SyntaxError)
    expect(() => readJson('9'.repeat(5000))).toThrow('more than 4300 digits')
  })

  it('writes digits though the program gave bigints a toJSON', () => {
    Object.defineProperty(BigInt.prototype, 'toJSON', { value: () => 'text', configurable: true })
    const written = writeJson({ id: 5n })
    Reflect.deleteProperty(BigInt.prototype, 'toJSON')
    expect(written).toBe('{"id":5}')
  })
})

describe('a request with large integers', () => {
  const id = 1234567890123456789n
  const properties = { a: { enum: [id] }, b: { const: id + 1n }, c: { type: 'integer', maximum: id + 2n } }
  const tools = [tool('f', properties, ['a', 'b', 'c'])]
  const keepsDigits = (sent) => [id, id + 1n, id + 2n].every((each) => writeJson(sent).includes(`${each}`))

  it.each(formats)('keeps them in the tag of $id', (format) => {
    const { request, tag, codes } = adjust({ tools, seed: 2n ** 63n - 1n }, { format })
    expect([keepsDigits(tag), codes.includes('schema-relaxed')]).toEqual([true, false])
    expect(writeJson(request)).toContain('"seed":9223372036854775807')
  })

  it('keeps them in JSON grammars, also where those come as text', () => {
    const schema = tools[0].function.parameters
    const sent = (fields, engine) => adjust(fields, { engine }).request.response_format
    expect(keepsDigits(sent({ tools, tool_choice: 'required' }, 'dynamo'))).toBe(true)
    expect(keepsDigits(sent({ response_format: { type: 'json_schema', json_schema: { name: 'x', schema } } }))).toBe(
      true,
    )
    expect(keepsDigits(sent({ guided_json: writeJson(schema) }, 'sglang'))).toBe(true)
    const format = { type: 'json_schema', json_schema: schema }
    expect(keepsDigits(sent({ structural_tag: writeJson({ type: 'structural_tag', format }) }))).toBe(true)
  })

  it('keeps them in the history and in the prompt', () => {
    const called = { role: 'assistant', tool_calls: [{ id: 'a', function: { name: 'f', arguments: { id } } }] }
    const { request } = adjust({ tools, messages: [...messages, called] })
    expect(request.messages[1].tool_calls[0].function.arguments).toBe(`{"id":${id}}`)
    const { renderPrompt } = createRenderer(
      '{{ messages[1].tool_calls[0].function.arguments.values() | list }} {{ tools | tojson }}',
    )
    const prompt = renderPrompt(request)
    expect([prompt.startsWith(`[${id}]`), keepsDigits(prompt)]).toEqual([true, true])
  })
})
