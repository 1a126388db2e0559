/** The page of one turn: its steps, its problems and its form. summary.mjs checks that of many. */
import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, afterEach, test } from 'node:test'
import { collect, createParser, formats } from 'unbraid'
import { browser, closeTabs, folder, inspect, settle, textOf } from './browser.mjs'
import { jsonCall, longTurn, slips, tokensOf, tools, xmlCall } from './samples.mjs'

afterEach(closeTabs)
after(() => browser.close())

const chunks = [
  '<think>Hm.</think>',
  'a<tool',
  'box',
  '<tool_call>{"name": "f", "arguments": {"n": 1',
  '2}}</tool_call>',
]
const turn = { id: 'first', format: 'qwen3', chunks }
const fixture = (format, id) =>
  JSON.parse(
    readFileSync(`fixtures/${format}/turns.jsonl`, 'utf8')
      .split('\n')
      .find((line) => line.includes(`"${id}"`)),
  )

test('each character is shown once, in the colour of its kind, with the delta boundaries', async () => {
  const { page, faults } = await inspect([turn])
  assert.equal(await textOf(page, '#output span'), chunks.join(''))
  assert.equal(await textOf(page, '#output .reasoning'), 'Hm.')
  assert.equal(await textOf(page, '#output .content'), 'a<toolbox')
  assert.match(await textOf(page, '#output .call'), /\{"n": 12\}/)
  assert.equal(await page.locator('#output .edge').count(), chunks.length - 1)
  assert.ok(await page.locator('#wrong').isHidden())
  assert.deepEqual(faults, [])
})

test('the slider, the buttons and the keys step through the stream, and show what was held', async () => {
  const { page } = await inspect([turn])
  await page.locator('#step').fill('1')
  assert.equal(await textOf(page, '#output .held'), '<tool')
  assert.equal(await textOf(page, '#output .ahead'), chunks.slice(2).join(''))
  assert.equal(await textOf(page, '#message .content pre'), 'a')
  assert.match(await textOf(page, '#position'), /Delta 2 of 5\s5 characters held/)
  await page.locator('#output .held').hover()
  assert.match(await textOf(page, '#detail'), /held for 1 delta/)
  const places = []
  for (const move of ['#next', '#first', '#back', 'ArrowRight', '#last', 'ArrowLeft', '#output .reasoning']) {
    await (move.startsWith('#') ? page.click(move) : page.keyboard.press(move))
    places.push(await page.locator('#step').inputValue())
  }
  assert.deepEqual(places, ['2', '0', '0', '1', '5', '4', '0'])
  await page.click('#play')
  await page.getByText('End of the stream').waitFor()
})

test('every step shows what an untraced parser has given, and holds the rest', async () => {
  const { format, startsIn, text, ...markup } = fixture('qwen3', 'qwen3-markup-in-value')
  const coder = { format: 'qwen3-coder', startsIn: 'content', tools }
  const cases = [
    [{ format, startsIn, tools: markup.tools }, text.match(/.{1,4}/gs)],
    [coder, tokensOf(`Six.\n\n${xmlCall('get_tide', { days: 77777, port: 'Brest' })}`)],
    [{ format: 'qwen3', assume: 'content' }, tokensOf(`Maybe ${jsonCall('get_tide', { days: 7 })} No.</think>Six.`)],
    [
      { format: 'harmony', startsIn: 'content' },
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.f<|message|>{"n": 77}<|call|>'.match(
        /.{1,3}/g,
      ),
    ],
  ]
  const { page, faults } = await inspect(cases.map(([options, chunks], id) => ({ id, ...options, chunks })))
  for (const [id, [options, chunks]] of cases.entries()) {
    await page.locator('#turn').selectOption(String(id))
    const shown = await page.evaluate((steps) => {
      const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent)
      return Array.from({ length: steps }, (_, step) => {
        document.querySelector(step === 0 ? '#first' : '#next').click()
        const field = (kind) => texts(`#message article.${kind}:not([hidden]) pre`)
        const settled = texts('#output span:not(.held, .ahead)').join('')
        const prose = texts('#output :is(.reasoning, .content)').join('')
        return {
          fields: ['reasoning', 'content', 'call'].map(field),
          settled,
          prose,
          held: texts('#output .held').join(''),
        }
      })
    }, chunks.length + 1)
    const parser = createParser(options)
    const events = []
    for (const [step, { fields, settled, prose, held }] of shown.entries()) {
      events.push(...(step < chunks.length ? parser.push(chunks[step]) : parser.end('stop')))
      const { reasoning, content, toolCalls, cutCall } = collect(events)
      const calls = toolCalls.concat(cutCall ?? []).map((call) => call.arguments)
      const sent = events.map((event) => event.text ?? '').join('')
      const where = `case ${id}, step ${step}`
      assert.deepEqual(fields, [reasoning ? [reasoning] : [], content ? [content] : [], calls], where)
      assert.equal(settled + held, chunks.slice(0, step + 1).join(''), where)
      assert.equal(prose.replace(/\s/g, ''), (reasoning + content).replace(/\s/g, ''), where)
      // No markup has these letters, so what is shown as settled must have just as many as the client.
      assert.equal(settled.match(/[7EIC]/g)?.join(), sent.match(/[7EIC]/g)?.join(), where)
    }
  }
  assert.deepEqual(faults, [])
})

