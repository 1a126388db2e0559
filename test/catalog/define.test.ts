import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { catalog } from '../../parsers/index.ts'
import * as api from '../../src/index.ts'
import { anyOutput } from '../parser/properties.mjs'
import { check, eventsOf, inEach, named, ping, read, run, spell, tools, upTo } from '../parser/support.ts'

const { defineFormat, envelope, json, keywords, nested, OptionsError, record, tagged } = api

const base = {
  id: 'acme',
  turn: '<|bot|>',
  stops: ['<|done|>'],
  reasoning: { open: '<muse>', close: '</muse>' },
  call: { open: '<use tool="{name}">', close: '</use>', body: json() },
}
const pairs = (open, close, separator) => tagged({ open, close, separator })

/** Formats unlike the built-in ones, each with its own way to say "Hm.", "Wait." and run({ text: 'a' }). */
const own = [
  [{}, '<muse>Hm.</muse>Wait.<use tool="run">{"text": "a"}</use>'],
  [
    {
      id: 'words',
      reasoning: { open: 'Thought: ', close: '\nAnswer: ' },
      call: { open: '\nAction: {name}\nAction Input: ', close: '', body: json() },
    },
    'Thought: Hm.\nAnswer: Wait.\nAction: run\nAction Input: {"text": "a"}',
  ],
  [
    {
      id: 'fenced',
      call: {
        before: '\n',
        separator: '\n',
        open: '```tool\n',
        close: '\n```',
        body: envelope({ name: 'tool', arguments: 'input' }),
      },
    },
    '<muse>Hm.</muse>Wait.\n```tool\n{"tool": "run", "input": {"text": "a"}}\n```',
  ],
  [
    {
      id: 'symmetric',
      reasoning: { open: '%%%', close: '%%%' },
      call: { open: '@@@{name}', close: '@@@', body: keywords() },
    },
    '%%%Hm.%%%Wait.@@@run(text="a")@@@',
  ],
  [
    {
      id: 'wide',
      reasoning: { open: '◁think▷', close: '◁/think▷' },
      call: { open: '⟦{name}⟧', close: '⟦/⟧', body: pairs('«{key}»', '«/»') },
    },
    '◁think▷Hm.◁/think▷Wait.⟦run⟧«text»a«/»⟦/⟧',
  ],
  [
    { id: 'emoji', reasoning: { open: '🤔', close: '💡' }, call: { open: '🔧{name}', close: '🏁', body: json() } },
    '🤔Hm.💡Wait.🔧run{"text": "a"}🏁',
  ],
  [
    {
      id: 'regex-like',
      reasoning: { open: '(*^', close: '$*)' },
      call: { open: '.+?{name}\\', close: '|$|', body: record({ quote: '~~' }) },
    },
    '(*^Hm.$*)Wait..+?run\\{text:~~a~~}|$|',
  ],
  [
    {
      id: 'array',
      section: { open: '<TOOLCALL>[', close: ']</TOOLCALL>' },
      call: { separator: ', ', open: '', close: '', body: envelope() },
    },
    '<muse>Hm.</muse>Wait.<TOOLCALL>[{"name": "run", "arguments": {"text": "a"}}]</TOOLCALL>',
  ],
  [
    {
      id: 'wrapped',
      content: { open: '<|START_RESPONSE|>', close: '<|END_RESPONSE|>', calls: 'instead' },
      controls: ['<|START_RESPONSE|>', '<|END_RESPONSE|>'],
      section: { open: '<|START_ACTION|>[', close: ']<|END_ACTION|>' },
      call: {
        separator: ',',
        open: '',
        close: '',
        body: envelope({ name: 'tool_name', arguments: 'parameters', id: 'tool_call_id' }),
      },
    },
    '<muse>Hm.</muse><|START_RESPONSE|>Wait.<|END_RESPONSE|><|START_ACTION|>[\n {"tool_call_id": "0", "tool_name": "run", "parameters": {"text": "a"}}\n]<|END_ACTION|>',
  ],
  [
    { id: 'calls inside the answer', content: { open: '<answer>', close: '</answer>', calls: 'inside' } },
    '<muse>Hm.</muse><answer>Wait.<use tool="run">{"text": "a"}</use></answer>',
  ],
  [
    {
      id: 'recipients',
      controls: ['<|start|>', '<|message|>', '<|eom|>'],
      messages: {
        open: '<|start|>assistant',
        terminators: ['<|message|>'],
        close: ['<|eom|>'],
        header: { recipient: 'to=', kinds: { 'to=self': 'reasoning', 'to=user': 'content' } },
      },
      reasoning: { open: ' to=self<|message|>', close: '<|eom|>' },
      content: { open: ' to=user<|message|>', close: '<|eom|>' },
      call: {
        open: ' to={name}<|message|><x:invoke name="{name}">\n',
        close: '\n</x:invoke>',
        body: pairs('<x:parameter name="{key}">', '</x:parameter>', '\n'),
      },
    },
    ' to=self<|message|>Hm.<|eom|><|start|>assistant to=user<|message|>Wait.<|eom|><|start|>assistant to=run<|message|><x:invoke name="run">\n<x:parameter name="text">a</x:parameter>\n</x:invoke>',
  ],
  [
    {
      id: 'elements',
      call: {
        open: '<call name="{name}">',
        close: '</call>',
        body: nested({ open: '<x:{key}>', close: '</x:{key}>', item: 'li' }),
      },
    },
    '<muse>Hm.</muse>Wait.<call name="run"><x:text>a</x:text></call>',
  ],
  [
    {
      id: 'lines',
      call: {
        before: '\n',
        separator: '\n',
        open: '#call {name}\n',
        close: '\n#end',
        body: pairs('#arg {key}\n', '\n#endarg', '\n'),
      },
    },
    '<muse>Hm.</muse>Wait.\n#call run\n#arg text\na\n#endarg\n#end',
  ],
  [
    {
      id: 'verbatim',
      call: {
        ...base.call,
        body: tagged({ open: '<p k="{key}">', close: '</p>', verbatim: { open: '<[', close: ']>' } }),
      },
    },
    '<muse>Hm.</muse>Wait.<use tool="run"><p k="text"><[a]></p></use>',
  ],
  [
    { id: 'quotes all', call: { ...base.call, body: record({ quote: '~~', quotesAll: true }) } },
    '<muse>Hm.</muse>Wait.<use tool="run">{text:~~a~~}</use>',
  ],
  [
    { id: 'unclosed section', section: { open: '<uses>', close: '' } },
    '<muse>Hm.</muse>Wait.<uses><use tool="run">{"text": "a"}</use>',
  ],
  [
    { id: 'answer on lines', content: { open: '<a>\n', close: '\n</a>', calls: 'instead', optional: true } },
    '<muse>Hm.</muse><a>\nWait.\n</a><use tool="run">{"text": "a"}</use>',
  ],
  [
    {
      id: 'hy3',
      section: { open: '<tool_calls:o>\n', close: '\n</tool_calls:o>' },
      call: {
        separator: '\n',
        open: '<tool_call:o>{name}<tool_sep:o>\n',
        close: '\n</tool_call:o>',
        body: pairs('<arg_key:o>{key}</arg_key:o>\n<arg_value:o>', '</arg_value:o>', '\n'),
      },
    },
    '<muse>Hm.</muse>Wait.<tool_calls:o>\n<tool_call:o>run<tool_sep:o>\n<arg_key:o>text</arg_key:o>\n<arg_value:o>a</arg_value:o>\n</tool_call:o>\n</tool_calls:o>',
  ],
]

