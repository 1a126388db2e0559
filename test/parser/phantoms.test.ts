// Calls that the model did not mean: shown in Markdown code, drafted in reasoning, or written after the turn's end.
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { spellings } from '../../src/catalog/detect.ts'
import { collect, createParser } from '../../src/index.ts'
import { isMarkup } from '../../src/scan/index.ts'
import { TOOLS, turn } from './generators.mjs'
import { cut } from './properties.mjs'
import {
  cases,
  check,
  codesOf,
  eventsOf,
  except,
  inEach,
  inThought,
  marked,
  named,
  ping,
  rawValued,
  read,
  run,
  spell,
  spellCalls,
  thinking,
  thinkTagged,
  unwrapped,
} from './support.ts'

const names = ({ toolCalls }) => toolCalls.map(({ name }) => name)
const answer = (format, content) => spell(format, { content })
const shown = (format, ...calls) => spellCalls(format, ...calls).trim()

describe('whatever the calls and the deltas', () => {
  // One format cannot tell null from an empty string.
  const anyCalls = turn.map(({ toolCalls }) => toolCalls.filter((call) => call.arguments.note !== null))
  const calls = anyCalls.filter((list) => list.length > 0)
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 4 })
  const code = fc.constantFrom(
    ['```\n', '\n```\n'],
    ['```xml\n', '\n```\n'],
    ['~~~\n', '\n~~~\n'],
    ['````md\n```\n', '\n```\n````\n'],
    ['1. So:\n   ```text title="a"\n   ', '\n   ```\n'],
    ['```\r\n# first\r\n\r\n', '\r\n```\r\n'],
    ['`', '` '],
    ['`` ', ' `` '],
    ['```', '``` '],
  )
  const around = fc.constantFrom(['I will not run it:\n', ''], ['', 'Not run.'], ['Use `a` or\n', 'as `b` says.'])
  const calling = spellings.filter(({ call }) => call)
  const isMarked = ({ section, call, messages }) => isMarkup(messages?.terminators[0] ?? (section ?? call).open)
  const holds = (format, property) => fc.assert(property, { seed: 13, numRuns: mainFormats.includes(format) ? 40 : 12 })
  const readIn = (format, text, lengths, options) =>
    collect(eventsOf(format, cut(text, lengths), { tools: TOOLS, ...options }))
  const delivered = ({ toolCalls }) =>
    toolCalls.map((call) => ({ name: call.name, arguments: JSON.parse(call.arguments) }))

  inEach(calling, 'none is delivered from code, and all are outside it', (format) =>
    holds(
      format,
      fc.property(calls, code, around, sizes, (toolCalls, [open, close], [before, after], lengths) => {
        const content = (before + open + shown(format, ...toolCalls) + close + after).trim()
        const message = readIn(format, answer(format, content), lengths)
        expect([message.content, message.toolCalls, message.cutCall]).toEqual([content, [], undefined])
        if (isMarked(format)) expect(codesOf(message)).toEqual(['quoted-call'])

        const outside = {
          content: isMarked(format) ? `${before + open}x${close + after}`.trim() : '',
          toolCalls,
        }
        expect(delivered(readIn(format, spell(format, outside), lengths))).toEqual(toolCalls)
      }),
    ),
  )

  // A message's header ends its reasoning, so those formats have no call inside a thought.
  const starts = [inThought, { assume: 'reasoning' }, { assume: 'content' }, { assume: 'content', holdDrafts: true }]
  inEach(
    calling.filter(({ reasoning, messages }) => reasoning && !messages),
    'none is delivered from an abandoned thought, and those after it are',
    (format) =>
      holds(
        format,
        fc.property(calls, anyCalls, fc.constantFrom(...starts), sizes, (drafts, toolCalls, start, lengths) => {
          const reasoning = `I could ${shown(format, ...drafts)} No, I must not.`
          const text = spell(format, { reasoning, toolCalls }).slice(format.reasoning.open.length)
          const message = readIn(format, text, lengths, start)
          expect(delivered(message)).toEqual(toolCalls)
          expect(message.finishReason).toBe(toolCalls.length > 0 ? 'tool_calls' : 'stop')
          const isHeld = start.assume !== 'content' || start.holdDrafts
          expect(codesOf(message)).toContain(isHeld ? 'draft-call' : 'dropped-call')
          if (start === inThought) expect(message.reasoning).toBe(reasoning)
        }),
      ),
  )
})

