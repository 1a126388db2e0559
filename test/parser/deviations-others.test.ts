// Shapes that models really write, beyond those in fixtures/: the other families.
import { describe, expect, it } from 'vitest'
import { answer, cases, lookAlike, mended, ping, prose, read, right, run, tolerated, tools, two } from './support.ts'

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
    ['a channel with no name', '<|channel>Hm.<channel|>Hi.', { reasoning: 'Hm.', ...answer('Hi.') }],
    ['an empty thought after the answer', 'Hi.<|channel>thought\n<channel|>', answer('Hi.')],
    [
      'several thoughts',
      '<|channel>thought\nOne.\n<channel|><|channel>thought\nTwo.\n<channel|>Hi.',
      { reasoning: 'One.\n\nTwo.', ...answer('Hi.') },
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
    ['code for the interpreter', '<|python_tag|>def f(n):\n  return n<|eom_id|>', answer('def f(n):\n  return n')],
    prose('a declared name with no parameters', '{"name": "run", "age": 3}'),
    lookAlike('a call inside other JSON', `{"example": ${json}}`),
    lookAlike('a call inside a sentence', `Send ${json} to it.`),
    prose('a mention of the function tags', 'Use <function=foo> and </function> so.'),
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