test('a diagnostic marks its cause, names its argument, and gives the remedy and the tools', async () => {
  const { page, faults } = await inspect(slips.map(({ turn }) => turn))
  for (const { turn, subject, before, marked } of slips) {
    await page.locator('#turn').selectOption(turn.id)
    const label = page.locator('#output mark')
    const upToLabel = await label.evaluate((node) => {
      const range = new Range()
      range.setStart(document.querySelector('#output'), 0)
      range.setEndBefore(node)
      return String(range)
    })
    assert.ok(upToLabel.endsWith(before + marked), `${turn.id}: ${upToLabel.slice(-40)}`)
    assert.equal(await textOf(page, '#output .cause'), marked)
    assert.equal(await textOf(page, '#problems :is(.cause, .missing)'), marked)
    assert.ok((await textOf(page, '#problems .subject')).startsWith(subject))
    assert.match(await textOf(page, '#problems .remedy'), /^What to do \w+/)
    assert.match(await textOf(page, '#declared'), /get_tide\(port: string, days\?: integer\)/)

    await page.click('#problems .subject')
    assert.match(await textOf(page, '#events'), new RegExp(`diagnostic "${await label.getAttribute('data-code')}"`))
    assert.match(page.url(), /step=\d+$/)
  }
  assert.deepEqual(faults, [])
})

test('a draft under a wrong guess is dropped, and there is one finish reason', async () => {
  const text = `Maybe ${jsonCall('get_tide', {})} No.</think>Six.`
  const { page } = await inspect([{ format: 'qwen3', assume: 'content', text }])
  const titles = await page.locator('#message article:not([hidden]) h3').allTextContents()
  assert.deepEqual(
    titles.filter((title) => /call /.test(title)),
    [],
  )
  assert.ok(titles.includes('dropped-call'))
  assert.equal(await textOf(page, '#message .framing pre'), 'stop')
  assert.equal(await textOf(page, '#events'), 'finish "stop"')
  assert.match(await textOf(page, '#output .cause'), /get_tide/)
})

test('a failed expectation shows its diff', async () => {
  const expect = { reasoning: 'Hm.', content: 'The tide turns at six.' }
  const { page } = await inspect([{ format: 'qwen3', text: '<think>Hm.</think>The tide turns at seven.', expect }])
  assert.deepEqual(await page.locator('.diff :is(code, del, ins)').allTextContents(), ['content', 'six', 'seven'])
})

test('both panes follow the step through a long turn', async () => {
  const long = longTurn('file', 60_000)
  const { page, faults } = await inspect([long])
  for (const share of [0.5, 0.9, 0.2]) {
    const step = Math.round(share * long.chunks.length)
    await page.locator('#step').fill(String(step))
    await settle(page)
    const isSeen = (selector, pane) =>
      page.evaluate(
        ([selector, pane]) => {
          const { bottom } = [...document.querySelectorAll(selector)].at(-1).getBoundingClientRect()
          const frame = document.querySelector(pane).getBoundingClientRect()
          return bottom > frame.top && bottom <= frame.bottom + 1
        },
        [selector, pane],
      )
    assert.ok(await isSeen('#output span:not(.ahead)', '#output'))
    assert.ok(await isSeen('#message .call .block:not([hidden])', '#message'))
    const parser = createParser({ format: long.format, tools })
    const { cutCall } = collect(long.chunks.slice(0, step + 1).flatMap((chunk) => parser.push(chunk)))
    assert.equal(await textOf(page, '#message .call pre'), cutCall.arguments)
  }
  assert.ok((await page.locator('#output span').count()) < long.chunks.length / 2)
  assert.deepEqual(faults, [])
})