describe.each(own.map(([more, sample]) => [more.id ?? base.id, more, sample]))(
  "a user's format: %s",
  (_, more, sample) => {
    const define = () => JSON.parse(JSON.stringify(defineFormat({ ...base, ...more })))

    it('reads its sample', () => {
      check(define(), `${sample}<|done|>`, {
        reasoning: 'Hm.',
        content: 'Wait.',
        toolCalls: [run()],
      })
    })

    it('reads back what it spells', () => {
      const format = define()
      const calls = [run({ text: ' "1"\n', count: 2, tags: ['x'] }), ping, run()]
      for (const turn of [
        { toolCalls: calls },
        { reasoning: 'Hm.', toolCalls: [ping] },
        { content: 'A ```js\nfence\n``` <b>' },
      ])
        check(format, spell(format, turn), turn)
    })

    it('takes its start from the prompt, and cuts a cut call', () => {
      const format = define()
      const text = upTo(spell(format, { reasoning: 'Hm.', toolCalls: [run({ text: 'ab^' })] }), 'b^').slice(
        format.reasoning.open.length,
      )
      check(format, text, { reasoning: 'Hm.', cut: 'run' }, { prompt: base.turn + format.reasoning.open })
    })

    it('holds up under any output', () => {
      fc.assert(anyOutput(api, define()), { seed: 1, numRuns: 60 })
    })
  },
)