describe('a call in Markdown code', () => {
  const fenced = (format, ...calls) => `\`\`\`xml\n${shown(format, ...calls)}\n\`\`\``

  inEach(unwrapped, 'is real if the code is the whole answer', (format) => {
    const expected = { toolCalls: [run()], flagged: ['bent-markup'] }
    for (const text of [fenced(format, run()), `\`${shown(format, run())}\``, `\`\`\`\n${shown(format, run())}`])
      for (const options of [{}, { startsIn: undefined }])
        check(format, `\n${text}\n${format.stops[0]}`, expected, options)
  })

  inEach(except(unwrapped, 'llama-3'), 'is real in each of several fences that are the whole answer', (format) => {
    check(format, `${fenced(format, run())}\n\n${fenced(format, ping)}`, { toolCalls: [run(), ping], flagged: true })
  })

  inEach(marked, 'is real if the code never closes, whatever its values hold', (format) => {
    const toolCalls = [run({ text: 'a `b`\n```\nc\n```\n' }), ping]
    for (const content of ['See:\n```js\nlet a', 'It`s so.', 'Press ` to see.'])
      check(format, spell(format, { content, toolCalls }), { content, toolCalls })
  })

  inEach(except(unwrapped, 'llama-3'), 'is real after a stray backtick, though code follows it', (format) => {
    expect(names(read(format, `It\`s so.\n${shown(format, run())}\nI ran \`ls\`.`))).toEqual(['run'])
  })

  inEach(except(unwrapped, 'llama-3'), 'is real if a call is forced', (format) => {
    for (const toolChoice of ['required', { type: 'function', function: { name: 'run' } }])
      expect(names(read(format, `Here:\n${fenced(format, run())}\nDone.`, { toolChoice }))).toEqual(['run'])
  })

  it.each([
    ['llama-3', '{"name": "run", "parameters": {}}'],
    ['pythonic', '[run(text="a")]'],
  ])('is reported in %s, where it has no marker', (format, call) => {
    for (const content of [`So:\n\`\`\`json\n${call}\n\`\`\``, `Write \`${call}\`.`, `\`${call}\` is it.`]) {
      check(format, content, { content, flagged: [content.startsWith('`') ? 'quoted-call' : 'call-as-text'] })
      check(format, content.replace('run', 'Bob'), { content: content.replace('run', 'Bob') })
    }
  })

  inEach(marked, 'spares the real call after it', (format) => {
    const content = `Like so:\n${fenced(format, run())}`
    check(format, spell(format, { content, toolCalls: [ping] }), {
      content,
      toolCalls: [ping],
      flagged: ['quoted-call'],
    })
  })

  // DeepSeek-V3's call holds a fence of its own, which no span can hold.
  inEach(except(marked, 'deepseek-v3'), 'stays text if it breaks off', (format) => {
    const start = shown(format, run({ text: 'abc def' })).split(' def')[0]
    for (const content of [`It begins \`${start}\` and so on.`, `So:\n\`\`\`\n${start}…\n\`\`\`\nand so on.`])
      check(format, answer(format, content), { content, flagged: 'maybe' })
  })

  inEach(thinkTagged, 'stays text in reasoning that never closes', (format) => {
    const reasoning = `I could write\n${fenced(format, run())}\nbut no.`
    check(format, reasoning, { reasoning, flagged: ['quoted-call'] }, inThought)
  })

  it('stays text in a fence that the prompt opened', () => {
    const text = `${shown(named('qwen3')[0], run())}\n\`\`\`\nNot run.`
    expect(read('qwen3', text, { prompt: '<|im_start|>assistant\nSo:\n```\n' })).toMatchObject({
      content: text,
      toolCalls: [],
    })
  })
})

