import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { defineFormat, wrapStream } from '../../src/index.ts'
import { createFakeEngine, createRecorder, engineFrames, readCases } from '../../src/replay/index.ts'
import { host } from '../server/helpers.ts'
import { lines, saved, scratch, start, unbraid } from './run.ts'

const EXAMPLE = 'examples/own-format.json'
const source = readFileSync(EXAMPLE, 'utf8')
const acme = JSON.parse(source)
const text = '<muse>Hm.</muse>Six.\n<use tool="f"><arg name="port">Brest</arg></use>'
const message = { reasoning: 'Hm.', content: 'Six.', toolCalls: [{ name: 'f', arguments: '{"port":"Brest"}' }] }
const parsed = (format, output = text) => JSON.parse(unbraid(['parse', '--json', '-f', format], output).stdout)
const urlOf = async (child) => /http:\S+/.exec((await once(child.stdout, 'data'))[0])[0]
const post = (url, body) =>
  fetch(`${url}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }], ...body }),
  }).then((response) => response.json())

async function recorded(format) {
  const folder = scratch()
  const record = createRecorder(folder)
  await new Response(wrapStream(new Response(engineFrames({ text }).join('')).body, { format, record })).text()
  await record.flush()
  return join(folder, readdirSync(folder)[0])
}

describe('a format in a JSON file', () => {
  test('the example is the same format as the module beside it', async () => {
    const { stdout } = unbraid(['formats', './examples/own-format.mjs', '--declaration'])
    expect(defineFormat(JSON.parse(stdout))).toEqual(defineFormat(acme))
  })

  test.each([
    ['acme.json', source],
    ['ACME.JSONC', `\uFEFF// Ours\n${source.replace(/\n}/, ',\n}')}`.replaceAll('\n', '\r\n')],
  ])('%s is read by parse', (name, content) => {
    expect(parsed(saved(name, content))).toMatchObject(message)
  })

  test.each([
    [['parse', '--sse'], engineFrames({ text }).join(''), '── call f'],
    [['inspect'], text, '── call f'],
    [['replay'], lines({ text, expect: message }, { format: 'acme', text, expect: message }), '2 passed'],
    [['bench', '-', '--rounds', '1'], lines({ text, expect: message }), 'acme'],
  ])('is read by %j', (args, input, shown) => {
    expect(unbraid([...args, '-f', EXAMPLE], input)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(shown),
    })
  })

  test("is found from a config file's folder", async () => {
    const engine = await host(createFakeEngine({ turns: [{ text: '<muse>Hm.</muse>Six.' }] }).fetch)
    const config = JSON.stringify({ upstream: engine.url, port: 0, models: { m: { format: 'formats/acme.json' } } })
    const folder = scratch({ 'config.json': config, 'formats/acme.json': source })
    const { choices } = await post(`${await urlOf(start(['serve', '-c', join(folder, 'config.json')]))}/v1`)
    expect(choices[0].message).toMatchObject({ reasoning_content: 'Hm.', content: 'Six.' })
  })

  test.each([
    [source.replace('"separator"', '"seperator"'), /acme\.json: .*seperator.*separator/],
    [source.replace('"tagged"', '"xml"'), /acme\.json: .*call\.body/],
    [source.replace('"turn"', '"id"'), /acme\.json:3: the key "id" is given twice/],
    [source.slice(0, -3), /acme\.json:\d+: not valid JSON/],
    ['null', /acme\.json: .*"id"/],
    ['[]', /acme\.json: .*object/],
  ])('a mistake names the file and the place: %#', (content, reason) => {
    const { status, stderr } = unbraid(['parse', '-f', saved('acme.json', content)])
    expect([status, stderr]).toEqual([2, expect.stringMatching(reason)])
  })
})

describe('formats --declaration', () => {
  const declared = (...args) => unbraid(['formats', ...args, '--declaration'])

  test.each([
    ['qwen3', '<think>Hm.</think>Six.'],
    ['GPT_OSS', '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Six.'],
    ['Qwen/Qwen3.5-27B', 'Hm.</think>Six.'],
  ])('of %s can be passed back', (name, output) => {
    const { stdout, stderr } = declared(name)
    expect(stderr).toBe('')
    expect(parsed(saved('own.json', stdout), output)).toMatchObject({ reasoning: 'Hm.', content: 'Six.' })
  })

  test('starts where the model does', () => {
    expect(JSON.parse(declared('Qwen/Qwen3.5-27B').stdout)).toMatchObject({ id: 'qwen3-coder', startsIn: 'reasoning' })
  })

  test('names a function that it leaves out', () => {
    const module = `export default { ...${source}, markers: [], request: { hook: (request) => request } }`
    const { stdout, stderr } = declared(saved('own.mjs', module))
    expect([JSON.parse(stdout).id, stderr]).toEqual(['acme', expect.stringContaining('"hook"')])
  })

  test.each([[['qwen9']], [[]]])('prints nothing for %j', (args) => {
    expect(declared(...args)).toMatchObject({ status: 2, stdout: '' })
  })
})

