import { describe } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import {
  check,
  except,
  inEach,
  marked,
  named,
  ping,
  plainThinkTagged,
  rawValued,
  run,
  spell,
  spellCalls,
  thinking,
  unwrapped,
} from './support.ts'

const roundTrip = (format, turn, options) => check(format, spell(format, turn), turn, options)
const tokensOf = ({ stops, controls }) => [...stops, ...controls].filter((token) => !token.includes('{any}'))
/** The first marker of the section and of the call, where those are ordinary text. */
const plainOpeners = {
  qwen3: ['<tool_call>'],
  'qwen3-coder': ['<tool_call>', '<function=', '<parameter=text>'],
  'glm-4.5': ['<tool_call>', '<arg_key>'],
  'glm-4.7': ['<tool_call>', '<arg_key>'],
  'deepseek-v3.2': ['<｜DSML｜function_calls>'],
  'deepseek-v4': ['<｜DSML｜tool_calls>'],
  'deepseek-v4.1': ['<｜DSML｜ calls>'],
  'minimax-m2': ['<minimax:tool_call>', '<invoke name="run">'],
  'seed-oss': ['<seed:tool_call>', '<function=run>'],
  pythonic: ['<function_calls>', '[run]', 'run(text="a")'],
  'llama-3': ['<function=', '{"name": "run"}'],
}

describe('control tokens', () => {
  for (const [setting, options] of Object.entries({
    tools: {},
    'no tools': { tools: [] },
    'no list': { tools: undefined },
  })) {
    inEach(mainFormats, `every stop token is dropped, with ${setting}`, (format) => {
      const open = format.content?.open ?? ''
      for (const stop of format.stops)
        check(format, `${open}408${stop}\n`, { content: '408', flagged: 'maybe' }, options)
    })

    inEach(unwrapped, `none reaches the answer, with ${setting}`, (format) => {
      for (const token of tokensOf(format).filter((token) => token !== format.reasoning?.open.trim()))
        check(format, `Yes.${token}`, { content: 'Yes.', flagged: 'maybe' }, options)
    })
  }

  inEach(thinking, 'a stop token ends reasoning that never closed', (format) => {
    check(format, `Hm.${format.stops[0]}`, { reasoning: 'Hm.', flagged: 'maybe' }, { startsIn: 'reasoning' })
  })

  inEach(mainFormats, 'a turn may be empty', (format) => {
    check(format, '', {})
    check(format, format.stops[0], {})
    check(format, '', {}, { finishReason: 'length' })
  })
})

