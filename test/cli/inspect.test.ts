import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { jsonCall, recordings, slips, tools, xmlCall } from '../../checks/inspect/samples.mjs'
import { wrapStream } from '../../src/index.ts'
import { createRecorder, engineFrames } from '../../src/replay/index.ts'
import { rowsOf } from '../docs/pages.ts'
import { lines, scratch, unbraid } from './run.ts'

const inspect = (cases: object[], ...args: string[]) => unbraid(['inspect', ...args], lines(...cases))
/** The marked title of each turn that is shown in full. */
const titlesIn = (stdout: string) => [...stdout.matchAll(/^([✓✗] \S+) \(/gm)].map(([, title]) => title)
const BAD = ['✗ turn-7', '✗ turn-18', '✗ turn-31', '✗ turn-44']

describe('many turns', () => {
  test('open on a summary, are each marked, and end with the bad ones', () => {
    const { status, stdout } = inspect(recordings)
    expect(status).toBe(0)
    expect(stdout).toMatch(/^50 turns, 4 bad\n\nBy diagnostic +turns\n {2}bent-markup +1 {2}Malformed/)
    expect(stdout).toMatch(/^ {2}get_wind +12 +0$.*^ {2}Qwen\/Qwen3-8B +17 +2$/ms)
    expect(titlesIn(stdout).filter((title) => title.startsWith('✗'))).toEqual(BAD)
    expect(titlesIn(stdout)).toHaveLength(50)
    expect(stdout).toMatch(/✗ turn-44 {2}replay-failed\n50 turns, 4 bad.*\n$/)
  })

  test.each([
    [['bad'], BAD],
    [['cut-call'], ['✗ turn-31']],
    [['get_tides'], ['✗ turn-18']],
    [
      ['bad', 'model:Qwen/Qwen3-8B'],
      ['✗ turn-18', '✗ turn-44'],
    ],
  ])('are filtered by --only %j', (filters, titles) => {
    expect(titlesIn(inspect(recordings, ...filters.flatMap((filter) => ['--only', filter])).stdout)).toEqual(titles)
  })

  test('a filter that picks nothing is a slip, unless it asks for the bad ones', () => {
    const good = recordings.slice(0, 3)
    expect(inspect(good, '--only', 'bad')).toMatchObject({ status: 0, stdout: '3 turns, none bad\n' })
    expect(inspect(good, '--only', 'cut-cal')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--only cut-cal'),
    })
  })

  test('the limit keeps a turn of each code before more of one, and says what it left out', () => {
    const { stdout, stderr } = inspect([...Array(5).fill(recordings[17]), ...recordings], '--limit', '4')
    expect(titlesIn(stdout).sort()).toEqual(BAD.toSorted())
    expect(stdout).toContain('55 turns, 9 bad')
    expect(stderr).toContain('leaves out 51 turns, 5 of them bad')
  })

  test('a broken line is named and counted, and the rest is shown', () => {
    const folder = scratch({ 'a.jsonl': `${lines(recordings[0])}{"torn\n`, 'b.jsonl': lines(recordings[6]) })
    const { status, stdout, stderr } = unbraid(['inspect', folder, '--summary'])
    expect([status, stderr]).toEqual([2, expect.stringContaining('a.jsonl:2')])
    expect(stdout).toContain('2 turns, 1 bad, and 1 line that could not be read')
    expect(titlesIn(stdout)).toEqual([])
  })

  test('recordings are grouped by the name that the engine gave its model', async () => {
    const folder = join(scratch(), 'turns')
    const record = createRecorder(folder)
    for (const model of ['support-bot', 'support-bot', 'triage']) {
      const engine = new Response(engineFrames({ text: 'Hi.' }, { model }).join(''))
      await new Response(wrapStream(engine.body, { format: 'qwen3', record })).text()
    }
    await record.flush()
    expect(unbraid(['inspect', folder, '--summary']).stdout).toMatch(/support-bot +2 +0\n {2}triage +1 +0/)
  })
})

