/** The page of many turns: its summary, filters and links. */
import assert from 'node:assert/strict'
import { after, afterEach, test } from 'node:test'
import { browser, closeTabs, inspect, settle, textOf, visit, write } from './browser.mjs'
import { jsonCall, recordings } from './samples.mjs'

afterEach(closeTabs)
after(() => browser.close())

const url = write(recordings)
const BAD = ['turn-7', 'turn-18', 'turn-31', 'turn-44']
const listed = (page) => page.locator('#list b').allTextContents()
const follow = async (page, selector) => {
  await page.click(selector)
  await settle(page)
}
/** Where the picker, the panes and the slider say that the page is. */
const placeOf = async (page) => [
  await page.inputValue('#turn'),
  await page.title(),
  (await textOf(page, '#position')).split('\n')[0],
]

test('many turns open on a summary, with the bad ones marked and first', async () => {
  const { page, faults } = await visit(url)
  assert.equal(await textOf(page, '#score'), '50 turns, 4 bad')
  assert.deepEqual((await listed(page)).slice(0, 5), [...BAD, 'turn-1'])
  assert.deepEqual(await page.locator('#list .problem b').allTextContents(), BAD)
  assert.equal(await page.locator('#turn option', { hasText: '✗' }).count(), 4)
  assert.deepEqual(await page.locator('#by-code a > code').allTextContents(), [
    'bent-markup',
    'type-mismatch',
    'undeclared-tool',
    'cut-call',
    'replay-failed',
  ])
  assert.deepEqual(await page.locator('#by-model a').allTextContents(), [
    'Qwen/Qwen3.5-27B2 bad of 33',
    'Qwen/Qwen3-8B2 bad of 17',
  ])
  assert.deepEqual(faults, [])
})

test('filters pick turns, add up, come off again and are kept in the address', async () => {
  const { page } = await visit(url)
  await follow(page, 'text=Bad only')
  assert.deepEqual(await listed(page), BAD)
  await follow(page, '#by-model >> text=Qwen/Qwen3-8B')
  assert.deepEqual(await listed(page), ['turn-18', 'turn-44'])
  await follow(page, '#by-code >> text=undeclared-tool')
  await page.reload()
  assert.deepEqual(await listed(page), ['turn-18'])
  await follow(page, '#by-code >> text=undeclared-tool')
  assert.deepEqual(await listed(page), ['turn-18', 'turn-44'])

  await follow(page, '#list a')
  await follow(page, '#later')
  assert.equal(await page.inputValue('#turn'), 'turn-44')
  assert.equal(await page.getAttribute('#later', 'href'), null)
  await follow(page, '#up')
  await follow(page, '#filters >> text=All')
  await follow(page, '#by-tool >> text=get_wind')
  assert.equal((await listed(page)).length, 12)
})

test('an address that is shared, reloaded or gone back to shows the same turn and step', async () => {
  const { page, faults } = await visit(url)
  await page.locator('#turn').selectOption('turn-18')
  await page.locator('#step').fill('40')
  const place = await placeOf(page)
  assert.deepEqual(place, ['turn-18', 'turn-18 · unbraid inspect', `Delta 41 of ${recordings[17].chunks.length}`])
  assert.equal(new URL(page.url()).hash, '#turn=turn-18&step=41')
  assert.deepEqual(await placeOf((await visit(page.url())).page), place)
  await page.reload()
  assert.deepEqual(await placeOf(page), place)

  await page.locator('#turn').selectOption('turn-2')
  await page.goBack()
  assert.deepEqual(await placeOf(page), place)
  await page.goto('about:blank')
  await page.goBack()
  assert.deepEqual(await placeOf(page), place)
  await page.goBack()
  await page.locator('#summary').waitFor()
  assert.equal(await page.inputValue('#turn'), '')
  assert.deepEqual(faults, [])
})

test('the address keeps up with hundreds of quick steps', async () => {
  const { page } = await visit(`${url}#turn=turn-1`)
  await page.evaluate(() => {
    for (let count = 0; count < 300; count++) document.querySelector(count % 2 ? '#next' : '#first').click()
    document.querySelector('#next').click()
  })
  await page.waitForURL(/step=3$/)
})

test('an address that leads nowhere says so, and a step past the end is the end', async () => {
  const { page } = await visit(`${url}#turn=gone`)
  assert.equal(await textOf(page, '#notes'), 'This page holds no turn "gone".')
  await page.goto(`${url}#turn=turn-1&step=9999`)
  await page.getByText('End of the stream').waitFor()
})

test('turns with the same or an awkward id each have an address', async () => {
  const ids = ['a', 'a', 'pasted', '', 'x&step=1#%', '\ud83e']
  const { page } = await inspect(ids.map((id, index) => ({ id, format: 'qwen3', text: `Turn ${index}` })))
  for (const [index, href] of (
    await page.locator('#list a').evaluateAll((links) => links.map(({ href }) => href))
  ).entries()) {
    await page.goto(href)
    await settle(page)
    assert.equal(await textOf(page, '#output'), `Turn ${index}`)
  }
})

test('the limit keeps the bad turns, and what was left out or broken is told', async () => {
  const { page } = await inspect([...recordings, '{"torn'], { args: ['--limit', '5'] })
  assert.equal(await textOf(page, '#score'), '50 turns, 4 bad')
  assert.deepEqual(await listed(page), [...BAD, 'turn-1'])
  assert.match(
    await textOf(page, '#notes'),
    /leaves out 45 turns, none of them bad.*Could not read .*:51: not valid JSON/,
  )
})

test('text from models and files stays text in every view, and fits a phone', async () => {
  const text = `</script><!-- <img src="x.png"><b id="made">$& \u001b[31m${'w'.repeat(90)}`
  const tools = [
    { type: 'function', function: { name: text, parameters: { properties: { [text]: { enum: [text] } } } } },
  ]
  const hostile = {
    id: text,
    servedModel: text,
    format: 'qwen3',
    tools,
    finishReason: text,
    text: text + jsonCall('<img src=x>', {}),
    expect: { content: `<img>${text}` },
  }
  const { page, faults } = await inspect([hostile, hostile, `{"text": ${text}`], {
    viewport: { width: 360, height: 640 },
  })
  for (const next of ['#by-tool a', '#list a', '#first']) {
    await follow(page, next)
    assert.equal(await page.locator('img, #made').count(), 0)
    assert.ok(!(await page.innerText('body')).includes('\u001b'))
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), next)
  }
  await page.click('#last')
  assert.equal(await textOf(page, '#message .content pre'), text.replace('\u001b', '␛'))
  assert.deepEqual(faults, [])
})
