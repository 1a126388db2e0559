import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { spellings } from '../../src/catalog/detect.ts'
import * as api from '../../src/index.ts'
import { cleanCalls, SLIPS, trySlip } from './slips.mjs'
import { cases, check, lookAlike, mended, named, ping, prose, read, right, run, tool, two } from './support.ts'

const turns = fc.sample(fc.tuple(cleanCalls, fc.integer({ min: 1, max: 9 })), { seed: 17, numRuns: 3 })

it.each(Object.keys(SLIPS))("a slip of the kind '%s' gives the clean turn's calls, in every format", (kind) => {
  const formats = spellings.filter((format) => format.call)
  const results = formats.flatMap((format) => turns.map(([calls, size]) => trySlip(api, format, kind, calls, size)))
  expect(results.flatMap(({ misread }) => misread)).toEqual([])
  expect(results.filter(({ count }) => count > 0).length).toBeGreaterThan(formats.length)
})

const json = (text) => `<tool_call>\n${text}\n</tool_call>`
const withArguments = (text) => json(`{"name": "run", "arguments": ${text}}`)
const xml = (text) => `<tool_call>\n<function=run>\n${text}\n</function>\n</tool_call>`
const kimi = (text) =>
  `<|tool_calls_section_begin|><|tool_call_begin|>functions.run:0<|tool_call_argument_begin|>${text}<|tool_call_end|><|tool_calls_section_end|>`

describe('JSON', () => {
  it.each([
    [String.raw`{"text": "C:\users\x \d+ \u12"}`, { text: String.raw`C:\users\x \d+ \u12` }],
    [String.raw`{'text': 'it\'s "so"', 'path': "it's"}`, { text: `it's "so"`, path: "it's" }],
    [
      "{'text': 'it's here, now', 'at': {1: None, 'b': (True, FALSE)}}",
      { text: "it's here, now", at: { 1: null, b: [true, false] } },
    ],
    ['{text = "a", tags: ["x",],\n}', { text: 'a', tags: ['x'] }],
    ['{"tags": ["x"}, "count": 1}', { tags: ['x'], count: 1 }],
    ['{"tags": ["x"]], "count": 1}', { tags: ['x'], count: 1 }],
    ['{"at": {"k": [{"a": 1}}, {"a": 2}]}}', { at: { k: [{ a: 1 }, { a: 2 }] } }],
    ['{"at": {"k": [{"a": 1]}}', { at: { k: [{ a: 1 }] } }],
    ['{"at": {"k": 1], "count": 1}', { at: { k: 1 }, count: 1 }],
    ['{"at": {"k": 1}}, "count": 1}', { at: { k: 1 }, count: 1 }],
    ['{"at": {"k": [1,', { at: { k: [1] } }],
  ])('%s has one reading', (text, values) => void check('kimi-k2', kimi(text), mended(run(values))))

  it.each([
    '{"text": "a" "b"}',
    '{"count": }',
    '{"text": "12" high"}',
    '{"count": two}',
    '{"text": "say "hi" now"}',
    '{"count":',
    '{"tags": [,]}',
  ])(
    '%s has none, and is passed on',
    (text) => void check('kimi-k2', kimi(text), { toolCalls: [run(text)], flagged: ['invalid-arguments'] }),
  )

  it.each(['stop', 'length'])('is not closed up where the output breaks off, at %s', (finishReason) => {
    for (const rest of ['["x"', '["x",', "['x", '["x"}']) {
      const { toolCalls, cutCall } = read('qwen3', `<tool_call>\n{"name": "run", "arguments": {"tags": ${rest}`, {
        finishReason,
      })
      expect([toolCalls, cutCall.arguments]).toEqual([[], `{"tags": ${rest.replace("'", '"')}`])
    }
  })

  it('streams while it is mended', () => {
    const parser = api.createParser({ format: 'qwen3', startsIn: 'content' })
    const events = parser.push("<tool_call>{'name': 'run', 'arguments': {'text': 'a long file")
    expect(api.collect(events).cutCall.arguments).toBe('{"text": "a long file')
  })
})

