import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { formats } from 'unbraid'
import { browser, inspect } from './browser.mjs'

after(() => browser.close())

const chunks = [
  '<think>Hm.</think>',
  'a<tool',
  'box',
  '<tool_call>{"name": "f", "arguments": {"n": 1',
  '2}}</tool_call>',
]
const turn = { id: 'first', format: 'qwen3', chunks }
const textOf = async (page, selector) => (await page.locator(selector).allTextContents()).join('')

test('each character is shown once, in the colour of its kind, with the delta boundaries', async () => {
  const { page, faults } = await inspect([turn])
  assert.equal(await textOf(page, '#output span'), chunks.join(''))
  assert.equal(await textOf(page, '#output .reasoning'), 'Hm.')
  assert.equal(await textOf(page, '#output .content'), 'a<toolbox')
  assert.match(await textOf(page, '#output .call'), /\{"n": 12\}/)
  assert.equal(await page.locator('#output .edge').count(), chunks.length - 1)
  assert.deepEqual(faults, [])
})

test('the slider steps through the stream, and shows what was held and for how long', async () => {
  const { page } = await inspect([turn])
  await page.locator('#step').fill('1')
  assert.equal(await textOf(page, '#output .held'), '<tool')
  assert.equal(await textOf(page, '#output .ahead'), chunks.slice(2).join(''))
  assert.equal(await textOf(page, '#message .content pre'), 'a')
  assert.match(await textOf(page, '#position'), /Delta 2 of 5\s5 characters held/)
  await page.locator('#output .held').hover()
  assert.match(await textOf(page, '#detail'), /held for 1 delta/)
  await page.locator('#step').press('ArrowRight')
  assert.equal(await textOf(page, '#message .content pre'), 'a<toolbox')
  await page.locator('#play').click()
  await page.getByText('End of the stream').waitFor()
})

test('a diagnostic stands where it arose, and the picker changes the turn', async () => {
  const text = 'Before<tool_call>{"name": "f", "arguments": {"n": oops}}</tool_call>After'
  const { page } = await inspect([turn, { id: 'second', format: 'qwen3', text }])
  assert.equal(await page.locator('#output mark').count(), 0)
  await page.locator('#turn').selectOption('second')
  const code = await textOf(page, '#output mark')
  assert.ok(code)
  assert.match(await textOf(page, '#output'), new RegExp(`oops.*${code}.*After`))
  assert.equal(await textOf(page, '#message .problem h3'), code)
})

test('pasted output is parsed in the page, in any format', async () => {
  const { page, faults } = await inspect([turn])
  assert.equal(await page.locator('#format option').count(), formats.length)
  await page.locator('#format').selectOption('harmony')
  await page
    .locator('#text')
    .fill('<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>408')
  assert.equal(await textOf(page, '#message .reasoning pre'), 'Hm.')
  assert.equal(await textOf(page, '#message .content pre'), '408')
  await page.locator('#format').selectOption('kimi-k2')
  await page.locator('#text').fill('<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{}<|tool_call_end|>')
  assert.equal(await textOf(page, '#message .call'), 'call: f{}')
  await page.locator('#tools').fill('[{')
  assert.match(await textOf(page, '#error'), /^Tools: /)
  assert.deepEqual(faults, [])
})

test('model text stays text', async () => {
  const text = '</script><!-- <img src="x.png"><b id="made">$& \u001b[31m'
  const { page, faults } = await inspect([{ id: text, format: 'qwen3', text }])
  assert.equal(await textOf(page, '#message .content pre'), text.replace('\u001b', '␛'))
  assert.equal(await page.locator('img, #made').count(), 0)
  assert.deepEqual(faults, [])
})

test("a turn in the user's own format is shown too", async () => {
  const own = { text: '[[ponder]]Hm.[[/ponder]]Six.' }
  const { page, faults } = await inspect([own], { args: ['--format', './test/cli/own-format.mjs'] })
  assert.equal(await textOf(page, '#output .reasoning'), 'Hm.')
  assert.deepEqual(faults, [])
})

test('the box parses with the format that a case holds', async () => {
  const format = { id: '</script>', turn: '<|bot|>', stops: [], reasoning: { open: '<muse>', close: '</muse>' } }
  const { page, faults } = await inspect([{ format, text: '<muse>Hm.</muse>Six.' }])
  assert.equal(await page.locator('#format option:checked').textContent(), '</script> (your own)')
  await page.locator('#text').fill('<muse>Pasted.</muse>Seven.')
  assert.equal(await textOf(page, '#output .reasoning'), 'Pasted.')
  assert.deepEqual(faults, [])
})

test('it follows the colour scheme, and fits a phone', async () => {
  const brightness = async (colorScheme) => {
    const { page } = await inspect([turn], { colorScheme, viewport: { width: 380, height: 700 } })
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth))
    return Number(await page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]))
  }
  assert.ok((await brightness('light')) > 200)
  assert.ok((await brightness('dark')) < 50)
})