describe('markers in prose', () => {
  const mentioning = named(...Object.keys(plainOpeners))
  const sentences = (marker) => [
    `Write \`${marker}\` first.`,
    `The ${marker} tag opens a call, and that is all.`,
    `It starts with ${marker}`,
    `${marker}, then JSON.`,
    `Use:\n${marker}\nand then go on.`,
  ]

  for (const [setting, options] of Object.entries({ tools: {}, 'no list': { tools: undefined } })) {
    inEach(mentioning, `an opener with no call after it is text, with ${setting}`, (format) => {
      for (const content of plainOpeners[format.id].flatMap(sentences))
        check(
          format,
          content,
          { content, flagged: /(^|[`\n])run\(text=/.test(content) && !('tools' in options) },
          options,
        )
    })
  }

  inEach(except(mentioning, 'llama-3'), 'so it is in reasoning', (format) => {
    for (const reasoning of plainOpeners[format.id].flatMap(sentences)) roundTrip(format, { reasoning, content: 'Ok.' })
  })

  inEach(except(mentioning, 'llama-3'), 'a mention does not spoil the call after it', (format) => {
    for (const marker of plainOpeners[format.id]) {
      roundTrip(format, { content: `I will use ${marker} now.`, toolCalls: [run()] })
      roundTrip(format, { reasoning: `I will use ${marker} now.`, toolCalls: [run()] })
    }
  })

  inEach(plainThinkTagged, 'think tags are text once reasoning has closed', (format) => {
    const [open, close] = [format.reasoning.open.trim(), format.reasoning.close.trim()]
    for (const content of [
      `Use ${open} and ${close} so.`,
      `Only ${close} here.`,
      `Ends in ${open}`,
      `${open} opens it.`,
    ]) {
      roundTrip(format, { reasoning: 'Hm.', content })
      roundTrip(format, { reasoning: 'Hm.', content }, { assume: 'content' })
    }
  })

  inEach(plainThinkTagged, 'a think opener inside reasoning is text', (format) => {
    roundTrip(format, { reasoning: `The tag ${format.reasoning.open.trim()} is odd.`, content: 'Ok.' })
  })

  inEach(mainFormats, "another family's markers are text", (format) => {
    const content = format.id === 'minimax-m2' ? 'See <|channel|> and [TOOL_CALLS].' : 'See <minimax:tool_call> here.'
    roundTrip(format, { content })
  })

  inEach(except(unwrapped, 'minimax-m3'), 'an answer may end in the start of a marker', (format) => {
    for (const end of ['<', '</', '<|', '[', ']', '{', '<t'])
      for (const finishReason of ['stop', 'length'])
        check(format, `a ${end}`, { content: `a ${end}` }, { finishReason })
  })
})

describe('markers in values', () => {
  inEach(mainFormats, 'a value may end in, or be, any marker', (format) => {
    const ambiguous = { 'gemma-4': '<|"|>', 'minimax-m3': ']<]minimax[>[' }[format.id]
    const markers = format.markers.filter((marker) => !marker.includes(ambiguous))
    for (const text of markers) roundTrip(format, { toolCalls: [run({ text, count: 1 })] })
  })

  inEach(rawValued, "a value's own closer is data when text follows it", (format) => {
    const { close } = format.call.body
    for (const text of [
      `a${close}\nb`,
      `${close}${close} b`,
      `a ${close.trim()}`,
      `a ${close.trim()}\n`,
      `a${format.call.close}\nb`,
    ])
      roundTrip(format, { toolCalls: [run({ text, count: 1 }), run({ text })] })
  })

  inEach(rawValued, 'an opener of an undeclared or repeated key is data', (format) => {
    const opener = (key) =>
      format.call.body.open.replace('{key}', key).replace('{type}', format.call.body.types?.string)
    for (const key of ['other', 'text']) roundTrip(format, { toolCalls: [run({ text: `a\n${opener(key)}b` })] })
  })

  inEach(rawValued, 'an opener in the middle of a line is data', (format) => {
    const opener = format.call.body.open.replace('{key}', 'path').replace('{type}', format.call.body.types?.string)
    roundTrip(format, { toolCalls: [run({ text: `Write ${opener}b there.` })] })
  })

  // Where calls share a section, this is the same text as a forgotten closer.
  const unambiguous = mainFormats.filter(
    (format) => !(format.section && ['tagged', 'nested'].includes(format.call.body.kind)),
  )
  inEach(unambiguous, 'a whole call without arguments inside a value is data', (format) => {
    roundTrip(format, { toolCalls: [run({ text: `Say ${spellCalls(format, ping)} to it.` })] })
  })

  inEach(except(mainFormats, 'minimax-m3'), 'closers inside nested strings are data', (format) => {
    const text = `] } ) ${format.call.close} x`
    roundTrip(format, { toolCalls: [run({ tags: [text], at: { k: text } })] })
  })
})

describe('whitespace', () => {
  inEach(thinking, 'blank lines round reasoning and before the answer go', (format) => {
    const text = spell(format, { reasoning: '\n\nOne.\n\nTwo.\n\n', content: '\n\n  x\n\n  y' })
    check(format, text, { reasoning: 'One.\n\nTwo.', content: '  x\n\n  y' })
  })

  inEach(mainFormats, "the answer's own edges stay", (format) => {
    for (const content of [' x', '\tx', 'x ', 'x\n', 'x\n\n', 'a\r\nb']) roundTrip(format, { content })
  })

  inEach(mainFormats, 'whitespace alone round calls is no content', (format) => {
    for (const space of ['\n', '\n\n\n', ' ', ' \n\t', '\r\n'])
      check(format, space + spellCalls(format, run()) + space, { toolCalls: [run()] })
  })

  inEach(except(unwrapped, 'llama-3'), 'nor is it between calls', (format) => {
    const text = [run(), ping].map((call) => spellCalls(format, call)).join(' \n\n')
    check(format, text, { toolCalls: [run(), ping] })
  })

  inEach(marked, 'newlines between the answer and a call go', (format) => {
    check(format, spell(format, { content: 'Wait.\n\n', toolCalls: [run()] }), { content: 'Wait.', toolCalls: [run()] })
  })

  const aroundCall = [
    ['A.', 'B.', 'A.B.'],
    ['A. ', 'B.', 'A. B.'],
    ['A.', ' B.', 'A. B.'],
    ['A. ', ' B.', 'A. B.'],
    ['A.\n', '\nB.', 'A.\nB.'],
    ['A.\n\n', '\n\nB.', 'A.\n\nB.'],
    ['A.', '\nB.', 'A.\nB.'],
    ['A.\n', 'B.', 'A.\nB.'],
    ['', '\n\nB.', 'B.'],
    ['', '\n  B.', '  B.'],
  ]
  inEach(except(unwrapped, 'llama-3'), 'whitespace between texts on both sides of a call is kept once', (format) => {
    for (const [before, after, content] of aroundCall)
      check(format, before + spellCalls(format, run()).trim() + after, { content, toolCalls: [run()] })
  })

  inEach(mainFormats, 'every byte of a value stays', (format) => {
    for (const text of [
      ' ',
      '\n',
      '\n\n',
      '\r\n',
      'a\r',
      '\r\na\r\n',
      '\t x \t',
      '\u0000\u001b\u2028\ufeff',
      '"a"',
      '\\n',
    ])
      roundTrip(format, { toolCalls: [run({ text })] })
  })
})