describe('a declaration', () => {
  it.each(catalog)('survives JSON ($format.id $format.variant)', ({ format }) => {
    expect(defineFormat(JSON.parse(JSON.stringify(format)))).toEqual(format)
  })

  it('may have no calls', () => {
    const format = defineFormat({ ...base, call: undefined })
    check(format, '<muse>Hm.</muse><use tool="run">{}</use>', { reasoning: 'Hm.', content: '<use tool="run">{}</use>' })
    check(
      format,
      '<muse>Hm.</muse>{"text": "a"}',
      { reasoning: 'Hm.', toolCalls: [run()] },
      { jsonCalls: true, toolChoice: tools[0] },
    )
  })

  it('says which markers are reserved, whatever they look like', () => {
    const text = '<|use run>{}</use>'
    const call = { ...base.call, open: '<|use {name}>' }
    check(defineFormat({ ...base, call }), text, { content: text }, { tools: [] })
    check(defineFormat({ ...base, call, reserved: ['<|use'] }), text, { flagged: ['dropped-call'] }, { tools: [] })
  })

  it('lets the answer talk about a wrapper in plain text', () => {
    const format = defineFormat({ ...base, content: { open: '<response>', close: '</response>' } })
    const content = 'Wrap it in <response> and </response> tags.'
    check(format, `<muse>Hm.</muse><response>${content}</response>`, { reasoning: 'Hm.', content })
  })

  it.each([
    ['after', '<a></a>CALL'],
    ['inside', '<a>CALL</a>'],
    ['instead', 'CALL'],
  ])("may put calls %s the answer's wrapper", (calls, text) => {
    const format = defineFormat({ ...base, content: { open: '<a>', close: '</a>', calls } })
    expect(spell(format, { toolCalls: [ping] })).toBe(text.replace('CALL', '<use tool="ping">{}</use>'))
  })

  it('may route messages by a name on a line of its own', () => {
    const format = defineFormat({
      ...base,
      reasoning: undefined,
      messages: { open: '>>>', terminators: ['\n'], close: [], header: { kinds: { all: 'content', '\n': 'call' } } },
      call: { open: '{name}\n', close: '', body: json() },
    })
    const expected = { content: 'One.\nTwo.', toolCalls: [run(), ping] }
    check(format, 'all\nOne.\nTwo.>>>run\n{"text": "a"}>>>ping\n{}<|done|>', expected)
  })

  it('may route messages by functions, where data cannot', () => {
    const route = (header) => ({ kind: header.length % 2 === 0 ? 'reasoning' : 'content' })
    const messages = { open: '<|m|>', terminators: ['<|t|>'], close: ['<|e|>'], mayBeHeader: () => true, route }
    check(defineFormat({ ...base, messages }), 'aa<|t|>Hm.<|e|>a<|t|>Hi.', { reasoning: 'Hm.', content: 'Hi.' })
  })

  it.each([
    ['meta-llama/Llama-4-Scout', '<|python_start|>'],
    ['LiquidAI/LFM2-1.2B', '<|tool_call_start|>'],
    ['allenai/Olmo-3-7B-Instruct', '<function_calls>'],
  ])("of %s gives a grammar with no other family's markers", (model, own) => {
    const { request } = api.adjustRequest({ model, messages: [], tools, tool_choice: 'required' }, {})
    const markers = ['<|python_start|>', '<|tool_call_start|>', '<function_calls>']
    expect(markers.filter((marker) => JSON.stringify(request.response_format).includes(marker))).toEqual([own])
  })

  inEach(named('qwen3'), 'may vary a built-in format without changing it', (format) => {
    const variant = defineFormat({ ...format, id: 'variant', stops: ['<|halt|>'] })
    expect(read(variant, 'Hi.<|halt|>').content).toBe('Hi.')
    expect(read('qwen3', 'Hi.<|halt|>').content).toBe('Hi.<|halt|>')
  })

  it('may have no reasoning', () => {
    check(
      defineFormat({ ...base, reasoning: undefined }),
      '<muse>Hm.</muse>',
      { content: '<muse>Hm.</muse>' },
      { assume: 'reasoning' },
    )
  })

  it("may carry the model's ids, or shape its own", () => {
    const carried = defineFormat({ ...base, call: { ...base.call, open: '<use id="{id}" tool="{name}">' } })
    expect(read(carried, '<use id="u7" tool="ping">{}</use>').toolCalls[0].id).toBe('u7')
    for (const callId of ['{name}#{index}', ({ name, index }) => `${name}#${index}`])
      expect(read(defineFormat({ ...base, callId }), '<use tool="ping">{}</use>').toolCalls[0].id).toBe('ping#0')
  })
})

