import { expect, test } from 'vitest'
import { createRenderer } from '../../src/tokens/index.ts'

const render = (template, messages = [{ role: 'user', content: 'Hi' }]) =>
  createRenderer(template).renderPrompt({ messages })
const doubling = (first, next, use = '') =>
  `{% set ns = namespace(x=${first}) %}{% for i in range(60) %}{% set ns.x = ${next} %}{% endfor %}${use}`
const [STEPS, LENGTH] = [/more than \d+ steps/, /more than \d+ characters/]

test.each([
  ['{% for i in range(100000000) %}x{% endfor %}', /range may have 100000 items/],
  ['{{ range(0, 1, 0) }}', /step of a range/],
  ['{% for i in range(99999) %}{% for j in range(99999) %}{% endfor %}{% endfor %}', STEPS],
  ['{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}', /call stack/],
  ['{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}', STEPS],
  [doubling("'x'", 'ns.x + ns.x'), LENGTH],
  [doubling("'x'", 'ns.x ~ ns.x'), LENGTH],
  [doubling("'x'", "ns.x.replace('x', 'x' * 1000)"), LENGTH],
  [doubling("'x'", '[ns.x, ns.x] | join'), LENGTH],
  [doubling("'\"'", 'ns.x | tojson'), LENGTH],
  [doubling('[1]', 'ns.x + ns.x'), STEPS],
  [doubling('[1]', '[ns.x, ns.x]', '{{ ns.x }}'), /more than/],
  [doubling('[1]', '[ns.x, ns.x]', '{{ ns.x | tojson }}'), /more than/],
  [doubling('[1]', '[ns.x, ns.x]', '{{ ns.x == ns.x }}'), STEPS],
  [doubling('[1]', '[ns.x, ns.x]', '{{ raise_exception(ns.x) }}'), /more than/],
  ["{{ 'x' * 10**9 }}", LENGTH],
  ['{{ [1] * 10**9 }}', STEPS],
  ["{{ 'x'.center(10**9) }}", LENGTH],
  ["{{ '%999999999s' % 1 }}", LENGTH],
  ["{{ ('{0}' * 10**5).format('x' * 10**5) }}", /more than/],
  ['{{ [1] | batch(10**9, 0) | list }}', STEPS],
  ['{{ [1] | slice(10**9) | list }}', STEPS],
  ['{{ 9 ** (9 ** 9) }}', /bits at most/],
  [doubling('3', 'ns.x * ns.x'), /bits at most/],
  ['{% set l = [1] %}{% for n in l %}{% do l.append(n) %}{% endfor %}', STEPS],
  ["{{ 'a\\nb' | indent(10**9) }}", LENGTH],
  ["{{ ('a\\n' * 1000) | indent(10**6) }}", LENGTH],
  ['{% filter indent(10**9) %}a\nb{% endfilter %}', LENGTH],
  ['{{ range(1000) | tojson(indent=10**6) }}', LENGTH],
  ["{% set x = 'x' * 10**6 %}{% for i in range(99999) %}{{ x }}{% endfor %}", LENGTH],
  ["{% set x = 'x' * 10**6 %}{% for i in range(99999) %}{% if 'y' in x %}{% endif %}{% endfor %}", STEPS],
  [
    "{% set x = 'x' * 1000 %}{% for a in x %}{% for b in x %}{% for c in x %}{% endfor %}{% endfor %}{% endfor %}",
    STEPS,
  ],
])(
  '%s is a PromptError',
  (template, message) => {
    expect(() => render(template)).toThrow(
      expect.objectContaining({ name: 'PromptError', message: expect.stringMatching(message) }),
    )
  },
  60_000,
)

test('a rendering that was stopped leaves the next its whole budget', () => {
  const { renderPrompt } = createRenderer("{{ 'x' * (messages[0].content | int) }}")
  const asking = (content) => () => renderPrompt({ messages: [{ role: 'user', content }] })
  expect(asking('1000000000')).toThrow(LENGTH)
  expect(asking('3')()).toBe('xxx')
})

test('the budget grows with the conversation', () => {
  const quadratic =
    '{% for a in messages %}{% for b in messages %}{% if a.role == b.role %}.{% endif %}{% endfor %}{% endfor %}'
  expect(render(quadratic, Array(400).fill({ role: 'user', content: 'Hi' }))).toHaveLength(400 ** 2)
  const long = (length) => [{ role: 'user', content: 'x'.repeat(length) }]
  expect(render('{{ messages[0].content | trim }}', long(10_000_000))).toHaveLength(10_000_000)
  expect(render('{% for c in messages[0].content %}{{ c }}{% endfor %}', long(200_000))).toHaveLength(200_000)
}, 60_000)

test.each([
  ["{{ 'ab' * 2 }} {{ 2 * [1, 2] }} {{ 'a' * -1 }}", 'abab [1, 2, 1, 2] '],
  [
    "{{ 'a.b.c'.replace('.', '$&', 1) }} {{ 'ab' | replace('', '-') }} {{ 'ab'.replace('', '-', 2) }}",
    'a$&b.c -a-b- -a-b',
  ],
  ["{{ 'a\\n\\nb' | indent(2) }}|{{ 'a\\n\\nb' | indent('>', true, true) }}", 'a\n\n  b|>a\n>\n>b'],
])('within the limits, %s is as in Python', (template, expected) => {
  expect(render(template)).toBe(expected)
})
