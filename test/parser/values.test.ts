import { describe, expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import {
  cases,
  check,
  compact,
  dsml,
  except,
  inEach,
  jsonBodied,
  named,
  ping,
  rawValued,
  read,
  run,
  schemaTyped,
  spell,
  swap,
  tool,
} from './support.ts'

const [string, integer, number, boolean, nothing, array, object] = 'string integer number boolean null array object'
  .split(' ')
  .map((type) => ({ type }))
const $defs = { count: { $ref: '#/$defs/whole' }, whole: integer, word: string, 'a/b': string }

/** The schema of a key, the text that the model writes for it, and the JSON that this means. */
const typings = [
  [string, '2.10', '"2.10"'],
  [string, 'null', '"null"'],
  [string, '"a"', '"\\"a\\""'],
  [string, '[1]', '"[1]"'],
  [integer, '25', '25'],
  [integer, ' 25 ', '25'],
  [integer, '1234567890123456789', '1234567890123456789'],
  [number, '1.0', '1.0'],
  [number, '-1E+400', '-1E+400'],
  [number, '-0', '-0'],
  [boolean, 'True', 'true'],
  [boolean, 'False', 'false'],
  [nothing, 'None', 'null'],
  [{ enum: ['none', '1'] }, 'none', '"none"'],
  [{ enum: ['none', '1'] }, '1', '"1"'],
  [{ enum: [1, 2] }, '1', '1'],
  [{ const: '7' }, '7', '"7"'],
  [{ type: 'string', enum: ['true', 'None'] }, 'None', '"None"'],
  [{ type: ['integer', 'null'] }, '25', '25'],
  [{ type: ['integer', 'null'] }, 'null', 'null'],
  [{ type: ['string'] }, '25', '"25"'],
  [{ type: ['string', 'null'] }, 'null', 'null'],
  [{ type: ['string', 'null'] }, '25', '"25"'],
  [{ type: ['string', 'null'] }, 'nullable', '"nullable"'],
  [{ type: ['string', 'null'] }, '', '""'],
  [{ type: ['string', 'null'] }, ' a ', '" a "'],
  [{ type: ['string', 'null'] }, '"a"', '"\\"a\\""'],
  [{ type: ['string', 'null'] }, '{"a": 1}', '"{\\"a\\": 1}"'],
  [{ type: ['string', 'integer'] }, '25', '25'],
  [{ type: ['string', 'integer'] }, '2.5', '"2.5"'],
  [{ type: ['string', 'integer'] }, '007', '"007"'],
  [{ type: ['string', 'integer'] }, 'true', '"true"'],
  [{ type: ['string', 'number'] }, '2.10', '2.10'],
  [{ type: ['string', 'number'] }, '1.2.3', '"1.2.3"'],
  [{ type: ['string', 'number'] }, 'NaN', '"NaN"'],
  [{ type: ['string', 'boolean'] }, 'True', 'true'],
  [{ anyOf: [integer, nothing] }, '25', '25'],
  [{ oneOf: [string, boolean] }, 'false', 'false'],
  [{ allOf: [{ $ref: '#/$defs/word' }] }, '25', '"25"'],
  [{ allOf: [{ type: ['string', 'integer'] }, string] }, '25', '"25"'],
  [{ anyOf: [{ anyOf: [{ $ref: '#/$defs/word' }] }, nothing] }, '25', '"25"'],
  [{ $ref: '#/$defs/count' }, '25', '25'],
  [{ $ref: '#/$defs/a~1b' }, '25', '"25"'],
  [{ $ref: '#/$defs/missing' }, '25', '25'],
  [{ type: 'integer', nullable: true }, 'null', 'null'],
]

const containers = [
  [array, '[1, "a", 1.50]', '[1,"a",1.50]'],
  [object, '{"id": 1234567890123456789}', '{"id":1234567890123456789}'],
  [object, '\n{\n  "a": null\n}\n', '{"a":null}'],
  [{ anyOf: [array, nothing] }, 'null', 'null'],
  [{ anyOf: [string, array] }, '[1]', '[1]'],
  [{ anyOf: [string, array] }, '[a link](x)', '"[a link](x)"'],
  [{ anyOf: [string, array] }, '[1] and more', '"[1] and more"'],
  [{ anyOf: [string, array] }, '{"a": 1}', '"{\\"a\\": 1}"'],
  [{ anyOf: [string, object] }, '{"a": 1', '"{\\"a\\": 1"'],
  ...[undefined, {}, true, { description: 'Anything' }].flatMap((schema) => [
    [schema, '25', '25'],
    [schema, 'true', 'true'],
    [schema, 'null', 'null'],
    [schema, '"a"', '"a"'],
    [schema, '{"a": [1]}', '{"a":[1]}'],
    [schema, '{a}', '"{a}"'],
    [schema, '25 cats', '"25 cats"'],
    [schema, '01', '"01"'],
    [schema, ' a ', '" a "'],
    [schema, '', '""'],
  ]),
]

function checkValue(format, tools, text, json, flagged = false) {
  const call = (values) => ({ name: 'set', arguments: values })
  const output = spell(format, { toolCalls: [call({ v: text })] })
  check(format, output, { toolCalls: [call(`{"v":${json}}`)], flagged }, { tools })
}

describe('the schema', () => {
  inEach([...schemaTyped, ...named('minimax-m3')], 'types scalars', (format) => {
    for (const [v, text, json] of typings) checkValue(format, [tool('set', { v }, { $defs })], text, json)
  })

  inEach(schemaTyped, 'types containers, and JSON decides where it is silent', (format) => {
    for (const [v, text, json] of containers)
      checkValue(format, [tool('set', v === undefined ? {} : { v })], text, json)
  })

  inEach([...schemaTyped, ...named('minimax-m3')], 'is followed from its root', (format) => {
    const shape = { type: 'object', properties: { v: string } }
    const roots = [
      { $ref: '#/definitions/shape', definitions: { shape } },
      { allOf: [{ properties: { w: integer } }, shape] },
      { anyOf: [{ properties: { w: integer } }, shape] },
      { oneOf: [{ $ref: '#/$defs/shape' }], $defs: { shape } },
      { properties: { w: string, v: { $ref: '#/properties/w' } } },
      { type: 'object', additionalProperties: string },
      { type: 'object', patternProperties: { '^[a-z]$': string }, additionalProperties: false },
      { type: 'object', patternProperties: { '^n_': integer }, additionalProperties: string },
    ]
    for (const parameters of roots)
      checkValue(format, [{ type: 'function', function: { name: 'set', parameters } }], '25', '"25"')
  })

  inEach(schemaTyped, 'may be absent or nonsense', (format) => {
    checkValue(format, undefined, '25', '25')
    for (const parameters of [
      undefined,
      null,
      {},
      { properties: null },
      { properties: { v: null } },
      { properties: { v: { type: 7, anyOf: 1, $ref: 2, enum: 3 } } },
      { properties: { v: { $ref: '#/%' } } },
    ])
      checkValue(format, [{ type: 'function', function: { name: 'set', parameters } }], '25', '25')
  })

  inEach(schemaTyped, 'never makes a value up', (format) => {
    for (const [v, text] of [
      [integer, 'many'],
      [boolean, 'yes'],
      [number, '1,5'],
      [integer, '0x1F'],
      [number, 'Infinity'],
    ])
      checkValue(format, [tool('set', { v })], text, JSON.stringify(text), true)
  })

  inEach([...dsml, ...named('kimi-k3', 'gemma-4', 'pythonic'), ...jsonBodied], 'yields to a stated type', (format) => {
    const turn = { toolCalls: [run({ text: 3, count: '3' })] }
    check(format, spell(format, turn), { ...turn, flagged: 'maybe' })
  })
})

describe('arguments', () => {
  inEach(mainFormats, 'keep the text of their numbers', (format) => {
    const tools = [tool('run', { n: number, list: { type: 'array', items: number } })]
    const text = spell(format, { toolCalls: [run({ n: 111, list: [222] })] })
    for (const digits of ['9007199254740993123', '1.0', '1e-05', '1e+21', '-0.10']) {
      const call = run(`{"n":${digits},"list":[${digits}]}`)
      check(format, swap(swap(text, '111', digits), '222', digits), { toolCalls: [call] }, { tools })
    }
  })

  inEach(mainFormats, 'come in any order, under any declared name', (format) => {
    for (const name of [
      'get-page',
      'a.b.c',
      '_x',
      'mcp__git__log',
      'x',
      'functions',
      '9lives',
      'ns:tool',
      'ns/tool',
      'final',
      'analysis_tool',
      'assistant_help',
    ]) {
      const turn = { toolCalls: [{ name, arguments: { name: 'a', arguments: 'b' } }] }
      check(format, spell(format, turn), turn, { tools: [tool(name, { arguments: string, name: string })] })
    }
  })

  inEach(except(mainFormats, 'pythonic'), 'may have odd keys', (format) => {
    for (const key of ['-A', 'a b', 'a.b', '$top', '城市', 'a[0]', '@id', 'a/b']) {
      const turn = { toolCalls: [run({ [key]: 'x' })] }
      check(format, spell(format, turn), turn, { tools: [tool('run', { [key]: string })] })
    }
  })

  inEach(mainFormats, 'keep a declared key named "arguments" or "input"', (format) => {
    for (const key of ['arguments', 'input']) {
      const turn = { toolCalls: [run({ [key]: { text: 'a' } })] }
      check(format, spell(format, turn), turn, { tools: [tool('run', { [key]: object, text: string })] })
    }
  })

  inEach(mainFormats, 'are exactly {} when there are none', (format) => {
    expect(read(format, spell(format, { toolCalls: [ping] })).toolCalls[0].arguments).toBe('{}')
  })

  inEach(except(rawValued, 'seed-oss'), 'that are malformed are passed on, and spare the next call', (format) => {
    const text = spell(format, { toolCalls: [run({ tags: ['x'] }), ping] })
    for (const broken of ['["x" "y"]', '["x"', '["x"]]', '["x]']) {
      const { toolCalls, diagnostics } = read(format, swap(text, /\[['"]x['"]\]/.exec(text)[0], broken))
      expect(
        toolCalls.map(({ name }) => name),
        broken,
      ).toEqual(['run', 'ping'])
      expect(toolCalls[0].arguments, broken).toContain('x')
      expect(diagnostics, broken).not.toEqual([])
    }
  })

  inEach(jsonBodied, 'in JSON are passed on byte for byte', (format) => {
    const json = '{ "text" : "\\u00e9 é \\/ \\ud83e\\udd8a",\n"count":1.0 }'
    const text = spell(format, { toolCalls: [run({ k: 1 })] }).replace(/\{"k": ?1\}/, json)
    expect(check(format, text, { toolCalls: [run(json)] }).toolCalls[0].arguments).toBe(json)
  })

  inEach(jsonBodied, 'in JSON have raw line breaks mended', (format) => {
    const turn = { toolCalls: [run({ text: 'a\nb\tc' })] }
    check(format, swap(spell(format, turn), 'a\\nb\\tc', 'a\nb\tc'), { ...turn, flagged: true })
  })

  inEach(except(jsonBodied, 'llama-3'), 'in invalid JSON are passed on, and spare the next call', (format) => {
    const text = spell(format, { toolCalls: [run({ k: 1 }), ping] })
    for (const json of ['{"text": a}', '{"count": ,}', '{"a": 1 "b": 2}', '{"text": NaN}'])
      check(format, text.replace(/\{"k": ?1\}/, json), { toolCalls: [run(compact(json)), ping], flagged: true })
  })
})

describe('a tree of elements', () => {
  const P = ']<]minimax[>['
  const call = (inside) => `§<tool_call>\n§<invoke name="run">${inside}§</invoke>\n§</tool_call>`.replaceAll('§', P)
  const typed = (v) => ({ tools: [tool('run', { v })] })
  const gives = (v) => ({ toolCalls: [run({ v })] })
  it('a repeated key is flagged', () => {
    expect(read('minimax-m3', call('§<at>§<k>1§</k>§<k>2§</k>§</at>')).diagnostics).not.toEqual([])
  })

  cases('minimax-m3', [
    [
      'an object whose key is "item"',
      call('§<v>§<item>1§</item>§</v>'),
      gives({ item: '1' }),
      typed({ type: 'object', properties: { item: string } }),
    ],
    [
      'a null in a list',
      call('§<v>§<item>1§</item>§<item>§</item>§</v>'),
      gives([1, null]),
      typed({ type: 'array', items: { type: ['integer', 'null'] } }),
    ],
    [
      'lists in a list',
      call('§<v>§<item>§<item>1§</item>§</item>§<item>§</item>§</v>'),
      gives([['1'], []]),
      typed({ type: 'array', items: { type: 'array', items: string } }),
    ],
    [
      'a tuple',
      call('§<v>§<item>1§</item>§<item>1§</item>§</v>'),
      gives(['1', 1]),
      typed({ type: 'array', prefixItems: [string, integer] }),
    ],
    [
      'an optional list',
      call('§<v>§<item>1§</item>§</v>'),
      gives(['1']),
      typed({ anyOf: [{ type: 'array', items: string }, nothing] }),
    ],
    ['a map', call('§<v>§<a>1§</a>§</v>'), gives({ a: '1' }), typed({ type: 'object', additionalProperties: string })],
    [
      'no schema',
      call('§<v>§<a>§<item>1§</item>§<item>x§</item>§</a>§</v>'),
      gives({ a: [1, 'x'] }),
      { tools: undefined },
    ],
    ['tags without the prefix', call('§<v><v>a</v></invoke>§</v>'), gives('<v>a</v></invoke>'), typed(string)],
  ])
})
