// Shapes that one family's models really write, beyond those in fixtures/.
import { describe, expect, it } from 'vitest'
import { cases, check, dsml, inEach, named, ping, read, run, spellCalls, swap, tool, tools } from './support.ts'

const right = (...toolCalls) => ({ toolCalls })
const mended = (...toolCalls) => ({ toolCalls, flagged: true })
const tolerated = (...toolCalls) => ({ toolCalls, flagged: 'maybe' })
const text = (content, flagged = 'maybe') => ({ content, flagged })
/** A row whose text must stay content, unchanged. */
const prose = (name, content, options) => [name, content, { content }, options]
const thinking = { startsIn: 'reasoning' }
const two = run({ text: 'a', count: 1 })

describe('Qwen', () => {
  const call = (json) => `<tool_call>\n${json}\n</tool_call>`
  cases('qwen3', [
    ['no line breaks', '<tool_call>{"name":"run","arguments":{"text":"a"}}</tool_call>', right(run())],
    [
      'CRLF',
      '<think>\r\nHm.\r\n</think>\r\n\r\n<tool_call>\r\n{"name": "ping"}\r\n</tool_call>\r\n',
      { reasoning: 'Hm.', ...tolerated(ping) },
    ],
    ['indented JSON', call('{\n  "name" : "run" ,\n  "arguments" :\n  {"text": "a"}\n}'), right(run())],
    ['arguments as a string', call('{"name": "run", "arguments": "{\\"text\\": \\"a\\"}"}'), tolerated(run())],
    ['null arguments', call('{"name": "ping", "arguments": null}'), tolerated(ping)],
    ['an escape in the name', call('{"name": "r\\u0075n", "arguments": {"text": "a"}}'), right(run())],
    [
      'a "name" among arguments that come first',
      call('{"arguments": {"name": "ping"}, "name": "run"}'),
      right(run({ name: 'ping' })),
    ],
    [
      'other keys',
      call('{"type": "function", "name": "run", "arguments": {"text": "a"}, "why": {"name": "}"}}'),
      tolerated(run()),
    ],
    ['a brace too many', call('{"name": "run", "arguments": {"text": "a"}}}'), mended(run())],
    ['no outer brace', call('{"name": "run", "arguments": {"text": "a"}'), mended(run())],
    [
      'a nameless call before a good one',
      `${call('{"arguments": {}}')}\n${call('{"name": "ping"}')}`,
      { content: call('{"arguments": {}}'), ...tolerated(ping) },
    ],
    prose('an answer that looks like a call', '{"name": "run", "arguments": {"text": "a"}}'),
    prose('a format string after the opener', 'Write <tool_call>{name}</tool_call> there.'),
    ['a cut name', 'Wait.\n<tool_call>\n{"name": "ru', { content: 'Wait.', finish: 'length', flagged: true }],
  ])

  const xml = (inside) => `<tool_call>\n<function=run>\n${inside}\n</function>\n</tool_call>`
  cases('qwen3-coder', [
    [
      'no line breaks',
      '<tool_call><function=run><parameter=text>a</parameter></function></tool_call>',
      tolerated(run()),
    ],
    ['spaces in a tag', xml('<parameter = text >\na\n</parameter >'), tolerated(run())],
    [
      'quoted names',
      '<tool_call>\n<function="run">\n<parameter="text">\na\n</parameter>\n</function>\n</tool_call>',
      tolerated(run()),
    ],
    ['a name never closed', swap(xml('<parameter=text>\na\n</parameter>'), 'run>', 'run'), mended(run())],
    ['a mangled closer', xml('<parameter=text>\na\n</parameter\n<parameter=count>\n1\n</parameter>'), mended(two)],
    ['a misspelt closer', xml('<parameter=text>\na\n</parameter1>'), mended(run())],
    [
      'no function closer',
      '<tool_call>\n<function=run>\n<parameter=text>\na\n</parameter>\n</tool_call>',
      mended(run()),
    ],
    ['neither opener nor closer', '<function=run>\n<parameter=text>\na\n</parameter>\n</function>', mended(run())],
    [
      'two functions in one block',
      '<tool_call>\n<function=ping>\n</function>\n<function=ping>\n</function>\n</tool_call>',
      tolerated(ping, ping),
    ],
    ['an empty value on one line break', xml('<parameter=text>\n</parameter>'), right(run({ text: '' }))],
    [
      'a closer as the last thing written',
      '<tool_call>\n<function=run>\n<parameter=text>\na\n</parameter>',
      tolerated(run()),
    ],
    [
      'a line that closes a function',
      xml('<parameter=text>\na\n</function>\nb\n</parameter>'),
      right(run({ text: 'a\n</function>\nb' })),
    ],
    [
      'a Python literal',
      xml("<parameter=at>\n{'k': True}\n</parameter>"),
      { toolCalls: [run('{"at":{\'k\':True}}')], flagged: true },
    ],
  ])

  it.each([
    ['bare tags for parameters', xml('<text>abc</text>')],
    ['JSON for parameters', xml('{"text": "abc"}')],
    ['a JSON call', call('{"name": "run", "arguments": {"text": "abc"}}')],
  ])('%s are never lost in silence', (_, output) => {
    const { content, toolCalls, diagnostics } = read('qwen3-coder', output)
    expect(JSON.stringify([content, toolCalls, diagnostics])).toContain('abc')
  })
})

