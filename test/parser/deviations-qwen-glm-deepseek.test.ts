// Shapes that models really write, beyond those in fixtures/: Qwen, GLM and DeepSeek.
import { describe, expect, it } from 'vitest'
import {
  answer,
  cases,
  check,
  dsml,
  inEach,
  lookAlike,
  mended,
  ping,
  prose,
  read,
  right,
  run,
  spellCalls,
  swap,
  tolerated,
  two,
} from './support.ts'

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
      { toolCalls: [ping], flagged: ['dropped-call'] },
    ],
    lookAlike('an answer that looks like a call', '{"name": "run", "arguments": {"text": "a"}}'),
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
    [
      'no function closer before the next function',
      xml('<parameter=text>\na\n</parameter>\n<function=ping>'),
      mended(run(), ping),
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
    ['a Python literal', xml("<parameter=at>\n{'k': True}\n</parameter>"), mended(run({ at: { k: true } }))],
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
    ['a stray beginning', 'a<｜begin▁of▁sentence｜>b', answer('ab')],
    [
      'an invented result',
      'a<｜tool▁outputs▁begin｜><｜tool▁output▁begin｜>b<｜tool▁output▁end｜><｜tool▁outputs▁end｜>',
      answer('ab'),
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
      mended(run({ text: 'a', count: 1 })),
    ],
    ['a block opener cut by the limit', 'Hi.\n\n<｜DSML｜tool_c', answer('Hi.'), { finishReason: 'length' }],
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

describe('a model that spells its format its own way', () => {
  const call = '<tool_call>\n<function=run>\n<parameter=text>\na\n</parameter>\n</function>\n</tool_call>'
  cases('qwen3-coder', [
    ['MiMo-V2.5 frames no value', call, right(run({ text: '\na\n' })), { model: 'XiaomiMiMo/MiMo-V2.5-Pro' }],
    ['so does its alias', call, right(run({ text: '\na\n' })), { format: 'mimo' }],
    ['MiMo-V2-Flash is read as Qwen is', call, right(run({ text: 'a' })), { model: 'XiaomiMiMo/MiMo-V2-Flash' }],
  ])
  cases('glm-4.7', [
    ['the alias of Laguna knows its tag', 'Hi.</assistant>', { content: 'Hi.' }, { format: 'laguna' }],
    ['Laguna ends its turn with a tag', 'Hi.</assistant>', { content: 'Hi.' }, { model: 'poolside/Laguna-XS.2' }],
    prose('from GLM, that tag is text', 'Hi.</assistant>', { model: 'zai-org/GLM-4.7' }),
  ])
})
