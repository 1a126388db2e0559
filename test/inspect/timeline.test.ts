import { describe, expect, test } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { renderTurn } from '../../src/format/index.ts'
import { collect, createParser, type ParseEvent } from '../../src/index.ts'
import { fieldsOf } from '../../src/inspect/fields.ts'
import { stateAt, stretchesOf } from '../../src/inspect/stretches.ts'
import { type Timeline, type TimelineInput, timelineOf } from '../../src/inspect/timeline.ts'
import { readCases } from '../../src/transcripts/read.ts'

const fixtures: (TimelineInput & { id: string })[] = []
for await (const turn of readCases('fixtures')) fixtures.push(turn)

const inPieces = (text: string, size: number) => text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? []
const textOf = (events: ParseEvent[], ...types: string[]) =>
  events.map((event) => (types.includes(event.type) && 'text' in event ? event.text : '')).join('')

/** The events so far after each step, from a parser with no trace. */
function untraced({ options, chunks = [], finishReason }: TimelineInput): ParseEvent[][] {
  const parser = createParser(options)
  let sofar: ParseEvent[] = []
  const add = (events: readonly ParseEvent[]) => (sofar = sofar.concat(events))
  return [...chunks.map((chunk) => add(parser.push(chunk))), add(parser.end(finishReason))]
}

/** The text that is shown in one of these states after a step. */
function shownAs(timeline: Timeline, step: number, ...states: string[]): string {
  const { text, received, settled } = timeline
  return stretchesOf(timeline, { start: 0, end: text.length }, [received[step], settled[step]])
    .map((part) =>
      'span' in part && states.includes(stateAt(timeline, part, step)) ? text.slice(part.start, part.end) : '',
    )
    .join('')
}

const turnOf = (options: object, chunks: string[]) => ({ options, chunks, text: chunks.join(''), finishReason: 'stop' })

test.each([4, 11])('prose is shown as settled just when a client has it, in deltas of %i', (size) => {
  const bare = (text: string) => text.replace(/\s/g, '')
  for (const fixture of fixtures) {
    const turn = { ...fixture, chunks: inPieces(fixture.text, size) }
    const timeline = timelineOf(turn)
    const sent = untraced(turn).map((events) => bare(textOf(events, 'reasoning', 'content')))
    const shown = sent.map((_, step) => bare(shownAs(timeline, step, 'reasoning', 'content')))
    expect.soft(shown, fixture.id).toEqual(sent)
  }
})

test('at each step the fields are the message that a client has', () => {
  for (const fixture of fixtures) {
    const turn = { ...fixture, chunks: inPieces(fixture.text, 4) }
    const fields = fieldsOf(timelineOf(turn))
    const had = untraced(turn).map((events) => {
      const { reasoning, content, toolCalls, cutCall, diagnostics } = collect(events)
      const calls = toolCalls.concat(cutCall ?? []).map((call) => call.arguments)
      return [reasoning, content, ...calls, ...diagnostics.map(({ message }) => message)].filter(Boolean).sort()
    })
    const shown = had.map((_, step) =>
      fields
        .flatMap((field) =>
          field.headingAt(step) && field.part !== 'finish' ? field.text.slice(0, field.lengthAt(step)) : '',
        )
        .filter(Boolean)
        .sort(),
    )
    expect.soft(shown, fixture.id).toEqual(had)
  }
})

describe.each(mainFormats.filter(({ call }) => call))('in $id', (format) => {
  // No markup holds a 7 or a Ж, so they can be counted on both sides.
  const values = { days: 77777, port: 'ЖЖ "Ж"\nЖ', either: 777, legs: [7, { to: 'ЖЖ' }], other: 7.7 }
  const properties = {
    days: { type: 'integer' },
    port: { type: 'string' },
    either: { type: ['string', 'integer'] },
    legs: { type: 'array' },
  }
  const tools = [{ type: 'function', function: { name: 'tide', parameters: { type: 'object', properties } } }]
  const text = renderTurn(format, { toolCalls: [{ name: 'tide', arguments: values }] })
  const count = (within: string) => within.match(/[7Ж]/g)?.length ?? 0

  test.each([{}, { holdCalls: true }])('values are held until a client has them, with %o', (more) => {
    for (const size of [1, 3, 7]) {
      const turn = turnOf({ format, tools, startsIn: 'content', ...more }, inPieces(text, size))
      const timeline = timelineOf(turn)
      const sent = untraced(turn).map((events) => count(textOf(events, 'call-arguments')))
      expect(sent.at(-1)).toBe(count(text))
      expect(sent.map((_, step) => count(text.slice(0, timeline.settled[step])))).toEqual(sent)
    }
  })
})

