/** Turns for the checks and the pictures. We wrote them: no model did. */

const tool = (name, properties, required) => ({
  type: 'function',
  function: { name, parameters: { type: 'object', properties, required } },
})
const string = { type: 'string' }

export const tools = [
  tool('get_tide', { port: string, days: { type: 'integer' } }, ['port']),
  tool('get_wind', { port: string, unit: { enum: ['knots', 'm/s'] } }, ['port']),
  tool('write_log', { text: string }, ['text']),
]

/** Cuts text about as a tokenizer would. */
export const tokensOf = (text) => text.match(/<\/?(?:think|tool_call)>|<\|im_end\|>|<\/?|[ =_]?[a-z]+|[>.]?\n+|./giu)

export function xmlCall(name, values) {
  const parameters = Object.entries(values).map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>\n`)
  return `<tool_call>\n<function=${name}>\n${parameters.join('')}</function>\n</tool_call>`
}

export const jsonCall = (name, values) =>
  `<tool_call>\n{"name": "${name}", "arguments": ${JSON.stringify(values)}}\n</tool_call>`

const coder = { format: 'qwen3-coder', servedModel: 'Qwen/Qwen3.5-27B', startsIn: 'reasoning', tools }
const hermes = { format: 'qwen3', servedModel: 'Qwen/Qwen3-8B', startsIn: 'reasoning', tools }
const PORTS = ['Brest', 'Cork', 'Bergen', 'Vigo', 'Oban', 'Cádiz', 'Visby']
const before = (port) =>
  `They sail from ${port} on Saturday, so I need two days of tides.\n</think>\n\nLet me look up the tide table.\n\n`

/** The bad ones among `recordings`, by their number. */
const BAD = {
  7: {
    ...coder,
    text: before('Brest') + xmlCall('get_tide', { port: 'Brest', days: 'two' }).replace('Brest\n</parameter>', 'Brest'),
  },
  18: { ...hermes, text: before('Cork') + jsonCall('get_tides', { port: 'Cork', days: 2 }) },
  31: {
    ...coder,
    text: before('Oban') + xmlCall('write_log', { text: 'Left Oban at' }).split('\n</parameter>')[0],
    finishReason: 'length',
  },
  44: {
    ...hermes,
    text: before('Vigo') + jsonCall('get_tide', { port: 'Vigo', days: 2 }),
    expect: { toolCalls: [{ name: 'get_tide', arguments: { port: 'Vigo', days: 14 } }] },
  },
}

/** Fifty turns of two models, four of them bad. */
export const recordings = Array.from({ length: 50 }, (_, index) => {
  const port = PORTS[index % PORTS.length]
  const [options, call] = index % 3 === 0 ? [hermes, jsonCall] : [coder, xmlCall]
  const calls = index % 4 === 1 ? call('get_wind', { port, unit: 'knots' }) : call('get_tide', { port, days: 2 })
  const { text, ...turn } = BAD[index + 1] ?? { ...options, text: before(port) + calls }
  return { id: `turn-${index + 1}`, ...turn, chunks: tokensOf(text) }
})

const filled = (size, piece) => {
  let text = ''
  for (let count = 0; text.length < size; count++) text += piece(count)
  return text
}
const line = (count) =>
  `Day ${count}: high water at ${PORTS[count % PORTS.length]} came early, so we waited for the wind.\n`

/** Each kind of long turn, at a size. */
export const shapes = {
  prose: (size) => `${filled(size, line)}</think>\n\nWe sail at six.`,
  file: (size) => `Log it.</think>\n\n${xmlCall('write_log', { text: filled(size, line) })}`,
  'one line': (size) => `${filled(size, line).replace(/\s/g, '-')}</think>\n\nWe sail at six.`,
  'bad calls': (size) =>
    `Ask.</think>\n\n${filled(size, (count) => `${xmlCall('get_tide', { port: count, days: 'two' })}\n`)}`,
}

/** A turn of about `size` characters, in deltas of four. */
export function longTurn(shape, size) {
  return { ...coder, id: shape, chunks: shapes[shape](size).match(/.{1,4}/gs) }
}

const log = 'The wind rose, and we took in sail. '.repeat(35)
const calls = ['get_tides', 'get_tide', 'get_wind'].map((name) => jsonCall(name, { port: 'Cork' }))

/** Turns with one slip each. Its cause is `marked`, and follows `before`. */
export const slips = [
  {
    turn: {
      ...hermes,
      id: 'an unescaped quote',
      text: `</think>${jsonCall('write_log', { text: `Our 12" and 14" winches broke. ${log}` }).replaceAll('\\"', '"')}`,
    },
    subject: 'call 1 (write_log) · argument text',
    before: 'Our 12',
    marked: '" a',
  },
  {
    turn: {
      ...coder,
      id: 'a word for an integer',
      text: `</think>${xmlCall('get_tide', { days: 'two', port: 'Cork' })}`,
    },
    subject: 'call 1 (get_tide) · argument days',
    before: '<parameter=days>\n',
    marked: 'two',
  },
  {
    turn: {
      ...coder,
      id: 'a missing closer',
      text: `</think>${xmlCall('get_tide', { port: 'Cork', days: 2 }).replace('\n</parameter>', '')}`,
    },
    subject: 'call 1 (get_tide) · argument port',
    before: 'Cork',
    marked: '',
  },
  {
    turn: { ...hermes, id: 'an undeclared first call', text: `</think>${calls.join('\n')}` },
    subject: 'call 1 (get_tides)',
    before: '{"name": "',
    marked: 'get_tides',
  },
]