describe('a name', () => {
  const tools = ['sea.tide', 'lake.tide', 'mcp__port__book', 'Ping', 'PING', 'clock'].map((name) => tool(name))
  it.each([
    ['functions.sea.Tide', 'sea.tide'],
    ['book', 'mcp__port__book'],
    ['a:b:CLOCK', 'clock'],
    ['x.Ping', 'Ping'],
    ['tide', undefined],
    ['ping', undefined],
    ['river.tide', undefined],
    ['alarm_clock', undefined],
    ['clock.set', undefined],
  ])('%s means %s', (name, meant) => {
    const expected = {
      toolCalls: [{ name: meant ?? name, arguments: {} }],
      flagged: [meant ? 'bent-markup' : 'undeclared-tool'],
    }
    check('qwen3', json(`{"name": "${name}", "arguments": {}}`), expected, { tools })
  })

  it("gets its tool's types, and counts as the chosen tool", () => {
    const toolChoice = { type: 'function', function: { name: 'run' } }
    check('qwen3-coder', xml('<parameter=text>\n1\n</parameter>').replace('run', 'Run'), mended(run({ text: '1' })), {
      toolChoice,
    })
  })
})

describe('an envelope', () => {
  const tools = [tool('run', { name: { type: 'string' }, args: { type: 'object' }, id: { type: 'string' } })]
  cases('qwen3', [
    [
      'with arguments before the name',
      json('{"text": "a", "name": "run", "count": 1}'),
      mended(run({ count: 1, text: 'a' })),
    ],
    [
      'with an argument on each side of the rest',
      json('{"name": "run", "text": "a", "arguments": {"count": 1}}'),
      mended(two),
    ],
    [
      'with an undeclared argument among flat ones',
      json('{"name": "run", "text": "a", "x": 1}'),
      mended(run({ text: 'a', x: 1 })),
    ],
    [
      'with a remark beside the arguments',
      json('{"name": "run", "why": "so", "arguments": {"text": "a"}}'),
      mended(run()),
    ],
    [
      "in OpenAI's shape",
      json('{"type": "function", "function": {"name": "run", "arguments": "{\\"text\\": \\"a\\"}"}}'),
      mended(run()),
    ],
    ['with its braces twice', json('{{"name": "run", "arguments": {{"text": "a"}}}}'), mended(run())],
    ['that closes before its arguments', json('{"name": "run"}, "arguments": {"text": "a"}}'), mended(run())],
    ['with no arguments', json('{"name": "run"}'), right(run({}))],
    ['with another key for the name', json('{"tool": "run", "input": {"text": "a"}}'), mended(run())],
    ['twice in one block', json('{"name": "run", "arguments": {"text": "a"}}\n{"name": "ping"}'), mended(run(), ping)],
    ['that has only its closer', '{"name": "ping", "arguments": {}}\n</tool_call>', mended(ping)],
    [
      'is not unwrapped from a declared key',
      withArguments('{"args": {"id": "1"}}'),
      right(run({ args: { id: '1' } })),
      { tools },
    ],
    [
      'gives up its own keys where they are flat arguments',
      json('{"name": "run", "args": {"k": 1}, "id": "7"}'),
      mended(run({ args: { k: 1 }, id: '7' })),
      { tools },
    ],
    [
      'is not unwrapped from round undeclared keys',
      withArguments('{"input": {"x": 1}}'),
      right(run({ input: { x: 1 } })),
    ],
  ])
})

