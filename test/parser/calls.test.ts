import { describe, expect } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import {
  check,
  eventsOf,
  except,
  inEach,
  marked,
  named,
  ping,
  rawValued,
  read,
  run,
  spell,
  spellCalls,
  swap,
  thinking,
  thinkTagged,
  tools,
  upTo,
} from './support.ts'

const full = run({ text: 'a b', count: 12, tags: ['x', 'y'], at: { k: true } })
const names = ({ toolCalls }) => toolCalls.map(({ name }) => name)

describe('a turn that is cut', () => {
  const turn = { reasoning: 'Hm.', content: 'Wait.', toolCalls: [full, ping, run()] }
  const sayable = (format) => (marked.includes(format) ? turn : { toolCalls: turn.toolCalls })

  inEach(mainFormats, 'at any point by the limit invents nothing', (format) => {
    const text = spell(format, sayable(format))
    const whole = read(format, text).toolCalls
    for (let end = 0; end <= text.length; end++) {
      const prefix = text.slice(0, end)
      const { toolCalls, cutCall, finishReason } = read(format, prefix, { finishReason: 'length' })
      expect(finishReason).toBe('length')
      for (const [index, call] of toolCalls.entries())
        expect([call.name, call.arguments], prefix).toEqual([whole[index].name, whole[index].arguments])
      if (!cutCall) continue
      const { name, arguments: json } = whole[toolCalls.length]
      expect([cutCall.name, cutCall.arguments], prefix).toEqual([name, json.slice(0, cutCall.arguments.length)])
    }
  })

  inEach(marked, 'inside a call leaves no markup in the answer', (format) => {
    const text = spell(format, turn)
    for (let end = text.indexOf('run'); end <= text.length; end++) {
      // No limit falls inside a special token, and the start of one could be text.
      if (/<(\|\w*\|?)?$/.test(text.slice(0, end))) continue
      const { reasoning, content } = read(format, text.slice(0, end), { finishReason: 'length' })
      expect([reasoning, content], text.slice(0, end)).toEqual(['Hm.', 'Wait.'])
    }
  })

  inEach(mainFormats, 'inside a value is cut, whatever the engine says', (format) => {
    const text = spell(format, { toolCalls: [full] })
    for (const prefix of [upTo(text, ' b'), `${upTo(text, '12')}1`]) {
      for (const finishReason of ['stop', 'tool_calls', 'length', 'abort'])
        check(format, prefix, { cut: 'run' }, { finishReason })
    }
  })

  inEach(mainFormats, 'at any point never runs part of a value', (format) => {
    const text = spell(format, { toolCalls: [full] })
    for (let end = 0; end < text.length; end++) {
      for (const call of read(format, text.slice(0, end)).toolCalls) {
        const values = JSON.parse(call.arguments)
        expect(call.name).toBe('run')
        for (const key in values) expect(values[key], text.slice(0, end)).toEqual(full.arguments[key])
      }
    }
  })

  inEach(mainFormats, 'by a stop token inside a string does not run', (format) => {
    const message = read(format, `${upTo(spell(format, { toolCalls: [full] }), ' b')}${format.stops[0]}`)
    expect([message.toolCalls, message.cutCall?.name, message.finishReason]).toEqual([[], 'run', 'length'])
  })

  inEach(mainFormats, 'after its calls keeps them, and the reason', (format) => {
    for (const finishReason of ['length', 'content_filter'])
      check(format, spell(format, { toolCalls: [run()] }), { toolCalls: [run()] }, { finishReason })
  })
})

describe('a call that lacks only its closers', () => {
  inEach(
    marked.filter(({ call }) => call.close),
    'is finished at stop',
    (format) => {
      const text = spellCalls(format, run())
      const open = text.slice(0, text.lastIndexOf(format.call.close))
      for (const end of ['', '\n', ...format.stops]) check(format, open + end, { toolCalls: [run()], flagged: 'maybe' })
    },
  )

  inEach(
    marked.filter(({ call }) => call.close),
    'is finished by the next call',
    (format) => {
      const text = swap(spellCalls(format, run(), ping), format.call.close, '')
      check(format, text, { toolCalls: [run(), ping], flagged: 'maybe' })
    },
  )

  inEach(
    mainFormats.filter(({ section }) => section),
    'is finished without the closer of its section',
    (format) => {
      const text = spellCalls(format, run(), ping).slice(0, -format.section.close.length)
      for (const end of ['', format.stops[0]]) check(format, text + end, { toolCalls: [run(), ping], flagged: 'maybe' })
    },
  )
})

