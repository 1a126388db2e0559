import { expect, test, vi } from 'vitest'
import { compileTemplate } from '../../src/tokens/jinja/interpreter.ts'
import { loads } from '../../src/tokens/jinja/json.ts'
import cases from './jinja-cases.json' with { type: 'json' }

vi.setSystemTime('2027-01-02T15:04:05')

// checks/tokens/jinja.mjs holds these same expectations to Python's Jinja2.
test.each(cases)('%s', (template, expected) => {
  expect(compileTemplate(template)({})).toBe(expected)
})

test('JSON keeps its floats, big integers and key order', () => {
  const data = loads('{"b": 1.0, "2": 9007199254740993, "__proto__": [1E2, -0.0, 1e-7, 1e16]}')
  expect(compileTemplate('{{ data | tojson }}')({ data })).toBe(
    '{"b": 1.0, "2": 9007199254740993, "__proto__": [100.0, -0.0, 1e-07, 1e+16]}',
  )
})

test.each(['[1.0]', '[1E2]', '[9007199254740993]', '{"b": 1, "2" : 1}', '{"b": 1, "\\u0032": 1}', '{"__proto__": 1}'])(
  '%s is read as it is beside a float',
  (json) => {
    const write = compileTemplate('{{ data[0] | tojson }}')
    expect(write({ data: loads(`[${json}]`) })).toBe(write({ data: loads(`[${json}, 0.5]`) }))
  },
)

test.each(["{{ 'a' + {} }}", "{{ 'a' in none }}", '{{ missing | tojson }}', '{{ 1 | nonsense }}'])(
  '%s is refused, not guessed at',
  (template) => expect(() => compileTemplate(template)({})).toThrow(),
)

test('a template saved with a byte-order mark and CRLF renders as a clean one', () => {
  expect(compileTemplate('\uFEFF{% if true %}\r\na\r\n{% endif %}\r\n')({})).toBe('a\n')
})

test('a list that a template appends to is its own copy', () => {
  const list = [1]
  expect(compileTemplate('{% set _ = list.append(2) %}{{ list.pop(0) }}{{ list }}')({ list })).toBe('1[2]')
  expect(list).toEqual([1])
})

test.each([
  ['a\n{% if x %}', /line 2: expected "endif", but found the end/],
  ['{{ 1 +', /line 1: a tag is never closed/],
  ["\n\n{% include 'x' %}", /line 3: .* but found "include"/],
])('%j is refused with its line', (template, message) => {
  expect(() => compileTemplate(template)).toThrow(message)
})