describe("a recording in a user's format", () => {
  test('replays, inspects and serves with no flag', async () => {
    const path = await recorded(defineFormat(acme))
    expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({ version: 1, format: acme, expect: message })
    expect(unbraid(['replay', path]).stdout).toMatch(/acme +1 +0/)
    expect(unbraid(['inspect', path]).stdout).toContain('── call f')
    const { choices } = await post(await urlOf(start(['replay', '--serve', '--port', '0', path])))
    expect(choices[0].message.content).toBe(text)
  })

  test('names a format that holds a function by its id', async () => {
    const path = await recorded(defineFormat({ ...acme, callId: ({ index }) => `own_${index}` }))
    expect(JSON.parse(readFileSync(path, 'utf8')).format).toBe('acme')
    expect([unbraid(['replay', path]).status, unbraid(['replay', path, '-f', EXAMPLE]).status]).toEqual([2, 0])
  })

  test('is not mistaken for the built-in format whose id it has', async () => {
    const path = await recorded({ ...acme, id: 'qwen3' })
    expect(unbraid(['replay', path, '-f', 'qwen3']).stdout).toContain('1 passed')
  })

  test('gives way to an edited format, which --update stores', () => {
    const wrong = { ...acme, reasoning: { open: '<think>', close: '</think>' } }
    const path = saved('turns.jsonl', lines({ format: wrong, text, expect: message }, { format: wrong, text }))
    expect(unbraid(['replay', path]).status).toBe(1)
    expect(unbraid(['replay', path, '-f', EXAMPLE]).status).toBe(0)
    expect(unbraid(['replay', path, '-f', EXAMPLE, '--update']).stdout).toContain('wrote 2')
    expect(unbraid(['replay', path]).stdout).toContain('2 passed')
    expect(unbraid(['replay', path, '-f', EXAMPLE, '--update']).stdout).not.toContain('wrote')
  })

  test('is what --update makes of a capture', () => {
    const path = saved('turn.sse', engineFrames({ text }).join(''))
    unbraid(['replay', '--update', path, '-f', EXAMPLE])
    expect(JSON.parse(readFileSync(`${path}.jsonl`, 'utf8'))).toMatchObject({ format: acme, expect: message })
  })

  test('gives a --command parser the id and the declaration', () => {
    const script = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { format, declaration } = JSON.parse(line)
      console.log(JSON.stringify({ content: format + declaration.reasoning.open }))
    })`
    const command = `"${process.execPath}" "${saved('adapter.cjs', script)}"`
    const turn = { format: acme, text: 'x', expect: { content: 'acme<muse>' } }
    expect(unbraid(['replay', '--command', command], lines(turn)).stdout).toContain('1 passed')
  })

  test('compiles its format once', async () => {
    const turn = { format: acme, text }
    const seen = new Set()
    for await (const { options } of readCases(saved('a.jsonl', lines(turn, turn)))) seen.add(options.format)
    expect(seen.size).toBe(1)
  })

  const slow = { ...acme, call: { ...acme.call, bent: { open: [`<use ${'{any}a'.repeat(12)}:{name}>`] } } }

  test.each([
    ['is a path', { format: './examples/own-format.mjs', text }, /Unknown format/],
    ['has text for a function', { format: { ...acme, request: { hook: 'process.exit(9)' } }, text }, /request\.hook/],
    ['stalls', { format: slow, text: `<use ${'a'.repeat(12)}:f${'a'.repeat(200)}></use>` }, /takes too long/],
  ])('is refused alone if its format %s', (_, turn, reason) => {
    const { status, stdout, stderr } = unbraid(['replay'], lines(turn, { format: acme, text, expect: message }))
    expect([status, stdout, stderr]).toEqual([2, expect.stringContaining('1 passed'), expect.stringMatching(reason)])
  })
})