describe('Markdown as models write it', () => {
  const spelled = (format, text) =>
    text.replaceAll('F', '```').replace('X', shown(format, run())).replace('R', shown(format, ping))
  const talking = except(thinkTagged, 'pythonic')

  for (const text of [
    '1. Ex:\n   F xml\n   X\n   F\n2. ok',
    '1. Press ` key:\n   F\n   X\n   F\nok',
    '- Fxml\n  X\n  F',
    '> F\n> X\n> F',
    'Ex:\nFmd\n1. a\n    Fsh\n    ls\n    F\nX\nF\nNo.',
    'Ex:\nFmarkdown\nFsh\nls\nF\nX\nF\nNo.',
    'Ex:\nFpy\nnever closed\nFxml\nX\nF\nNo.',
    'Ex:\nFtext\nWrap it in F\nX\nF\nNo.',
    'Ex:\nF\nX\nFDone.',
    'Ex: Fxml\nXF\nNo.',
    'Use `X `here.',
    'Press the ` key. Then write `X` ok.',
    'It`s like (`X`) ok.',
  ])
    inEach(talking, `only shows a call in ${JSON.stringify(text)}`, (format) => {
      const content = spelled(format, text)
      check(format, content, { content, flagged: ['quoted-call'] })
    })

  for (const text of [
    'I strip the Fjson fence.\nR\nThen:\nF\nls\nF',
    'F xml\nR\nF',
    'Fxml title="a"\nR\nF',
    'Use `a\nR\nI ran `ls`.',
  ])
    inEach(talking, `means a call in ${JSON.stringify(text)}`, (format) => {
      expect(names(read(format, spelled(format, text)))).toEqual(['ping'])
    })

  for (const thought of ['Use Fjson fences.', 'Wrap it in F fences.', 'It`s so.', 'Press ` so.', 'So:\nF\nls'])
    inEach(thinking, `leaves the answer alone after the thought ${JSON.stringify(thought)}`, (format) => {
      const reasoning = spelled(format, thought)
      for (const text of ['Fjson\n{}\nF', 'F\n{}\nF', 'It`s `a`.', 'Ex:\nF\nX\nF\nNo.']) {
        const content = spelled(format, text)
        check(format, spell(format, { reasoning, content }), { reasoning, content, flagged: 'maybe' })
      }
    })

  it('does not keep the answer waiting long for a fence that reasoning left open', () => {
    const parser = createParser({ format: 'qwen3', startsIn: 'reasoning' })
    const events = cut(`So:\n\`\`\`\n</think>\`\`\`\n${'Words. '.repeat(400)}`, [5]).flatMap((delta) =>
      parser.push(delta),
    )
    expect(collect(events).content).toContain('Words.')
  })

  inEach(talking, 'shows a draft however long its fence is, and under any guess', (format) => {
    const long = spelled(format, `So:\nF\nX\n${'a\n'.repeat(2000)}F`)
    expect(names(read(format, long, inThought))).toEqual([])
    const first = `${spelled(format, 'F\nX\nF\n')}${format.reasoning.close}${shown(format, ping)}`
    expect(names(read(format, first, { assume: 'content' }))).toEqual(['ping'])
  })
})