describe('GLM', () => {
  const pair = '<arg_key>text</arg_key><arg_value>a</arg_value>'
  for (const format of ['glm-4.5', 'glm-4.7']) {
    cases(format, [
      [
        'whitespace between all tags',
        '<tool_call> run \n<arg_key>text</arg_key> \n <arg_value>a</arg_value>\n\n</tool_call>',
        right(run()),
      ],
      ['no whitespace', `<tool_call>run${pair}</tool_call>`, right(run())],
      [
        'no value opener, twice',
        '<tool_call>run<arg_key>text</arg_key>a</arg_value><arg_key>count</arg_key>1</arg_value></tool_call>',
        mended(two),
      ],
      [
        'no value opener before an indented value',
        '<tool_call>run<arg_key>text</arg_key>  a</arg_value></tool_call>',
        mended(run({ text: '  a' })),
      ],
      [
        'no opener for the second key',
        `<tool_call>run${pair}count</arg_key><arg_value>1</arg_value></tool_call>`,
        mended(two),
      ],
      [
        'no key opener after a line break',
        '<tool_call>run\ntext</arg_key><arg_value>a</arg_value></tool_call>',
        mended(run()),
      ],
      ['a stray closer before the arguments', `<tool_call>run</arg_value>${pair}</tool_call>`, mended(run())],
      ['a second opener before the key', `<tool_call>run<tool_call>${pair}</tool_call>`, mended(run())],
      [
        'a written backslash-n between tags',
        '<tool_call>run<arg_key>text</arg_key>\\n<arg_value>a</arg_value></tool_call>',
        tolerated(run()),
      ],
      [
        'no closer before a key on the same line',
        '<tool_call>run<arg_key>text</arg_key><arg_value>a<arg_key>count</arg_key><arg_value>1</arg_value></tool_call>',
        tolerated(run({ text: 'a<arg_key>count</arg_key><arg_value>1' })),
      ],
      ['a name alone, then the stop token', '<tool_call>ping<|observation|>', tolerated(ping)],
      ['a name alone at stop', '<tool_call>ping', tolerated(ping)],
      ['a key with no value at stop', '<tool_call>run<arg_key>text</arg_key>', { cut: 'run' }],
      [
        'a name that is cut',
        'Wait.<tool_call>ru',
        { content: 'Wait.', finish: 'length', flagged: true },
        { finishReason: 'length' },
      ],
      prose('a mention at the end of a line', 'Calls start with <tool_call> tags\nand end later.'),
      prose('a mention of both tags', 'Put it between <tool_call> and </tool_call> tags.'),
      prose('a mention with dots', 'Like <tool_call>...</tool_call> here.'),
    ])
  }
})