test('what is selected is the output, with no sign or label, however long it is', async () => {
  const text = `<think>\n${'A long line. '.repeat(300)}\n\n${'Short.\n'.repeat(60)}</think>\n\n${jsonCall('other', {})}`
  const { page } = await inspect([{ format: 'qwen3', text, tools }])
  assert.equal(await page.locator('#output mark').count(), 1)
  await page.evaluate(() => getSelection().selectAllChildren(document.querySelector('#output')))
  await settle(page)
  assert.equal(await page.evaluate(() => String(getSelection())), text)
})

test('an emoji that is cut between deltas is shown whole', async () => {
  const { page } = await inspect([{ format: 'qwen3', chunks: ['a\ud83e', '\uddf5b'] }])
  assert.deepEqual(await page.locator('#output span').allTextContents(), ['a', '🧵', 'b'])
})

test('pasted output is parsed in the page, in any format', async () => {
  const { page, faults } = await inspect([turn])
  const offered = await page.locator('#format option').allTextContents()
  assert.deepEqual(
    offered.slice(0, -1),
    formats.map(({ id }) => id),
  )
  await page.locator('#format').selectOption('harmony')
  await page.fill('#text', '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>408')
  assert.equal(await textOf(page, '#message .reasoning pre'), 'Hm.')
  assert.equal(await textOf(page, '#message .content pre'), '408')
  await page.locator('#format').selectOption('kimi-k2')
  const call = '<|tool_call_begin|>functions.f:0<|tool_call_argument_begin|>{}<|tool_call_end|>'
  await page.fill('#text', `<|tool_calls_section_begin|>${call}<|tool_calls_section_end|>`)
  assert.equal(await textOf(page, '#message .call'), 'call f{}')
  await page.fill('#tools', JSON.stringify({ tools }))
  assert.match(await textOf(page, '#problems'), /undeclared-tool/)
  await page.goBack()
  assert.equal(await textOf(page, '#output'), chunks.join(''))
  assert.deepEqual(faults, [])
})

test("the form changes a file's turn, which stays if an entry is wrong", async () => {
  const { page, faults } = await inspect([{ ...turn, chunks: ['<think>Hm.</think>', 'Six.'] }])
  const state = async () => [
    await page.inputValue('#turn'),
    await textOf(page, '#output'),
    await textOf(page, '#message .framing pre'),
  ]
  for (const wrong of ['[{', '[{"name": "f"}]']) {
    await page.fill('#tools', wrong)
    assert.match(await textOf(page, '#error'), /^Tools: /)
    assert.deepEqual(await state(), ['first', '<think>Hm.</think>Six.', 'stop'])
  }
  await page.fill('#tools', '')
  await page.locator('#finish').selectOption('length')
  assert.deepEqual(await state(), ['first', '<think>Hm.</think>Six.', 'length'])
  assert.match(await textOf(page, '#problems'), /cut-off.*max_tokens/)
  await page.click('#reset')
  assert.deepEqual(await state(), ['first', '<think>Hm.</think>Six.', 'stop'])
  assert.equal(await textOf(page, '#error'), '')
  assert.deepEqual(faults, [])
})

