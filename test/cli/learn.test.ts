import { join } from 'node:path'
import { expect, test } from 'vitest'
import { templateWith } from '../tokens/templates.ts'
import { scratch, unbraid } from './run.ts'

const text = '<mull>Hm.</mull><use>now<with>{}</use></s>'
const files = {
  'chat_template.jinja': templateWith({ stop: '{{ eos_token }}' }),
  'tokenizer_config.json': '{"eos_token": "</s>"}',
}
const message = { reasoning: 'Hm.', content: '', toolCalls: [{ name: 'now' }] }

test('formats shows what it learned from a folder, and why', () => {
  const { stdout } = unbraid(['formats', scratch(files)])
  expect(stdout).toMatch(/^learned\n/)
  expect(stdout).toContain('<mull>REASONING</mull>CONTENT<use>NAME<with>{"KEY": "VALUE"}</use>')
  expect(stdout).toMatch(/stops +<\/s>\n.*because +a learned format/s)
})

test('formats says why a template gives none', () => {
  const path = join(scratch({ 'broken.jinja': '{% if %}' }), 'broken.jinja')
  expect(unbraid(['formats', '--template', path])).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('cannot be read as Jinja'),
  })
})

test('parse reads by a folder, and by the JSON that formats writes for it', () => {
  const folder = scratch(files)
  const saved = join(scratch({ 'own.json': unbraid(['formats', folder, '--declaration']).stdout }), 'own.json')
  expect(JSON.parse(unbraid(['parse', '--json', '--model', folder], text).stdout)).toMatchObject(message)
  expect(JSON.parse(unbraid(['parse', '--json', '--format', saved], text).stdout)).toMatchObject(message)
})

test.each(['parse', 'inspect'])('%s with no format names the one that fits', (command) => {
  const fitting = unbraid([command], '<|channel|>final<|message|>Six.<|return|>')
  expect(fitting).toMatchObject({ status: 2, stderr: expect.stringContaining('the text fits --format harmony') })
  expect(unbraid([command], 'Six.').stderr).toContain('`unbraid formats` lists them')
})