describe('DeepSeek', () => {
  const v3 = (inside) =>
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>${inside}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`
  cases('deepseek-v3', [
    ['a fence inside a string', v3('run\n```json\n{"text": "```"}\n```'), right(run({ text: '```' }))],
    ['no fence', v3('run\n{"text": "a"}'), mended(run())],
    ['an empty fence', v3('ping\n```json\n\n```'), tolerated(ping)],
    ['no arguments at all', v3('ping'), tolerated(ping)],
    prose('ASCII look-alikes', '<|tool_calls_begin|><|tool_call_begin|>function<|tool_sep|>ping'),
  ])
  cases('deepseek-v3.1', [
    [
      'no arguments at all',
      '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>ping<｜tool▁sep｜><｜tool▁call▁end｜><｜tool▁calls▁end｜>',
      tolerated(ping),
    ],
    ['a stray separator', 'a<｜tool▁sep｜>b', text('ab')],
    ['a stray beginning', 'a<｜begin▁of▁sentence｜>b', text('ab')],
    [
      'an invented result',
      'a<｜tool▁outputs▁begin｜><｜tool▁output▁begin｜>b<｜tool▁output▁end｜><｜tool▁outputs▁end｜>',
      text('ab'),
    ],
  ])

  inEach(dsml, "every version's spelling is read", (format) => {
    for (const other of dsml) check(format, spellCalls(other, two, ping), tolerated(two, ping))
  })

  const block = (inside) =>
    `<§tool_calls>\n<§invoke name="run">\n${inside}\n</§invoke>\n</§tool_calls>`.replaceAll('§', '｜DSML｜')
  const parameter = (key, flag, value) => `<§parameter name="${key}" string="${flag}">${value}</§parameter>`
  cases('deepseek-v4', [
    ['arguments wrapped in "input"', block(parameter('input', false, '{"text": "a"}')), mended(run())],
    ['arguments wrapped as a string', block(parameter('arguments', true, '{"text": "a"}')), mended(run())],
    [
      'a wrapper that the schema does not bear out',
      block(parameter('input', false, '{"z": 1}')),
      tolerated(run({ input: { z: 1 } })),
    ],
    [
      'a wrapper beside another key',
      block(`${parameter('input', false, '{"text": "a"}')}\n${parameter('count', false, 1)}`),
      tolerated(run({ input: { text: 'a' }, count: 1 })),
    ],
    ['a misspelt closer', block('<§parameter name="text" string="true">a</§param>'), mended(run())],
    [
      'a closer with no name',
      block(`<§parameter name="text" string="true">a</§>\n${parameter('count', false, 1)}`),
      mended(two),
    ],
    ['the flag before the name', block('<§parameter string="true" name="text">a</§parameter>'), tolerated(run())],
    ['no flag, under a string schema', block('<§parameter name="text">1</§parameter>'), tolerated(run({ text: '1' }))],
    ['a flagged value that is not JSON', block(parameter('text', false, 'a')), mended(run())],
    ['entities in a key', block(parameter('a&amp;b', true, '&lt;')), right(run({ 'a&amp;b': '&lt;' }))],
    ['text after the block', `${block(parameter('text', true, 'a'))}\nDone.`, { content: 'Done.', toolCalls: [run()] }],
    [
      'a stray beginning between tags',
      block(`<｜begin▁of▁sentence｜>${parameter('text', true, 'a')}`),
      tolerated(run()),
    ],
  ])

  it('a name that never closes does not swallow the answer', () => {
    const message = read(
      'deepseek-v4',
      '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="run\nOn second thought, the answer is four.',
    )
    expect(message.toolCalls).toEqual([])
    expect(message.content).toContain('the answer is four.')
  })
})