describe('one turn', () => {
  test('what checkCalls found in a recording is marked', async () => {
    const folder = join(scratch(), 'turns')
    const record = createRecorder(folder)
    const engine = new Response(engineFrames({ text: xmlCall('get_wind', { port: '港', unit: 'mph' }) }).join(''))
    await new Response(wrapStream(engine.body, { format: 'qwen3-coder', tools, checkCalls: true, record })).text()
    await record.flush()
    const { stdout } = unbraid(['inspect', folder])
    expect(stdout).toMatch(
      /^✗.*\nmph‹schema-violation›\n.*── schema-violation {2}call 1 \(get_wind\) · argument unit/ms,
    )
  })

  test('a diagnostic comes with its remedy, and the tools with the nearest name first', () => {
    const { stdout } = inspect([{ format: 'qwen3', tools, text: jsonCall('get_winds', {}) }])
    expect(stdout).toContain('What to do: Do not run it. Tell the model which tools exist.')
    expect(stdout).toContain('── declared tools\n   get_wind(port: string, unit?: "knots" | "m/s")\n   get_tide(')
  })

  test.each(slips)('carets stand under the cause of $turn.id', ({ turn, subject, before, marked }) => {
    const shown = inspect([turn]).stdout.split('\n')
    const [, , excerpt, carets] = shown.slice(shown.findIndex((line) => line.includes(`  ${subject} · line`)))
    const at = carets.indexOf('^')
    expect(excerpt.slice(0, at).endsWith(before.replace('\n', '↵')), excerpt).toBe(true)
    expect(carets.slice(at)).toBe('^'.repeat(marked.length) || '^ here')
  })

  test('carets allow for characters that are two columns wide', () => {
    const { stdout } = inspect([
      { format: 'qwen3', tools, text: `港🧵<tool_call>{"name":"潮","arguments":{}}</tool_call>` },
    ])
    expect(stdout).toContain(`\n   ${' '.repeat(4 + '<tool_call>{"name":"'.length)}^^\n`)
  })

  test('a failed expectation shows its diff', () => {
    const { stdout } = inspect([{ format: 'qwen3', text: 'Seven.', expect: { content: 'Six.' } }])
    expect(stdout).toMatch(/content\n +- "Six\."\n +\+ "Seven\."/)
  })

  test('a turn that the token limit ended in its reasoning is bad', () => {
    const { stdout } = inspect([{ format: 'qwen3', text: '<think>Hm', finishReason: 'length' }])
    expect(stdout).toMatch(/^✗.*── cut-off.*max_tokens/ms)
  })

  test('a draft under a wrong guess is dropped, with one finish reason', () => {
    const { stdout } = unbraid(['inspect', '-f', 'qwen3'], `Maybe ${jsonCall('f', {})} No.</think>Six.`)
    expect(stdout.match(/^── \S+/gm)).toEqual([
      '── reasoning',
      '── content',
      '── finish',
      '── call-in-reasoning',
      '── dropped-call',
      '── declared',
    ])
    expect(stdout).toContain('── finish  stop')
  })

  test('--step shows what was held, and what the client had', () => {
    const chunks = xmlCall('get_tide', { days: 14 }).split(/(14)/)
    const { stdout } = inspect([{ format: 'qwen3-coder', tools, chunks }], '--step', '2')
    expect(stdout).toContain('Delta 2 of 3 · 2 characters held')
    expect(stdout).toContain('<parameter=days>\n⟦14⟧\n\n── call get_tide  open\n{"days":\n')
  })
})

test('no name or text can act on the terminal, or forge a line of the summary', () => {
  const name = 'x\u001b[2J\n✓ forged\u202e'
  const tool = { type: 'function', function: { name, parameters: { properties: { [name]: { type: name } } } } }
  const turn = {
    id: name,
    servedModel: name,
    format: 'qwen3',
    tools: [tool],
    text: jsonCall('y\\u001b\\n✓ forged', {}),
    finishReason: name,
  }
  const { stdout } = inspect([turn, turn])
  expect(stdout).toContain('undeclared-tool')
  for (const active of ['\u001b', '\u202e', '\n✓ forged']) expect(stdout).not.toContain(active)
})

test("the inspector has the manual's advice for every code that it can show", () => {
  const advice = JSON.parse(readFileSync('dist/src/inspect/advice.json', 'utf8'))
  const unions = ['src/common/events.ts', 'src/inspect/summary.ts'].map(
    (path) => /type \w+Code =(\s*\|? '[\w-]+')+/.exec(readFileSync(path, 'utf8'))[0],
  )
  const rows = rowsOf('docs/diagnostics.md')
  for (const [, code] of unions.join().matchAll(/'([\w-]+)'/g)) {
    const [, meaning, remedy] = rows
      .find(([codes]) => codes.includes(`\`${code}\``))
      .map((cell) => cell.replace(/\[|\]\(.*?\)/g, ''))
    expect(advice[code], code).toEqual({ meaning, remedy })
  }
})