describe('a marker that is talked about', () => {
  const tokensOf = (format) => [...format.stops, ...format.controls].filter((token) => !token.includes('{'))

  inEach(mainFormats, 'stays as written between backticks', (format) => {
    for (const marker of new Set([...tokensOf(format), ...format.markers])) {
      const text = `Both \`${marker}\` and \`a ${marker} b\` are markup.`
      const reasoning = format.reasoning ? text : ''
      check(format, spell(format, { reasoning, content: text }), { reasoning, content: text })
    }
  })

  inEach(thinking, 'stays as written in reasoning that is later closed, if it is a stop token', (format) => {
    const reasoning = `A turn ends in ${format.stops.join(' or ')} as a rule.`
    check(format, spell(format, { reasoning, content: 'So.' }), { reasoning, content: 'So.' })
  })

  cases('qwen3', [
    [
      'a fence that reasoning leaves open does not hide its closer',
      '<think>Try\n```\na\n</think>\n\nSo:\n```\nb\n```',
      { reasoning: 'Try\n```\na', content: 'So:\n```\nb\n```' },
    ],
    ['nor does a stray backtick', '<think>It`s</think>Use `b`.', { reasoning: 'It`s', content: 'Use `b`.' }],
    [
      'a fence in reasoning may show its closer',
      '<think>So\n```\n</think>\n```\nis it.</think>Yes.',
      { reasoning: 'So\n```\n</think>\n```\nis it.', content: 'Yes.' },
    ],
    ['a quoted closer corrects no guess', 'Write `</think>`.', { content: 'Write `</think>`.' }, { assume: 'content' }],
    [
      'a token that is dropped from a sentence is reported',
      'a <|im_start|> b',
      { content: 'a  b', flagged: ['bent-markup'] },
    ],
  ])
})

describe('a call inside reasoning', () => {
  inEach(thinkTagged, 'is a draft if the model thinks on past it', (format) => {
    const reasoning = `I could ${shown(format, run())} No, I must not.`
    check(format, spell(format, { reasoning }), { reasoning, flagged: ['draft-call'] })
  })

  inEach(thinkTagged, 'is real only if it is among the last things in reasoning that closes', (format) => {
    const reasoning = `I could ${shown(format, run())} but no.`
    const text = spell(format, { reasoning: `${reasoning}\n${shown(format, ping)}` })
    check(format, text, { reasoning, toolCalls: [ping], flagged: ['draft-call', 'call-in-reasoning'] })
  })

  inEach(thinkTagged, 'runs once if it is written twice', (format) => {
    const [first, again] = [run({ text: 'a', count: 1 }), run({ count: 1, text: 'a' })]
    for (const text of [`${shown(format, first)} yes ${shown(format, again)}`, shown(format, first, again)]) {
      const message = read(format, `x ${text}`, inThought)
      expect([names(message), codesOf(message)]).toEqual([['run'], ['call-in-reasoning', 'dropped-call']])
    }
    const unlike = shown(format, run({ count: 9007199254740992n }), run({ count: 9007199254740993n }))
    expect(names(read(format, `x ${unlike}`, inThought))).toEqual(['run', 'run'])
  })

  inEach(thinkTagged, 'runs once under a wrong guess too', (format) => {
    const message = read(format, `x ${shown(format, run(), run())}${format.reasoning.close}`, { assume: 'content' })
    expect(names(message)).toEqual(['run'])
  })
})

describe('holdDrafts', () => {
  const call = shown(named('qwen3')[0], run())
  const typesAfter = (text, options) =>
    createParser({ format: 'qwen3', holdDrafts: true, ...options })
      .push(text)
      .map(({ type }) => type)

  it('holds a call only while the start is a guess, and the model can think', () => {
    expect(typesAfter(`So ${call}`)).toEqual(['content'])
    expect(typesAfter(`<think>a</think>${call}`)).toContain('call-end')
    expect(typesAfter(call, { startsIn: 'content' })).toContain('call-end')
    expect(typesAfter(call, { model: 'Qwen/Qwen2.5-7B-Instruct' })).toContain('call-end')
  })

  cases(
    'qwen3',
    [
      ['a held call arrives at the end', `So.\n${call}`, { content: 'So.', toolCalls: [run()] }],
      ['and before a later thought', `${call}<think>a</think>`, { content: '<think>a</think>', toolCalls: [run()] }],
      ['and before a quoted closer', `${call}See \`</think>\`.`, { content: 'See `</think>`.', toolCalls: [run()] }],
    ].map((row) => [...row, { assume: 'content', holdDrafts: true }]),
  )
})