describe.each(mainFormats.filter(({ call }) => call))('what checkCalls found in $id', (format) => {
  const properties = { days: { type: 'integer' }, port: { type: 'string' }, legs: { type: 'array' } }
  const tools = [{ type: 'function', function: { name: 'f', parameters: { type: 'object', properties } } }]
  const calls = [
    { days: 1, port: 'Cork' },
    { days: 400, port: 'port', legs: [{ to: 'Vigo' }, { to: 'Oban' }] },
  ]
  const text = renderTurn(format, { toolCalls: calls.map((values) => ({ name: 'f', arguments: values })) })

  test('is marked where the model wrote it', () => {
    const checks = ['days', 'port', 'legs[1].to', 'legs[1].from'].map((argument) => ({
      code: 'schema-violation',
      message: '',
      call: 1,
      argument,
    }))
    const { findings } = timelineOf({
      ...turnOf({ format, tools, startsIn: 'content', holdCalls: true }, [text]),
      checks,
    })
    const [days, port, to, from] = findings.map(({ at }) => at)
    const at = (value: string) => ({ start: text.lastIndexOf(value), end: text.lastIndexOf(value) + value.length })
    expect([days, to]).toEqual([at('400'), at('Oban')])
    expect([text.slice(port.start, port.end), text.slice(days.end, port.start)]).toEqual([
      'port',
      expect.stringContaining('port'),
    ])
    expect(from.end).toBe(from.start)
    expect(from.start).toBeGreaterThanOrEqual(to.end)
  })
})

test('a name is held until its call starts', () => {
  const chunks = ['<tool_call>{"name": "ti', 'de', '"']
  const timeline = timelineOf(turnOf({ format: 'qwen3', startsIn: 'content' }, chunks))
  expect([1, 2].map((step) => shownAs(timeline, step, 'held'))).toEqual([chunks[0] + chunks[1], ''])
})

test('a digit that decides an opener is still held', () => {
  const tools = [{ type: 'function', function: { name: 'f', parameters: { properties: { n: { type: 'integer' } } } } }]
  const chunks = ['<tool_call>\n<function=f>\n<parameter=n>', '4', '2', '</parameter></function></tool_call>']
  const timeline = timelineOf(turnOf({ format: 'qwen3-coder', tools, startsIn: 'content' }, chunks))
  expect([1, 2, 3].map((step) => shownAs(timeline, step, 'held'))).toEqual(['4', '42', ''])
})

describe('under a wrong guess', () => {
  const call = (n: number) => `<tool_call>{"name": "f", "arguments": {"n": ${n}}}</tool_call>`
  const account = (...chunks: string[]) => {
    const timeline = timelineOf(turnOf({ format: 'qwen3', assume: 'content' }, chunks))
    const end = chunks.length
    const shown = fieldsOf(timeline).filter((field) => field.headingAt(end))
    return {
      timeline,
      calls: shown.filter(({ part }) => part === 'call').map(({ text }) => text),
      reasons: timeline.steps.flat().flatMap((event) => (event.type === 'finish' ? event.reason : [])),
      dropped: timeline.findings
        .filter(({ code }) => code === 'dropped-call')
        .map(({ at, step }) => [timeline.text.slice(at.start, at.end), step]),
    }
  }

  test.each([
    [['Maybe ', call(1), ' No.', '</think>', 'Six.'], [], 'stop', [[call(1), 3]]],
    [['Maybe ', call(1), '</think>', 'Six.'], [], 'stop', [[call(1), 3]]],
    [['Maybe ', call(1), '</think>', call(2)], ['{"n": 2}'], 'tool_calls', [[call(1), 3]]],
    [['Yes ', call(1), call(1), '</think>'], ['{"n": 1}'], 'tool_calls', [[call(1), 4]]],
    [['Yes ', call(1), '</think>'], ['{"n": 1}'], 'tool_calls', []],
  ])('%j has one account', (chunks, calls, reason, dropped) => {
    expect(account(...chunks)).toMatchObject({ calls, reasons: [reason], dropped })
  })

  test('text is shown as what it was taken for, until the guess is corrected', () => {
    const { timeline } = account('Maybe', call(1), 'No.', '</think>', 'Six.')
    const at = (step: number) =>
      ['content', 'reasoning', 'call', 'problem'].map((state) => shownAs(timeline, step, state))
    expect(at(2)).toEqual(['MaybeNo.', '', call(1), ''])
    expect(at(4)).toEqual(['Six.', 'MaybeNo.', '', call(1)])
  })
})

test('a character that is cut between deltas stays whole, and is held', () => {
  const timeline = timelineOf(turnOf({ format: 'qwen3', startsIn: 'content' }, ['a\ud83e', '\uddf5b']))
  expect([shownAs(timeline, 0, 'held'), shownAs(timeline, 0, 'ahead'), shownAs(timeline, 1, 'content')]).toEqual([
    '🧵',
    'b',
    'a🧵b',
  ])
})