test("the box parses with a user's format: from a module, from a case, learned, or typed in", async () => {
  const muse = { id: '</script>', turn: '<|bot|>', stops: [], reasoning: { open: '<muse>', close: '</muse>' } }
  writeFileSync(
    join(folder, 'chat_template.jinja'),
    `{% for m in messages %}<|{{ m.role }}|>{% if m.reasoning_content %}<mull>{{ m.reasoning_content }}</mull>{% endif %}{{ m.content }}<|over|>{% endfor %}{% if add_generation_prompt %}<|assistant|>{% endif %}`,
  )
  for (const [open, close, more, args] of [
    ['[[ponder]]', '[[/ponder]]', {}, ['--format', './test/cli/own-format.mjs']],
    ['<muse>', '</muse>', { format: muse }, []],
    ['<mull>', '</mull>', {}, ['--model', folder]],
  ]) {
    const { page, faults } = await inspect([{ ...more, text: `${open}Hm.${close}Six.` }], { args })
    assert.equal(await textOf(page, '#output .reasoning'), 'Hm.')
    assert.match(await textOf(page, '#format option:checked'), /\(your own\)$/)
    await page.fill('#text', `${open}Pasted.${close}Seven.[x]Typed.[/x]`)
    assert.equal(await textOf(page, '#output .reasoning'), 'Pasted.')
    await page.locator('#format').selectOption('declaration')
    assert.ok((await page.inputValue('#declaration')).includes(open))
    await page.fill('#declaration', '{"id": "x"}')
    assert.match(await textOf(page, '#error'), /^Declaration: /)
    await page.fill('#declaration', JSON.stringify({ ...muse, reasoning: { open: '[x]', close: '[/x]' } }))
    await page.fill('#text', '[x]Typed.[/x]')
    assert.equal(await textOf(page, '#output .reasoning'), 'Typed.')
    assert.deepEqual(faults, [])
  }
})

test("a format's function runs in the page, unless it needs more of its module", async () => {
  const withFunction = (name, identify) => {
    const path = join(folder, name)
    const source = `import { defineFormat, json } from '${import.meta.resolve('unbraid')}'
      const lower = (name) => name.toLowerCase()
      const call = { open: '[[use {name}]]', close: '[[/use]]', body: json(), ${identify} }
      export default defineFormat({ id: 'loud', turn: '[[bot]]', stops: [], call, request: { hook: () => 'a secret' } })`
    writeFileSync(path, source)
    return inspect([{ text: '[[use TIDE]]{}[[/use]]' }], { args: ['--format', path] })
  }
  const alone = await withFunction(
    'alone.mjs',
    "identify({ name }) { return { name: name.toLowerCase().replace('</script>', '') } }",
  )
  await alone.page.fill('#text', '[[use WIND]]{}[[/use]]')
  assert.equal(await textOf(alone.page, '#message .call h3'), 'call wind')
  assert.doesNotMatch(await alone.page.content(), /a secret/)

  const tied = await withFunction('tied.mjs', 'identify: ({ name }) => ({ name: lower(name) })')
  assert.equal(await textOf(tied.page, '#message .call h3'), 'call tide')
  await tied.page.fill('#text', '[[use WIND]]{}[[/use]]')
  assert.match(await textOf(tied.page, '#error'), /^Format: .*only in the command/)
  assert.deepEqual([...alone.faults, ...tied.faults], [])
})

test('it follows the colour scheme, and text that has not arrived can be read in both', async () => {
  for (const colorScheme of ['light', 'dark']) {
    const { page } = await inspect([turn], { colorScheme })
    await page.click('#first')
    const [text, paper] = await page.evaluate(() =>
      [
        getComputedStyle(document.querySelector('#output .ahead')).color,
        getComputedStyle(document.querySelector('#raw')).backgroundColor,
      ].map((colour) => {
        const [r, g, b] = colour.match(/\d+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
      }),
    )
    assert.ok((colorScheme === 'light' ? paper / text : text / paper) >= 4.5)
    assert.match(await textOf(page, '#legend'), /held.*not yet arrived/s)
  }
})

test('on a phone, the slider and both panes share the screen', async () => {
  const { page } = await inspect([longTurn('prose', 5000)], { viewport: { width: 360, height: 640 } })
  await page.locator('#parsed').evaluate((node) => node.scrollIntoView({ block: 'end' }))
  const boxes = await Promise.all(['#step', '#output', '#message'].map((id) => page.locator(id).boundingBox()))
  const edges = [0, ...boxes.flatMap(({ y, height }) => [y, y + height]), 640]
  assert.deepEqual(
    edges,
    edges.toSorted((a, b) => a - b),
  )
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth))
})
