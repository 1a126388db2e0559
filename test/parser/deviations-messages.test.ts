// Shapes that models really write, beyond those in fixtures/: Harmony and Inkling.
import { describe, expect, it } from 'vitest'
import { answer, cases, mended, ping, read, right, run, swap, tolerated } from './support.ts'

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
    ['the assistant as recipient', '<|channel|>commentary to=assistant<|message|>Hi.<|end|>', answer('Hi.')],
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
    ['free text for a channel', '<|channel|>my own analysis<|message|>Hi.<|end|>', answer('Hi.', true)],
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
    ['an empty channel', '<|channel|><|message|>Hi.<|end|>', answer('Hi.', true)],
    [
      'a channel for the role',
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>final<|message|>Hi.',
      { reasoning: 'Hm.', ...answer('Hi.') },
    ],
    ['no header at all', 'I must refuse<|end|>', answer('I must refuse')],
    ['no header, and a field for a first word', 'final answer: 4<|end|>', answer('final answer: 4')],
    ['no header, and code', 'to=5 is the bound', answer('to=5 is the bound')],
    [
      'text between messages',
      `<|channel|>analysis<|message|>Hm.<|end|>Well. ${final}Hi.`,
      { reasoning: 'Hm.', ...answer('Well. Hi.', true) },
    ],
    [
      'no end before the next message',
      `<|channel|>analysis<|message|>Hm.${final}Hi.`,
      { reasoning: 'Hm.', ...answer('Hi.') },
    ],
    ['a recipient in a body', `${final}Use to=functions.run here.`, answer('Use to=functions.run here.', false)],
    [
      'a header cut by the limit',
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>fin',
      { reasoning: 'Hm.', flagged: 'maybe' },
      { finishReason: 'length' },
    ],
    ['stripped tokens', 'analysisHm.assistantfinalHi.', answer('analysisHm.assistantfinalHi.', true)],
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
    ['end markers round an answer', `${END}408${END}`, answer('408')],
    ['end markers round an answer, with no tools', `${END}top-left${END}`, answer('top-left'), { tools: [] }],
    [
      'reasoning that resumes',
      `${THINK}One.${END}${MODEL}${TEXT}Two.${END}${MODEL}${THINK} Three.${END}${MODEL}${TEXT} Four.${END}`,
      { reasoning: 'One. Three.', content: 'Two. Four.' },
    ],
    ['an author', `${MODEL}helper${TEXT}Hi.${END}`, answer('Hi.', false)],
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
    ['a repeated kind in text', `${TEXT}${TEXT}Hi.${END}`, answer('Hi.')],
    ['a free-text call', `${MODEL}run<|content_invoke_tool_text|>ls -l${END}`, answer('ls -l', true)],
    ['a marker after bare JSON', '{"a": 1}<|begin_of_text|>', answer('{"a": 1}')],
    ['stripped tokens', `Hm.run${json}`, answer(`Hm.run${json}`, true)],
    [
      'a thought, then a call with its header',
      `${THINK}Hm.${MODEL}run${CALL}${json}${END}`,
      { reasoning: 'Hm.', ...tolerated(run()) },
    ],
  ])
})