describe('Kimi K2', () => {
  const call = (id, json = '{"text": "a"}') =>
    `<|tool_call_begin|>${id}<|tool_call_argument_begin|>${json}<|tool_call_end|>`
  const section = (inside) => `<|tool_calls_section_begin|>${inside}<|tool_calls_section_end|>`
  cases('kimi-k2', [
    [
      'a call with no section ends reasoning',
      `Hm.${call('functions.run:0')}`,
      { reasoning: 'Hm.', ...tolerated(run()) },
      thinking,
    ],
    ['an id run together', section(call('functionsrun5')), mended(run())],
    ['an id with no number', section(call('functions.run')), tolerated(run())],
    ['a number for an id, whose keys fit one tool', section(call('3')), mended(run())],
    ['a foreign id, whose keys fit one tool', section(call('call00003')), mended(run())],
    ['no arguments', section(call('functions.ping:0', '')), tolerated(ping)],
    ['no marker for arguments', section('<|tool_call_begin|>functions.ping:0<|tool_call_end|>'), mended(ping)],
    [
      'no marker before the JSON',
      section('<|tool_call_begin|>functions.run:0{"text": "a"}<|tool_call_end|>'),
      mended(run()),
    ],
    ['an empty section', `Hi.${section('')}`, text('Hi.')],
    [
      'text between calls',
      section(`${call('functions.run:0')}And:${call('functions.run:1')}`),
      { content: 'And:', ...tolerated(run(), run()) },
    ],
    ['a stray marker', 'a<|tool_call_argument_begin|>b<|tool_call_end|>', text('ab')],
  ])

  it('an id that fits several tools names none of them', () => {
    const alike = [tool('run', { text: {} }), tool('say', { text: {} })]
    const { toolCalls, diagnostics } = read('kimi-k2', section(call('3')), { tools: alike })
    expect(toolCalls.filter(({ name }) => name === 'run' || name === 'say')).toEqual([])
    expect(diagnostics).not.toEqual([])
  })
})

describe('Kimi K3', () => {
  const tags = (short) =>
    short.replace(/\[(\/?)([^\]]*)\]/g, (_, slash, inside) => `<|${slash ? 'close' : 'open'}|>${inside}<|sep|>`)
  const call = (inside) => tags(`[tools][call tool="run" index="1"]${inside}[/call][/tools][/message]`)
  cases('kimi-k3', [
    [
      'attributes in another order',
      tags('[tools][call index="1" tool="run"][argument type="string" key="text"]a[/argument][/call][/tools]'),
      tolerated(run()),
    ],
    ['no index', tags('[tools][call tool="ping"][/call][/tools]'), tolerated(ping)],
    ['no type', call('[argument key="text"]1[/argument]'), tolerated(run({ text: '1' }))],
    [
      'a value that is not of its type',
      call('[argument key="count" type="number"]many[/argument]'),
      mended(run({ count: 'many' })),
    ],
    [
      'entities decoded once, in attributes only',
      call('[argument key="&amp;quot;&quot;" type="string"]&quot;[/argument]'),
      right(run({ '&quot;"': '&quot;' })),
    ],
    ['invalid JSON in the second body form', call('[json type="object"]{"text": a}[/json]'), mended(run('{"text":a}'))],
    [
      'no tool, before a good call',
      tags('[tools][call index="1"][/call][call tool="ping" index="2"][/call][/tools]'),
      mended(ping),
    ],
    [
      'the same index twice',
      tags('[tools][call tool="ping" index="7"][/call][call tool="ping" index="7"][/call][/tools]'),
      right(ping, ping),
    ],
    [
      'a call straight from think',
      tags('Hm.[call tool="ping" index="1"][/call]'),
      { reasoning: 'Hm.', ...tolerated(ping) },
      thinking,
    ],
    [
      'tools from an open response',
      tags('[response]Wait.[tools][call tool="ping" index="1"][/call][/tools]'),
      { content: 'Wait.', ...tolerated(ping) },
    ],
    [
      'no response opener',
      tags('Hm.[/think]Yes.[/response][/message]'),
      { reasoning: 'Hm.', ...text('Yes.') },
      thinking,
    ],
    ['message closed from think', tags('Hm.[/message]'), { reasoning: 'Hm.', flagged: 'maybe' }, thinking],
    [
      'a response closer without its last token',
      '<|open|>response<|sep|>Yes.<|close|>response<|close|>message<|sep|>',
      text('Yes.'),
    ],
    [
      'a message closer without its last token',
      '<|open|>response<|sep|>Yes.<|close|>response<|sep|><|close|>message<|end_of_msg|>',
      text('Yes.'),
    ],
    [
      'a tag cut by the limit',
      'Hm.<|close|>thi',
      { reasoning: 'Hm.', flagged: 'maybe' },
      { ...thinking, finishReason: 'length' },
    ],
    [
      'an opener cut by the limit',
      'Hm.<|close|>think<|sep|><|open|>response',
      { reasoning: 'Hm.', flagged: 'maybe' },
      { ...thinking, finishReason: 'length' },
    ],
    [
      'a closer cut by the limit',
      '<|open|>response<|sep|>Yes.<|close|>response',
      text('Yes.'),
      { finishReason: 'length' },
    ],
    [
      'a think tag inside the response',
      tags('Hm.[/think][response]One[think] two[/response]'),
      { reasoning: 'Hm.', ...text('One two') },
      thinking,
    ],
    [
      'a repeated header',
      tags('[message role="assistant"][think]Hm.[/think][response]Yes.[/response]'),
      { reasoning: 'Hm.', ...text('Yes.') },
    ],
  ])
})