describe('a forgotten marker', () => {
  inEach(rawValued, "a value's closer, before a line that opens a declared key", (format) => {
    const { close, separator } = format.call.body
    const turn = { toolCalls: [run({ text: 'a', count: 1 })] }
    check(format, swap(spell(format, turn), close, separator ? '' : '\n'), { ...turn, flagged: true })
  })

  inEach(rawValued, "a value's closer, before the call's", (format) => {
    for (const toolCalls of [[run()], [run(), ping], [run({ count: 1 })], [run({ tags: ['x'] })]]) {
      const text = swap(spell(format, { toolCalls }), format.call.body.close, '')
      for (const end of ['', format.stops[0]]) check(format, text + end, { toolCalls, flagged: true })
    }
  })

  const bare = {
    'qwen3-coder': '<tool_call>\n',
    'seed-oss': '<seed:tool_call>\n',
    'gemma-4': '<|tool_call>',
    ...Object.fromEntries(
      named('deepseek-v3.2', 'deepseek-v4', 'deepseek-v4.1', 'minimax-m2').map(({ id, section }) => [id, section.open]),
    ),
  }
  const forgetful = named(...Object.keys(bare))
  const withoutOpener = (format, ...calls) => swap(spellCalls(format, ...calls), bare[format.id], '')

  inEach(forgetful, 'the opener, of a call that closes and is declared', (format) => {
    check(format, `Wait.\n${withoutOpener(format, run(), ping)}`, {
      content: 'Wait.',
      toolCalls: [run(), ping],
      flagged: true,
    })
    check(format, withoutOpener(format, run()), { toolCalls: [run()], flagged: true }, { tools: undefined })
  })

  inEach(forgetful, 'the opener, of a call that is not declared', (format) => {
    const message = read(format, withoutOpener(format, { name: 'other', arguments: { text: 'abc' } }))
    expect([message.toolCalls, message.cutCall, message.finishReason]).toEqual([[], undefined, 'stop'])
    expect(message.content).toMatch(/other.*abc/s)
  })

  inEach(forgetful, 'the opener, of a call that never closes', (format) => {
    const text = upTo(withoutOpener(format, run({ text: 'abc def' })), ' def')
    expect(eventsOf(format, [text]).filter(({ type }) => type.startsWith('call-'))).toEqual([])
    expect(read(format, text).content).toContain('abc')
  })
})

describe('a call inside reasoning', () => {
  const inside = { startsIn: 'reasoning' }
  const drafting = [...thinkTagged, ...named('kimi-k3')]
  const real = { reasoning: 'Look.', toolCalls: [run(), ping], flagged: 'maybe' }
  const thought = (format) => `Look.\n${spellCalls(format, run(), ping).trim()}`
  const answered = (format, turn) => swap(spell(format, { reasoning: '@', ...turn }), `${format.reasoning.open}@`, '')

  inEach(drafting, 'is real if reasoning never closes', (format) => {
    for (const end of ['', '\n', format.stops[0]]) check(format, thought(format) + end, real, inside)
    check(format, format.reasoning.open + thought(format), real)
  })

  inEach(drafting, 'is real if nothing follows the closer', (format) => {
    for (const end of ['', '\n', format.stops[0]])
      check(format, thought(format) + answered(format, {}) + end, real, inside)
  })

  inEach(thinkTagged, 'is real with more text after it, if reasoning never closes', (format) => {
    const message = read(format, `${thought(format)}\nThat should do.`, inside)
    expect(names(message)).toEqual(['run', 'ping'])
    expect(message.reasoning + message.content).toMatch(/^Look\.\s*That should do\.$/)
  })

  const drafts = {
    'an answer follows': (format) => [answered(format, { content: 'No.' }), { content: 'No.' }],
    'it is repeated': (format) => [answered(format, { toolCalls: [run()] }), { toolCalls: [run()] }],
    'the limit cuts the turn': () => ['', {}, 'length'],
    'the limit cuts the turn after the closer': (format) => [format.reasoning.close, {}, 'length'],
  }
  for (const [when, make] of Object.entries(drafts)) {
    inEach(drafting, `is a draft if ${when}`, (format) => {
      const [rest, expected, finishReason] = make(format)
      const options = { ...inside, finishReason }
      const draft = { reasoning: thought(format), flagged: ['draft-call'] }
      check(format, thought(format) + rest, { ...draft, ...expected }, options)
    })
  }

  inEach(thinkTagged, 'that breaks off does not swallow the answer', (format) => {
    const text = `Try ${upTo(spellCalls(format, run({ text: 'abc def' })), ' def')}… no.`
    for (const turn of [
      { content: 'No.', toolCalls: [] },
      { content: '', toolCalls: [ping] },
    ]) {
      const message = read(format, text + answered(format, turn), inside)
      expect([message.content, names(message), message.cutCall]).toEqual([turn.content, names(turn), undefined])
    }
  })

  inEach(thinkTagged, 'may hold the closer of reasoning in a value', (format) => {
    const call = run({ text: `a ${format.reasoning.close.trim()} b` })
    check(format, `Look.${spellCalls(format, call)}`, { ...real, toolCalls: [call] }, inside)
  })

  inEach(thinkTagged, 'obeys the request', (format) => {
    for (const options of [{ tools: [] }, { toolChoice: 'none' }]) {
      const { toolCalls, finishReason, content } = read(format, thought(format), { ...inside, ...options })
      expect([toolCalls, finishReason, content]).toEqual([[], 'stop', ''])
    }
  })
})

