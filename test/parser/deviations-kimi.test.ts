// Shapes that models really write, beyond those in fixtures/: Kimi.
import { describe, expect, it } from 'vitest'
import { answer, cases, inThought, mended, ping, read, right, run, tolerated, tool } from './support.ts'

describe('Kimi K2', () => {
  const call = (id, json = '{"text": "a"}') =>
    `<|tool_call_begin|>${id}<|tool_call_argument_begin|>${json}<|tool_call_end|>`
  const section = (inside) => `<|tool_calls_section_begin|>${inside}<|tool_calls_section_end|>`
  cases('kimi-k2', [
    [
      'a call with no section ends reasoning',
      `Hm.${call('functions.run:0')}`,
      { reasoning: 'Hm.', ...tolerated(run()) },
      inThought,
    ],
    [
      'a second thought, after an opener that proved to be none',
      '<|tool_call_begin|>1<|tool_call_argument_begin|><|tool_call_section_end|>></think><think>\n',
      { reasoning: '<|tool_call_begin|>1<|tool_call_argument_begin|><|tool_call_section_end|>>', flagged: 'maybe' },
      { assume: 'content' },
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
    ['an empty section', `Hi.${section('')}`, answer('Hi.')],
    [
      'text between calls',
      section(`${call('functions.run:0')}And:${call('functions.run:1')}`),
      { content: 'And:', ...tolerated(run(), run()) },
    ],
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
      inThought,
    ],
    [
      'tools from an open response',
      tags('[response]Wait.[tools][call tool="ping" index="1"][/call][/tools]'),
      { content: 'Wait.', ...tolerated(ping) },
    ],
    [
      'no response opener',
      tags('Hm.[/think]Yes.[/response][/message]'),
      { reasoning: 'Hm.', ...answer('Yes.') },
      inThought,
    ],
    ['message closed from think', tags('Hm.[/message]'), { reasoning: 'Hm.', flagged: 'maybe' }, inThought],
    [
      'a response closer without its last token',
      '<|open|>response<|sep|>Yes.<|close|>response<|close|>message<|sep|>',
      answer('Yes.'),
    ],
    [
      'a message closer without its last token',
      '<|open|>response<|sep|>Yes.<|close|>response<|sep|><|close|>message<|end_of_msg|>',
      answer('Yes.'),
    ],
    [
      'a tag cut by the limit',
      'Hm.<|close|>thi',
      { reasoning: 'Hm.', flagged: 'maybe' },
      { ...inThought, finishReason: 'length' },
    ],
    [
      'an opener cut by the limit',
      'Hm.<|close|>think<|sep|><|open|>response',
      { reasoning: 'Hm.', flagged: 'maybe' },
      { ...inThought, finishReason: 'length' },
    ],
    [
      'a closer cut by the limit',
      '<|open|>response<|sep|>Yes.<|close|>response',
      answer('Yes.'),
      { finishReason: 'length' },
    ],
    [
      'a think tag inside the response',
      tags('Hm.[/think][response]One[think] two[/response]'),
      { reasoning: 'Hm.', ...answer('One two') },
      inThought,
    ],
    [
      'a repeated header',
      tags('[message role="assistant"][think]Hm.[/think][response]Yes.[/response]'),
      { reasoning: 'Hm.', ...answer('Yes.') },
    ],
  ])
})
