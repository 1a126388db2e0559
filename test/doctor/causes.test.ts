import { expect, test } from 'vitest'
import { engineParsers } from '../../parsers/engine-parsers.ts'
import { spellings } from '../../src/catalog/detect.ts'
import { type DoctorOptions, examine } from '../../src/doctor/index.ts'
import { AWKWARD } from '../../src/doctor/questions.ts'
import { nameOf } from '../../src/format/index.ts'
import { call, engineWith, type Patient, promptFor } from './engine.ts'

const quiet = { onFacts() {}, onTry() {}, onRow() {} }
const defaults = { timeout: 30, repeat: 1, maxTokens: 500, settings: {}, overrides: [] }

async function examined(patient: Patient, options: Partial<DoctorOptions> = {}) {
  const report = await examine({ ...defaults, upstream: await engineWith(patient), ...options }, quiet)
  return { ...report, causes: report.findings.map(({ cause }) => cause).sort() }
}

const refusal = (message: string, status = 400) => Response.json({ error: { message } }, { status })
const generating = (path: string) => path.endsWith('completions')
/** As a parser does that takes every turn to begin in reasoning. */
const swallowsAnswers: Patient['before'] = (path, body) =>
  generating(path) && JSON.stringify(body).includes('8 times 9')
    ? Response.json({ choices: [{ message: { reasoning_content: '72' }, finish_reason: 'stop' }] })
    : undefined
const xml = '<tool_call>\n<function=get_weather>\n<parameter=city>\nOslo\n</parameter>\n</function>\n</tool_call>'
const onlyXml = { call: xml, parallel: xml, values: 'No.', forced: xml }

test('a healthy engine passes, and nothing is blamed', async () => {
  const { passed, causes, checks, facts } = await examined({})
  expect([passed, causes]).toEqual([true, []])
  expect(facts).toMatchObject({ engine: 'sglang', format: 'qwen3', start: { strand: 'content', by: 'prompt' } })
  expect(checks.filter(({ unbraid }) => unbraid.passed === 1).length).toBeGreaterThanOrEqual(12)
})

test.each<[string, Patient, string[], boolean]>([
  ['no tool parser', { toolParser: undefined }, ['no-tool-parser'], true],
  ['no tool parser on vLLM', { engine: 'vllm', toolParser: undefined }, ['no-tool-parser'], true],
  ['the wrong tool parser', { toolParser: 'kimi-k2' }, ['wrong-tool-parser'], true],
  ['no reasoning parser', { reasoningParser: undefined }, ['no-reasoning-parser'], true],
  ['the wrong reasoning parser', { before: swallowsAnswers }, ['wrong-reasoning-parser'], false],
  ['a template with no tools', { hidesTools: true }, ['template-lacks-tools'], true],
  ['no grammar', { says: { schema: 'It is Oslo.', forced: 'Hello!' } }, ['no-grammar'], false],
  ['no stop token', { says: { answer: 'Paris.<|im_end|>\n<|im_start|>user' }, alwaysSpecial: true }, ['no-stop'], true],
  [
    'a full context',
    {
      before: (path, { tools }) => (tools && generating(path) ? refusal('prompt is too long: 300 tokens') : undefined),
    },
    ['small-context'],
    true,
  ],
])('an engine with %s', async (_, patient, causes, passed) => {
  expect(await examined(patient)).toMatchObject({ causes, passed })
})

test('a server that is known only by its API is examined too', async () => {
  const plain = { engine: 'generic', toolParser: undefined, reasoningParser: undefined } as const
  const { facts, findings } = await examined(plain)
  expect(facts).toMatchObject({ engine: 'generic', format: 'qwen3' })
  expect(findings.filter(({ whose }) => whose !== 'engine')).toEqual([])
})

test('stripped tokens are found though the model has no switch that says it thinks', async () => {
  const specialTokens = ['<think>', '</think>']
  const prompt = (body: Record<string, unknown>) => promptFor({ ...body, chat_template_kwargs: undefined })
  const { findings } = await examined({ reasoningParser: undefined, specialTokens, prompt })
  const stripped = findings.find(({ cause }) => cause === 'stripped-tokens')
  expect(stripped?.fails).toMatchObject({ engine: expect.arrayContaining(['reasoning-on']), unbraid: [] })
})

test('a cure names the flag and the parser', async () => {
  const { findings } = await examined({ engine: 'vllm', toolParser: undefined })
  expect(findings[0]).toMatchObject({ whose: 'engine', fails: { unbraid: [] } })
  expect(findings[0]?.cure).toContain('--enable-auto-tool-choice --tool-call-parser hermes')
})