describe('markup', () => {
  const tokens = (text) => `<|tool_call_start|>${text}<|tool_call_end|>`
  const tagged = run({ tags: ['a'], count: 2 })
  cases('pythonic', [
    ['a list that the next argument ends', tokens("[run(tags=['a', count=2)]"), mended(tagged)],
    ['a list that the call ends', tokens("[run(tags=['a'), ping()]"), mended(run({ tags: ['a'] }), ping)],
    ['a whole envelope for arguments', tokens('[run({"name": "run", "arguments": {"text": "a"}})]'), mended(run())],
    ["a name that is not the tool's", tokens('[run(name="Ines", text="a")]'), right(run({ name: 'Ines', text: 'a' }))],
    ['a bracket too many', tokens('[ping())]'), mended(ping)],
  ])
  cases('qwen3', [
    ['an opener twice', `<tool_call>\n${json('{"name": "ping"}')}`, mended(ping)],
    ['a made-up closer at the end', `${json('{"name": "ping"}')}\n</calls>`, mended(ping)],
    lookAlike('the name as a key', json('{"run": {"text": "a"}}')),
  ])
  cases('qwen3-coder', [
    [
      'an undeclared key with no end',
      xml('<parameter=text>\na\n</parameter>\n<parameter=x\nb\n</parameter>'),
      mended(run({ text: 'a', x: 'b' })),
    ],
  ])
  cases('minimax-m2', [
    [
      'words before the first call',
      '<minimax:tool_call>\nNow\n<invoke name="ping"/>\n</minimax:tool_call>',
      mended(ping),
    ],
  ])
  cases('mistral', [['items that are no calls', '[TOOL_CALLS][{"a": 1}, "x", {"name": "ping"}]', mended(ping)]])
  cases('deepseek-v4', [
    [
      'a key with no label',
      api.renderTurn(named('deepseek-v4')[0], { toolCalls: [two] }).replace(' name="text"', '="text"'),
      mended(two),
    ],
  ])
})

describe('a key or a wrapper among tags', () => {
  const text = '<parameter=text>\na\n</parameter>'
  const wrapper = '<parameter=arguments>\n{"text": "a"}\n</parameter>'
  cases('qwen3-coder', [
    ['as elements', xml('<text>a</text>\n<count>1</count>'), mended(two)],
    ['closed twice on its line', xml('<parameter=text>a</parameter></parameter>'), mended(run())],
    ['with a space for its sign', xml(`${text}\n<parameter count>\n1\n</parameter>`), mended(two)],
    [
      'with a colon, before a value that has an angle',
      xml('<parameter=text: a -> b\n</parameter>'),
      mended(run({ text: 'a -> b' })),
    ],
    ['with another argument after it', xml(`${wrapper}\n<parameter=count>\n1\n</parameter>`), mended(two)],
    ["with the tool's name before it", xml(`<parameter=name>\nrun\n</parameter>\n${wrapper}`), mended(run())],
  ])
  cases('glm-4.7', [
    ['with no closer', '<tool_call>run<arg_key>text<arg_value>a</arg_value></tool_call>', mended(run())],
    ['with two', '<tool_call>run<arg_key>text</arg_key></arg_key><arg_value>a</arg_value></tool_call>', mended(run())],
  ])
  const invoke = (inside) =>
    `<minimax:tool_call>\n<invoke name="run">\n${inside}a</parameter>\n</invoke>\n</minimax:tool_call>`
  cases('minimax-m2', [
    ['with no end', invoke('<parameter name="text"'), mended(run())],
    ["with another family's attribute", invoke('<parameter name="text" string="true">'), mended(run())],
  ])
})

it('a clean call that is read in the wrong format is delivered or reported', () => {
  for (const written of spellings.filter(({ call, variant }) => call && !variant && call.open !== '{name}\n')) {
    const text = api.renderTurn(written, { toolCalls: [two] })
    for (const format of ['qwen3', 'glm-4.7', 'gemma-4', 'mistral', 'llama-3']) {
      const { toolCalls, diagnostics } = read(format, text)
      expect.soft(toolCalls.length + diagnostics.length, `${written.id} as ${format}`).toBeGreaterThan(0)
    }
  }
})