describe('a model that writes on past its stop token', () => {
  const NEXT = {
    harmony: '<|start|>functions.run to=assistant<|channel|>commentary<|message|>1<|end|><|start|>assistant',
  }
  const nextTurns = (format) =>
    NEXT[format.id]
      ? [NEXT[format.id]]
      : [[format.turn].flat()[0], `\n${format.newTurn[0].replace('{any}', '')}user\nGo on.`]

  inEach(mainFormats, 'ends there, and no later call runs', (format) => {
    for (const next of nextTurns(format))
      for (const finishReason of ['stop', 'length']) {
        const rest = format.stops[0] + next + spell(format, { toolCalls: [ping] })
        const flagged = ['run-on']
        check(format, answer(format, 'Six.') + rest, { content: 'Six.', flagged, finish: 'stop' }, { finishReason })
        const expected = { toolCalls: [run()], flagged, finish: 'tool_calls' }
        check(format, spell(format, { toolCalls: [run()] }) + rest, expected, { finishReason })
      }
  })

  inEach(thinkTagged, 'ends in its reasoning too', (format) => {
    const rest = format.stops[0] + [format.turn].flat()[0] + spell(format, { reasoning: 'b', toolCalls: [ping] })
    check(format, `a${rest}`, { reasoning: 'a', flagged: ['run-on'] }, inThought)
  })

  inEach(except(thinkTagged, 'pythonic'), 'ends there whatever it has left open', (format) => {
    const next = (turn) => format.stops[0] + [format.turn].flat()[0] + spell(format, { ...turn, toolCalls: [ping] })
    const namesIn = (text, options) => names(read(format, text, options))
    expect(namesIn(`So:\n\`\`\`\nls${next({ content: 'See:\n```sh\nx\n```' })}`)).toEqual([])
    expect(namesIn(`It\`s so.${next({ content: 'That`s it.' })}`)).toEqual([])
    expect(namesIn(`\`\`\`\n${shown(format, run())}\n\`\`\`${next({ content: 'Hello' })}`)).toEqual(['run'])
    expect(namesIn(`Hm ${shown(format, run())}${next({ reasoning: 'So.' })}`, inThought)).toEqual(['run'])
  })

  inEach([...rawValued, ...named('minimax-m3')], 'ends there after a call that lacks only its closer', (format) => {
    const call = shown(format, run()).split(format.call.close.trim())[0].trim()
    const text = call + format.stops[0] + [format.turn].flat()[0] + shown(format, ping)
    check(format, text, { toolCalls: [run()], flagged: ['bent-markup', 'run-on'] })
  })

  it.each([
    ['qwen3', '<think>Hm<|im_end|>\n<tool_response>\nok\n</tool_response>\n<think>So.</think>'],
    ['qwen3', 'Six.<|endoftext|>Human: Hi\n\nAssistant: '],
    [
      'harmony',
      '<|channel|>final<|message|>a<|end|><|start|>container.exec to=assistant<|message|>ok<|end|><|start|>assistant',
    ],
  ])('ends in %s before %j', (id, text) => {
    const message = read(id, text + shown(named(id)[0], ping))
    expect([names(message), codesOf(message)]).toEqual([[], ['run-on']])
  })

  it('has the rest quoted', () => {
    expect(read('glm-4.7', 'Six.<|user|>\nAnd seven?').diagnostics[0].message).toMatch(/: And seven\?$/)
    check('glm-4.7', 'Six.<|user|>\n<|endoftext|>', { content: 'Six.' })
  })
})
