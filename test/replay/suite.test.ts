import { expect, test } from 'vitest'
import { spellings } from '../../src/catalog/detect.ts'
import { nameOf } from '../../src/format/index.ts'
import { defineFormat, resolveFormat } from '../../src/index.ts'
import { checkFormat, scenarioCases } from '../../src/replay/index.ts'
// It imports the built package, so it also stands for a format that was made by another copy of unbraid.
import own from '../cli/own-format.mjs'

const chatTemplate = `
{%- for message in messages -%}
  {%- if message.role == 'user' %}[[user]]{{ message.content }}
  {%- else %}[[bot]]
    {%- if message.reasoning_content %}[[ponder]]{{ message.reasoning_content }}[[/ponder]]{% endif %}{{ message.content }}
    {%- for call in message.tool_calls or [] %}[[use {{ call.function.name }}]]{{ call.function.arguments | tojson }}[[/use]]{% endfor -%}
    [[done]]
  {%- endif -%}
{%- endfor -%}
{%- if add_generation_prompt %}[[bot]]{% endif -%}`

test.each(spellings.map(nameOf))('%s passes every scenario at every split', async (format) => {
  expect((await scenarioCases(format)).length).toBeGreaterThan(resolveFormat({ format }).call ? 33 : 14)
  await checkFormat(format)
})

test("a user's format passes, also as its template spells it", async () => {
  const [declared, both] = [await scenarioCases(own), await scenarioCases(own, { chatTemplate })]
  expect(both.length).toBeGreaterThan(declared.length * 1.9)
  await checkFormat(own, { chatTemplate })
})

test('only the template finds a declaration that differs from the model', async () => {
  const mistaken = defineFormat({ ...own, reasoning: { open: '[[think]]', close: '[[/think]]' } })
  await checkFormat(mistaken)
  await expect(checkFormat(mistaken, { chatTemplate })).rejects.toThrow('by its template: reasoning, then an answer')
})

test('a template that cannot render is an error, not an empty suite', async () => {
  await expect(checkFormat(own, { chatTemplate: '{{ raise_exception("no") }}' })).rejects.toThrow('no')
})