describe('what only resembles a slip', () => {
  const value = (text) => [xml(`<parameter=text>\n${text}\n</parameter>`), right(run({ text }))]
  cases('qwen3-coder', [
    ['a closer that closes an element of the value', ...value('<parameter name="k">\n1\n</parameter>')],
    [
      'elements in another style in a value',
      ...value('<parameter name="k">1</parameter>\n<parameter name="count">2</parameter>'),
    ],
    ['an element that is named as its key', ...value('<text>a</text>')],
    ["a key's closer and then another key's element", ...value('a\n</text>\n<path>\nb')],
    ["a key's closer before the value's own", ...value('a</text>')],
    [
      "a key's closer that closes an element, where the value's own is missing",
      xml('<parameter=text>\n<text>a</text>\n<parameter=path>\nb</text>'),
      mended(run({ text: '<text>a</text>', path: 'b</text>' })),
    ],
    ['an opener that lacks its end in a value', ...value('see\n<parameter=count\n1')],
    prose('another syntax for an undeclared tool', json('{"name": "wipe", "arguments": {}}')),
    prose('an answer that begins with the tag of a thought', '<think> is a tag.', {
      prompt: '<|im_start|>assistant\n<think>a</think>',
    }),
    lookAlike('an example with no markup', 'Send {"name": "run", "arguments": {}} to it.'),
  ])
  cases('llama-3', [lookAlike('flat JSON with no opener', '{"name": "run", "count": 3}')])
  cases('qwen3', [
    lookAlike('a word and a brace after the opener in a sentence', 'It uses <tool_call> run {name} there.'),
    lookAlike('another syntax in a sentence that goes on', 'Write <tool_call>run(text="a") and stop.'),
    [
      'but is one if it closes there',
      'So <tool_call>run(text="a")</tool_call> it is.',
      { content: 'So it is.', ...mended(run()) },
    ],
  ])
  it('look-alike markup in a value is data', () => {
    const [format] = named('deepseek-v4')
    const text = api.renderTurn(format, { toolCalls: [two] }).replaceAll('｜', '|')
    check(format, api.renderTurn(format, { toolCalls: [run({ text })] }), right(run({ text })))
  })
})

describe('a model that writes its calls bare', () => {
  const call = '{"name": "run", "arguments": {"text": "a"}}'
  const options = { model: 'qwen2.5-coder:7b' }
  it.each([
    `${call}\n${call}`,
    `[${call}, ${call}]`,
    `<x>${call}</x>\n<x>${call}</x>`,
    `\`\`\`json\n${call}\n\`\`\`\n\n\`\`\`json\n${call}\n\`\`\``,
  ])('calls with %j', (text) => void check('qwen3', text, { toolCalls: [run(), run()], flagged: 'maybe' }, options))
  it.each([
    `${call}\nThat is how.`,
    `So:\n${call}`,
    `${call}\n${call.replace('run', 'wipe')}`,
    `\`\`\`json\n${call}\n\`\`\`\nSo.`,
  ])('only shows %j', (content) => void check('qwen3', content, { content, flagged: true }, options))
})