describe('Harmony', () => {
  const final = '<|start|>assistant<|channel|>final<|message|>'
  const headers = [
    '<|channel|>final to=functions.run<|message|>',
    '<|channel|>commentary to=run<|message|>',
    '<|channel|>commentary to=functions.run to=functions.run <|constrain|>json<|message|>',
    '<|channel|>commentary to=functions.run <|constrain|>commentary<|message|>',
    '<|channel|>commentary to=functions.run <|constrain|>I will call it<|message|>',
    '<|channel|>commentary to=functions.run <|constrain|> json<|message|>',
    '<|channel|>commentary <|constrain|>json to=functions.run<|message|>',
    '<|channel|>commentary to=assistant<|channel|>commentary to=functions.run<|message|>',
    '<|start|>assistant<|channel|>bash<|channel|>commentary to=functions.run<|message|>',
    ' to=functions.run<|message|>',
  ]
  cases('harmony', [
    ...headers.map((header) => [header, `${header}{"text": "a"}<|call|>`, tolerated(run())]),
    [
      'a call closed as a message',
      `${headers[1]}{"text": "a"}<|end|>${final}Done.`,
      { content: 'Done.', ...tolerated(run()) },
    ],
    ['a call with no body', '<|channel|>commentary to=functions.ping<|message|><|call|>', tolerated(ping)],
    [
      'a call with no body marker',
      '<|channel|>commentary to=functions.run <|constrain|>json{"text": "a"}<|call|>',
      mended(run()),
    ],
    [
      'a built-in tool',
      '<|channel|>analysis to=browser.search<|message|>{"query": "a"}<|call|>',
      tolerated({ name: 'browser.search', arguments: { query: 'a' } }),
    ],
    [
      'a built-in tool with code',
      '<|channel|>analysis to=python code<|message|>print("{")<|call|>',
      mended({ name: 'python', arguments: 'print("{")' }),
    ],
    [
      'a built-in tool with code, and no stop token',
      '<|channel|>analysis to=python code<|message|>print(1)',
      mended({ name: 'python', arguments: 'print(1)' }),
    ],
    [
      'a built-in tool cut in its code',
      '<|channel|>analysis to=python code<|message|>print(1',
      { cut: 'python' },
      { finishReason: 'length' },
    ],
    ['the assistant as recipient', '<|channel|>commentary to=assistant<|message|>Hi.<|end|>', text('Hi.')],
    [
      'a tool whose name begins with assistant',
      '<|channel|>commentary to=assistant-help<|message|>{}<|call|>',
      tolerated({ name: 'assistant-help', arguments: {} }),
    ],
    [
      'a channel known by its start',
      '<|channel|>analysis?<|message|>Hm.<|end|>',
      { reasoning: 'Hm.', flagged: 'maybe' },
    ],
    ['free text for a channel', '<|channel|>my own analysis<|message|>Hi.<|end|>', text('Hi.', true)],
    [
      'free text after a channel',
      '<|channel|>analysis of the final step<|message|>Hm.<|end|>',
      { reasoning: 'Hm.', flagged: 'maybe' },
    ],
    [
      'a channel after constrain',
      '<|channel|>analysis <|constrain|>commentary<|message|>Hm.<|end|>',
      { reasoning: 'Hm.', flagged: 'maybe' },
    ],
    ['an empty channel', '<|channel|><|message|>Hi.<|end|>', text('Hi.', true)],
    [
      'a channel for the role',
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>final<|message|>Hi.',
      { reasoning: 'Hm.', ...text('Hi.') },
    ],
    ['no header at all', 'I must refuse<|end|>', text('I must refuse')],
    ['no header, and a field for a first word', 'final answer: 4<|end|>', text('final answer: 4')],
    ['no header, and code', 'to=5 is the bound', text('to=5 is the bound')],
    [
      'text between messages',
      `<|channel|>analysis<|message|>Hm.<|end|>Well. ${final}Hi.`,
      { reasoning: 'Hm.', ...text('Well. Hi.', true) },
    ],
    [
      'no end before the next message',
      `<|channel|>analysis<|message|>Hm.${final}Hi.`,
      { reasoning: 'Hm.', ...text('Hi.') },
    ],
    ['a recipient in a body', `${final}Use to=functions.run here.`, text('Use to=functions.run here.', false)],
    [
      'a header cut by the limit',
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>fin',
      { reasoning: 'Hm.', flagged: 'maybe' },
      { finishReason: 'length' },
    ],
    ['stripped tokens', 'analysisHm.assistantfinalHi.', text('analysisHm.assistantfinalHi.', true)],
  ])
})