describe('a bad declaration throws at once, and says what to change', () => {
  const call = (more) => ({ call: { ...base.call, ...more } })
  it.each([
    [{ id: undefined }, /"id"/],
    [{ turn: undefined }, /"turn"/],
    [{ turn: [] }, /"turn"/],
    [{ stops: '<|done|>' }, /"stops".*list/],
    [{ stops: [''] }, /"stops\[0\]"/],
    [{ end: 3 }, /"end"/],
    [{ think: base.reasoning }, /"think".*"thinking"/],
    [{ aliases: 'acme2' }, /"aliases"/],
    [{ startsIn: 'thinking' }, /"startsIn"/],
    [{ reasoning: '<muse>' }, /"reasoning".*open/],
    [{ reasoning: { open: '<muse>' } }, /reasoning\.close/],
    [{ reasoning: { open: '', close: '</muse>' } }, /reasoning\.open/],
    [{ reasoning: { ...base.reasoning, also: { open: '<m>' } } }, /reasoning/],
    [{ section: { open: '<all>' } }, /section\.close/],
    [{ otherCalls: {} }, /otherCalls/],
    [{ otherCalls: [null] }, /call/i],
    [{ callId: 'call_' }, /callId/],
    [{ messages: {} }, /messages\.open/],
    [{ escapes: 'xml' }, /escapes/],
    [{ call: undefined, section: base.reasoning }, /"call"/],
    [call({ body: { kind: 'yaml' } }), /call\.body.*envelope/],
    [call({ body: { kind: 'record', quot: '~' } }), /call\.body\.quot.*quote/],
    [call({ body: { kind: 'tagged', open: '<{key} {kind}>', close: '</>' } }), /\{kind\}/],
    [{ content: { ...base.reasoning, calls: 'before' } }, /content\.calls/],
    [{ messages: { open: '>', terminators: [':'], close: [] } }, /messages\.header/],
    [call({ body: undefined }), /call\.body/],
    [call({ body: json }), /call\.body/],
    [call({ open: '<use>' }), /\{name\}/],
    [call({ open: '<use {tool}>' }), /\{tool\}/],
    [call({ open: '<use {name} {name}>' }), /\{name\}/],
    [call({ open: '{name}:' }), /marker/],
    [call({ open: '<muse>', body: envelope() }), /<muse>|reasoning/],
    [call({ seperator: '\n' }), /seperator/],
    [call({ separator: 1 }), /separator/],
    [call({ identify: 'name' }), /identify/],
    [call({ bent: { open: [''] } }), /call/],
  ])('%o', (fault, fix) => {
    expect(() => defineFormat({ ...base, ...fault })).toThrow(OptionsError)
    expect(() => defineFormat({ ...base, ...fault })).toThrow(fix)
  })

  it.each([
    [() => defineFormat(), /declaration/],
    [() => tagged(), /\{key\}/],
    [() => tagged({ open: '<arg>', close: '</arg>' }), /\{key\}/],
    [() => tagged({ open: '<arg {key}>', close: '' }), /close/],
    [() => tagged({ open: '<arg {key} {kind}>', close: '</arg>' }), /\{kind\}/],
    [() => nested({ open: '<{key}>', close: '</{key}>' }), /item/],
    [() => nested(), /"open"/],
    [() => record({}), /quote/],
    [() => envelope({ name: '' }), /name/],
  ])('%s', (make, fix) => {
    expect(make).toThrow(OptionsError)
    expect(make).toThrow(fix)
  })
})

describe('a marker that could be part of a value reads the same at every split', () => {
  it('when it begins with a letter', () => {
    const format = defineFormat({ ...base, call: { open: '<use {name}>', close: 'DONE', body: keywords() } })
    check(format, '<use run>(count=1DONE', { toolCalls: [run({ count: 1 })], flagged: true })
  })

  it('when it begins inside an escape', () => {
    const format = defineFormat({ ...base, stops: ['"END'] })
    const text = `<use tool="run">{"text": "${'x'.repeat(60)}\\"EN`
    const { toolCalls } = api.collect(eventsOf(format, [text, 'D"}</use>']))
    expect(toolCalls.map((call) => JSON.parse(call.arguments))).toEqual([{ text: `${'x'.repeat(60)}"END` }])
  })
})
