import { expect, it } from 'vitest'
import { apertus } from '../../parsers/apertus.ts'
import { collect, createParser, OptionsError, parse } from '../../src/core.ts'

const text = '<|inner_prefix|>Hm.<|inner_suffix|>Yes.'

it('the core reads a format that it is given, or its JSON', () => {
  for (const format of [apertus, JSON.parse(JSON.stringify(apertus))]) {
    const parser = createParser({ format })
    expect(collect([...parser.push(text), ...parser.end()])).toMatchObject({ reasoning: 'Hm.', content: 'Yes.' })
    expect(parse(text, { format, finishReason: 'length' })).toMatchObject({ content: 'Yes.', finishReason: 'length' })
  }
})

it.each([{}, { format: 'qwen3' }, { format: apertus, model: 'Qwen/Qwen3-8B' }])(
  'and refuses a name (%#)',
  (options) => {
    expect(() => createParser(options)).toThrow(OptionsError)
    expect(() => parse(text, options)).toThrow('unbraid/formats/NAME')
  },
)