describe('text that looks like a call', () => {
  const filler = 'The tide (a long wave) turns. '.repeat(150)
  it.each([
    '{"arguments": {"text": "a"}, "name": "run"}',
    '<function_call name="run">\n<text>a</text>',
    '<run>\n<text>a</text>\n</run>',
    '[TOOL_CALLS]run[ARGS]{"text": "a"}',
    '<|tool_call>call:run{text:"a"}',
    'to=functions.run json\n{"text": "a"}',
    'Action: run\nAction Input: {"text": "a"}',
    '[run(text="a")]',
    '[Tool call: run]\n{"text": "a"}',
    'print(default_api.run(text="a"))',
    '<run text="a"/>',
    '{"action": "run", "action_input": {"text": "a"}}',
    '> ```\n> {"name": "run", "parameters": {}}\n> ```',
  ])('is reported wherever %j stands in a long answer', (call) => {
    for (const before of [0, 400, ...(/^(\{|<[f|]|>)/.test(call) ? [2040, 4000] : [])].map((length) =>
      filler.slice(0, length),
    )) {
      const content = `So${before}\n${call}\n${filler}`.trim()
      const { diagnostics } = check('qwen3', content, { content, flagged: ['call-as-text'] })
      expect(diagnostics.map(({ at }) => content.slice(at.start, at.end))).toEqual([
        expect.stringMatching(/^[\w.:]*run$/),
      ])
    }
  })

  cases('qwen3', [
    lookAlike('at the very end', 'Then:\n[ping()]'),
    prose('is not a name in a sentence or in code', 'I can run (or ping) it: x = run(1); {"name": "run"}'),
    [
      'is nothing to report in a thought',
      '<think><function=run>{</think>No.',
      { reasoning: '<function=run>{', content: 'No.' },
    ],
    [
      'is reported in a thought that never ends',
      '<think><function=run>{',
      { reasoning: '<function=run>{', flagged: ['call-as-text'] },
    ],
  ])
})

describe('a diagnostic points at its cause', () => {
  const draft = '<tool_call>\n{"name": "ping", "arguments": {}}'
  const wrong = '<tool_call>\n{"name": "run", "arguments": {"count": "two"}}'
  const turn = `Hm.${draft}\n</tool_call> No.</think>${wrong}\n</tool_call>`
  const causeOf = (code, diagnostics) =>
    diagnostics.filter((each) => each.code === code).map(({ at }) => turn.slice(at.start, at.end))

  it('if `collect` drops a draft', () => {
    const options = { assume: 'content' }
    const { diagnostics } = check('qwen3', turn, { reasoning: 'Hm. No.', ...mended(run({ count: 'two' })) }, options)
    expect(causeOf('dropped-call', diagnostics)).toEqual([draft])
  })

  it.each([true, false])('if a call breaks its schema, with holdDrafts %s', (holdDrafts) => {
    const tools = [tool('run', { count: { type: 'integer' } }), tool('ping')]
    const options = { format: 'qwen3', tools, checkCalls: true, assume: 'content', holdDrafts }
    const [choice] = api.wrapResponse({ choices: [{ message: { content: turn } }] }, options).choices
    expect(causeOf('schema-violation', choice.diagnostics)).toEqual([wrong])
  })

  const long = 'and so on, '.repeat(40)
  it.each([
    ['qwen3', withArguments(`{"count": 1, "text": "say "hi" ${long}", "path": "b"}`), '"h', 0, 'text'],
    ['qwen3', withArguments(String.raw`{"path": "a", "text": "\d ${long}"}`), String.raw`\d`, 0, 'text'],
    ['qwen3', `${json('{"name": "ping"}')}\n${json('{"name": "wipe"}')}`, 'wipe', 1, undefined],
    [
      'qwen3-coder',
      `${long}${xml('<parameter=count>\ntwo\n</parameter>\n<parameter=text>\na\n</parameter>')}`,
      'two',
      0,
      'count',
    ],
    ['qwen3-coder', xml('<parameter=text>\na\n<parameter=count>\n1\n</parameter>'), '', 0, 'text'],
    ['qwen3-coder', xml('oh\n<parameter=text>\na\n</parameter>'), 'oh\n', 0, undefined],
    ['harmony', '<|channel|>commentary to=functions.Ping<|message|>{}<|call|>', 'Ping', 0, undefined],
    ['glm-4.7', `${long}<|user|>Again?`, 'Again?', undefined, undefined],
  ])('in %s, case %#', (format, text, cause, call, argument) => {
    for (const options of [
      {},
      { prompt: `${[named(format)[0].turn].flat()[0]}${format === 'harmony' ? '' : 'So '}` },
    ]) {
      const parser = api.createParser({
        format,
        tools: [tool('run', { text: { type: 'string' }, count: { type: 'integer' } }), tool('ping')],
        ...options,
        startsIn: options.prompt ? undefined : 'content',
      })
      const [found] = api.collect([
        ...text.match(/.{1,3}/gs).flatMap((delta) => parser.push(delta)),
        ...parser.end(),
      ]).diagnostics
      expect([text.slice(found.at.start, found.at.end), found.call, found.argument]).toEqual([cause, call, argument])
    }
  })
})