describe('the request', () => {
  const other = { name: 'other', arguments: { text: 'a' } }

  inEach(mainFormats, 'with no list of tools declares every name', (format) => {
    check(format, spell(format, { toolCalls: [other] }), { toolCalls: [other] }, { tools: undefined })
  })

  inEach(marked, 'gets a call to an undeclared tool, flagged', (format) => {
    const toolCalls = [run(), other, ping]
    check(format, spell(format, { toolCalls }), { toolCalls, flagged: true })
  })

  inEach(mainFormats, 'with no tools gets no call and no control token', (format) => {
    const text = spell(format, { toolCalls: [run({ text: 'abc' })] })
    const events = eventsOf(format, text.split(''), { tools: [] })
    expect(events.filter(({ type }) => type.startsWith('call-'))).toEqual([])
    const { content, diagnostics, finishReason } = read(format, text, { tools: [] })
    expect(finishReason).toBe('stop')
    expect(content + JSON.stringify(diagnostics)).toContain('abc')
    for (const token of format.controls) expect(content).not.toContain(token)
  })

  inEach(
    named('qwen3', 'qwen3-coder', 'glm-4.5', 'glm-4.7', 'minimax-m2', 'seed-oss', 'llama-3'),
    'with no tools keeps plain markup as content',
    (format) => {
      const content = `${format.id === 'llama-3' ? '' : 'So:\n'}${spellCalls(format, run())}\nSee?`
      check(format, content, { content, flagged: 'maybe' }, { tools: [] })
      check(format, content, { content, flagged: 'maybe' }, { tools: [], toolChoice: 'auto' })
    },
  )

  inEach(marked, 'that forbids calls drops them, whole or cut, and quotes them', (format) => {
    const text = spell(format, { content: 'Wait.', toolCalls: [run({ text: 'abc def' })] })
    for (const output of [text, upTo(text, ' def')]) {
      const { diagnostics } = check(format, output, { content: 'Wait.', flagged: true }, { toolChoice: 'none' })
      expect(JSON.stringify(diagnostics)).toContain('abc')
    }
  })

  inEach(thinking, 'may have stop strings, which end only the answer', (format) => {
    const stop = ['END', '\n\n']
    const turn = { reasoning: 'The END\n\nof it.', content: 'EN', toolCalls: [run({ text: 'END' })] }
    check(format, spell(format, { ...turn, toolCalls: [] }), { ...turn, toolCalls: [] }, { stop })
    check(format, spell(format, turn), turn, { stop })
    check(
      format,
      spell(format, { ...turn, content: 'One END two' }),
      { reasoning: turn.reasoning, content: 'One ' },
      { stop },
    )
  })

  inEach(thinking, 'may force calls as plain JSON, after reasoning', (format) => {
    const forced = (content) => spell(format, { reasoning: 'Hm.', content })
    const list = '[{"name": "run", "parameters": {"text": "a"}}, {"name": "ping", "parameters": {}}]'
    check(
      format,
      forced(list),
      { reasoning: 'Hm.', toolCalls: [run(), ping] },
      { jsonCalls: true, toolChoice: 'required' },
    )
    check(format, list, { toolCalls: [run(), ping] }, { jsonCalls: true, toolChoice: 'required' })
    check(format, '{"text": "a"}', { toolCalls: [run()] }, { jsonCalls: true, toolChoice: tools[0] })
  })
})

describe('ids', () => {
  const idsOf = (format) =>
    read(format, spell(format, { toolCalls: [run(), run(), ping] })).toolCalls.map(({ id }) => id)

  inEach(except(mainFormats, 'kimi-k2'), 'are unique across turns', (format) => {
    expect(new Set(Array.from({ length: 50 }, () => idsOf(format)).flat()).size).toBe(150)
  })

  inEach(named('mistral'), 'are nine letters or digits', (format) => {
    for (const id of idsOf(format)) expect(id).toMatch(/^[a-zA-Z0-9]{9}$/)
  })

  const given = [
    [
      'kimi-k2',
      '<|tool_calls_section_begin|><|tool_call_begin|>functions.run:17<|tool_call_argument_begin|>{}<|tool_call_end|>',
      'functions.run:17',
    ],
    [
      'kimi-k2',
      '<|tool_calls_section_begin|><|tool_call_begin|> run:3 <|tool_call_argument_begin|>{}<|tool_call_end|>',
      'run:3',
    ],
    ['mistral', '[TOOL_CALLS]run[CALL_ID]abcdefgh1[ARGS]{}', 'abcdefgh1'],
    ['mistral', '[TOOL_CALLS][{"id": "abcdefgh1", "name": "run", "arguments": {}}]', 'abcdefgh1'],
  ]
  for (const [format, text, id] of given) {
    inEach(named(format), `are the model's in ${text}`, () => {
      expect(read(format, text).toolCalls).toEqual([{ id, name: 'run', arguments: '{}' }])
    })
  }
})