it('a Harmony header that never ends is no silent call', () => {
  expect(read('harmony', '<|channel|>commentary to=functions.run <|constrain|>json').diagnostics).not.toEqual([])
})

describe('Inkling', () => {
  const [MODEL, THINK, TEXT, CALL, END] = [
    'message_model',
    'content_thinking',
    'content_text',
    'content_invoke_tool_json',
    'end_message',
  ].map((name) => `<|${name}|>`)
  const json = '{"name":"run","args":{"text":"a"}}'
  cases('inkling', [
    ['end markers round an answer', `${END}408${END}`, text('408')],
    ['end markers round an answer, with no tools', `${END}top-left${END}`, text('top-left'), { tools: [] }],
    [
      'reasoning that resumes',
      `${THINK}One.${END}${MODEL}${TEXT}Two.${END}${MODEL}${THINK} Three.${END}${MODEL}${TEXT} Four.${END}`,
      { reasoning: 'One. Three.', content: 'Two. Four.' },
    ],
    ['an author', `${MODEL}helper${TEXT}Hi.${END}`, text('Hi.', false)],
    ['an empty header', `${CALL}${json}${END}`, right(run())],
    ['prose before a call', `Let me look.${CALL}${json}${END}`, { content: 'Let me look.', ...tolerated(run()) }],
    [
      'a one-word sentence before a call',
      `Checking.${CALL}${json}${END}`,
      { content: 'Checking.', ...tolerated(run()) },
    ],
    ['the name last', `run${CALL}{"args": {"text": "a"}, "name": "run"}${END}`, right(run())],
    ['the name only in the header', `run${CALL}{"args":{"text":"a"}}${END}`, tolerated(run())],
    ['the key "arguments"', `run${CALL}${swap(json, 'args', 'arguments')}${END}`, tolerated(run())],
    ['no outer brace', `run${CALL}${json.slice(0, -1)}${END}`, mended(run())],
    ['no outer brace and no end', `run${CALL}${json.slice(0, -1)}`, mended(run())],
    ['a repeated kind', `run${CALL}${CALL}${json}${END}`, tolerated(run())],
    ['a repeated kind in text', `${TEXT}${TEXT}Hi.${END}`, text('Hi.')],
    ['a free-text call', `${MODEL}run<|content_invoke_tool_text|>ls -l${END}`, text('ls -l', true)],
    ['a marker after bare JSON', '{"a": 1}<|begin_of_text|>', text('{"a": 1}')],
    ['stripped tokens', `Hm.run${json}`, text(`Hm.run${json}`, true)],
    [
      'a thought, then a call with its header',
      `${THINK}Hm.${MODEL}run${CALL}${json}${END}`,
      { reasoning: 'Hm.', ...tolerated(run()) },
    ],
  ])
})