test.each<[string, Patient['says'], string]>([
  ['talks instead of calling', { call: 'It is sunny.' }, 'no-call'],
  ['writes bare JSON, as another family would', { call: '{"name": "get_weather", "parameters": {}}' }, 'no-call'],
  ["slips once into another family's markup", { call: '[TOOL_CALLS]get_weather[ARGS]{"city": "Oslo"}' }, 'no-call'],
  ['makes one call of two', { parallel: call('get_weather', { city: 'Oslo' }) }, 'wrong-call'],
  ['miscopies a value', { values: call('save_code', { ...AWKWARD, version: '2.1' }) }, 'wrong-call'],
  ['ignores a result', { result: 'It is mild.' }, 'wrong-answer'],
  ['writes a stray closer', { result: 'It is 23 degrees.</tool_call> </think>' }, 'bad-markup'],
  ['rambles', { call: 'Well, '.repeat(2000) }, 'no-end'],
  ['never stops thinking', { call: `<think>\n${'Hm, '.repeat(2000)}` }, 'still-thinking'],
])('only the model is blamed if it %s', async (_, says, cause) => {
  const { findings, causes } = await examined({ says })
  expect(causes).toContain(cause)
  expect(findings.filter(({ whose }) => whose !== 'model')).toEqual([])
})

test('a model that happens to fail only at the engine does not get the engine blamed', async () => {
  const atEngine = ({ messages }: Record<string, unknown>) =>
    messages ? 'Sunny.' : call('get_weather', { city: 'Oslo' })
  expect(await examined({ says: { call: atEngine } }, { settings: { mode: 'completions' } })).toMatchObject({
    causes: ['no-call'],
    passed: true,
  })
})

test('a format that the user named wrongly is ours, and the cure names the right one', async () => {
  const { findings } = await examined({ says: onlyXml, toolParser: 'qwen3-coder' }, { settings: { format: 'kimi-k2' } })
  expect(findings).toMatchObject([
    { cause: 'wrong-format', whose: 'unbraid', cure: 'Give unbraid --format qwen3-coder.' },
  ])
})

test('a setting that makes unbraid do worse is named', async () => {
  const options = { settings: { startsIn: 'reasoning', mode: 'completions' }, overrides: ['--starts-in'] } as const
  const { findings } = await examined({}, options)
  expect(findings.find(({ cause }) => cause === 'wrong-setting')?.cure).toContain('without --starts-in')
})

test.each([
  ['<|im_start|>', []],
  ['<|start|>', ['wrong-template']],
])("a template is foreign only if the model lacks its turns' tokens: with %s", async (special, causes) => {
  const vocabulary = [special]
  const idOf = (token: string) => (vocabulary.includes(token) ? vocabulary.indexOf(token) : vocabulary.push(token) - 1)
  const before: Patient['before'] = (path, body) => {
    if (path === '/v1/detokenize')
      return Response.json({ text: (body.tokens as number[]).map((id) => vocabulary[id]).join('') })
    if (path !== '/v1/tokenize') return undefined
    const parts = promptFor(body).split(special)
    const tokens = parts.flatMap((part) => [special, ...(part.match(/\w+|\W/g) ?? [])]).slice(1)
    return Response.json({ tokens: tokens.map(idOf) })
  }
  expect(await examined({ before }, { settings: { mode: 'chat' } })).toMatchObject({ causes })
})

test('rounds are sampled, and give rates', async () => {
  const says = {
    call: ({ seed }: Record<string, unknown>) => (seed === 2 ? 'Sunny.' : call('get_weather', { city: 'Oslo' })),
  }
  const { checks, passed } = await examined({ says }, { repeat: 3 })
  expect([checks.find(({ id }) => id === 'call')?.unbraid, passed]).toMatchObject([{ passed: 2, failed: 1 }, false])
})

test('an engine that hangs is given up on, and every request is bounded', async () => {
  const hangs: Patient['before'] = (path, { max_tokens }) =>
    generating(path) && max_tokens !== 1 ? new Promise(() => {}) : undefined
  const { causes, passed, turns, checks } = await examined({ before: hangs }, { timeout: 2, maxTokens: 64 })
  expect([causes, passed, checks.at(-1)?.unbraid.note]).toEqual([['too-slow'], false, 'not run'])
  expect(turns.map(({ request }) => request.max_tokens)).toEqual([64, 64])
})

test("engines' parsers are listed under formats that exist", () => {
  const names = spellings.map(nameOf)
  expect(Object.keys(engineParsers).filter((name) => !names.includes(name))).toEqual([])
})