describe('Gemma 4', () => {
  const call = (inside) => `<|tool_call>call:run${inside}<tool_call|>`.replaceAll('§', '<|"|>')
  cases('gemma-4', [
    ['quoted keys and spacing', call('{ §text§ : §a§ ,\ncount: 1 }'), right(two)],
    ['None', call('{at:{k:None}}'), right(run({ at: { k: null } }))],
    [
      'no opening quote, with a comma',
      call('{text:Oslo, Norway§,count:1}'),
      mended(run({ text: 'Oslo, Norway', count: 1 })),
    ],
    ['no opening quote, with digits first', call('{text:10 Downing St§}'), mended(run({ text: '10 Downing St' }))],
    ['no opening quote round digits', call('{text:10§}'), mended(run({ text: '10' }))],
    ['no closing quote', call('{text:§a}'), mended(run())],
    ['no closing quote, before another call', call('{text:§a}') + call('{text:§a§}'), mended(run(), run())],
    ['an unquoted address', call('{text:https://a.b/c,count:1}'), mended(run({ text: 'https://a.b/c', count: 1 }))],
    ['equals signs', call('{text=§a§,count=1}'), tolerated(two)],
    ['a channel cut by the limit', '<|channel>thou', { flagged: 'maybe' }, { finishReason: 'length' }],
    ['a channel with no name', '<|channel>Hm.<channel|>Hi.', { reasoning: 'Hm.', ...text('Hi.') }],
    ['an empty thought after the answer', 'Hi.<|channel>thought\n<channel|>', text('Hi.')],
    [
      'several thoughts',
      '<|channel>thought\nOne.\n<channel|><|channel>thought\nTwo.\n<channel|>Hi.',
      { reasoning: 'One.\n\nTwo.', ...text('Hi.') },
    ],
    prose('the word "call"', 'One call:run it now. We recall:ping{} too.'),
  ])

  it('a name that never meets its brace does not swallow the turn', () => {
    expect(read('gemma-4', '<|tool_call>call:run is not needed. The answer is four.').content).toContain(
      'The answer is four.',
    )
  })
})

describe('MiniMax and Seed', () => {
  cases('minimax-m2', [
    [
      'a line break in a value is data',
      '<minimax:tool_call><invoke name="run"><parameter name="text">\na\n</parameter></invoke></minimax:tool_call>',
      right(run({ text: '\na\n' })),
    ],
    ['think tags left in by the engine', '<think>Hm.</think>\n\nHi.', { reasoning: 'Hm.', content: 'Hi.' }],
  ])
  cases('seed-oss', [
    [
      'Python containers',
      "<seed:tool_call>\n<function=run>\n<parameter=at>{'k': [None, True, \"it's\", 'a\\nb', (1, 2)]}</parameter>\n</function>\n</seed:tool_call>",
      right(run({ at: { k: [null, true, "it's", 'a\nb', [1, 2]] } })),
    ],
  ])
})

describe('models that borrow a format', () => {
  it.each([
    ['ibm-granite/granite-4.0-h-small', '<|end_of_text|>'],
    ['inclusionAI/Ling-3.0-flash', '<|role_end|>'],
    ['poolside/Laguna-XS.2', '</assistant>'],
  ])('%s ends its turn with %s', (model, stop) => {
    expect(read(undefined, `Hi.${stop}`, { model }).content).toBe('Hi.')
  })
})

describe('Mistral', () => {
  cases('mistral', [
    ['spaces', '[TOOL_CALLS] run[ARGS] {"text": "a"} [TOOL_CALLS]  ping[ARGS]{}</s>', right(run(), ping)],
    [
      'a space before the array',
      '[TOOL_CALLS] [{"arguments": {"name": "x"}, "name": "run"}]</s>',
      right(run({ name: 'x' })),
    ],
    ['an array that is not closed', '[TOOL_CALLS][{"name": "ping", "arguments": {}}', tolerated(ping)],
    [
      'prose after the array',
      '[TOOL_CALLS][{"name": "ping", "arguments": {}}] Done [1].',
      { content: ' Done [1].', toolCalls: [ping] },
    ],
    ['think tags as text', '<think>Hm.</think>Use <think> so.', { reasoning: 'Hm.', content: 'Use <think> so.' }],
    [
      'text tags inside special ones',
      '[THINK]A </think> tag.[/THINK]Hi.',
      { reasoning: 'A </think> tag.', content: 'Hi.' },
    ],
  ])
})

describe('Llama 3', () => {
  const json = '{"name": "run", "parameters": {"text": "a"}}'
  cases('llama-3', [
    [
      "the maker's spelling",
      '<|python_tag|>{\n    "type": "function",\n    "name": "run",\n    "parameters": {"text": "a"}\n}<|eom_id|>',
      right(run()),
    ],
    ['calls on lines of their own', `${json}\n${json}`, tolerated(run(), run())],
    ['a semicolon at the end', `${json};`, tolerated(run())],
    ['parameters first', '{"parameters": {"text": "a"}, "name": "run"}', right(run())],
    ['a tagged call to an undeclared tool', `<|python_tag|>${json}`, mended(run()), { tools: [tools[1]] }],
    ['code for the interpreter', '<|python_tag|>def f(n):\n  return n<|eom_id|>', text('def f(n):\n  return n')],
    prose('a declared name with no parameters', '{"name": "run", "age": 3}'),
    prose('a call inside other JSON', `{"example": ${json}}`),
    prose('a call inside a sentence', `Send ${json} to it.`),
    prose('JSON that breaks off', '{"name": "ru'),
    prose('a call, with no tools', json, { tools: [] }),
  ])
})

describe('Python calls', () => {
  const call = (inside) => `<|tool_call_start|>[run(${inside})]<|tool_call_end|>`
  cases('pythonic', [
    [
      'both spellings at any depth',
      call('at={\'a\': [True, false, None, null,], "b": (1, -2.5e3),},'),
      right(run('{"at":{"a":[true,false,null,null],"b":[1,-2.5e3]}}')),
    ],
    ['escapes', call(String.raw`text='\\ \' \" \t \n \d \x41 \u00e9'`), right(run({ text: '\\ \' " \t \n \\d A é' }))],
    ['a raw line break', call("text='a\nb'"), tolerated(run({ text: 'a\nb' }))],
    ['three quotes', call('text="""a "b", c"""'), tolerated(run({ text: 'a "b", c' }))],
    [
      'numbers that JSON spells otherwise',
      call('at={"a": [.5, 5., +1, 1_000]}'),
      tolerated(run('{"at":{"a":[0.5,5.0,1,1000]}}')),
    ],
    ['an expression is not evaluated', call('count=1+1'), mended(run({ count: '1+1' }))],
    ['spacing', '[ run( text = "a" ) ,\n ping( ) , ]', right(run(), ping)],
    ['an echo after the closer', `${call('text="a"')}[run(text="a")]<|tool_call_end|>`, tolerated(run())],
    ['JSON as Llama 3 writes it', '{"name": "run", "parameters": {"text": "a"}}', tolerated(run())],
    prose('a list of an undeclared function', '[len(x) for x in y]'),
    prose('a link with a declared name', '[run](https://example.org)'),
    prose('a list, with no tools', '[run(text="a")]', { tools: [] }),
  ])
})
