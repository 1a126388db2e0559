// Outputs drawn at random under each grammar, by xgrammar's own matcher, parse to what the request asked for.
// Usage: node checks/request/sampled.mjs [SEED] [SAMPLES]
import Ajv from 'ajv'
import { adjustRequest, defineFormat, formats, parse, renderTurn, tagged } from 'unbraid'
import { ANSWER_FORMAT, ANSWER_SCHEMA, combinations, named, report, tool, xgrammar } from './common.mjs'

const [seed = 1, samples = 4] = process.argv.slice(2).map(Number)

const NODE = {
  type: 'object',
  properties: { id: { type: 'integer' }, next: { $ref: '#/$defs/node' } },
  required: ['id'],
}
const TOOLS = [
  tool('get_weather', { city: { type: 'string' }, days: { type: 'integer', minimum: 1, maximum: 9 } }, ['city']),
  tool(
    'get',
    {
      unit: { enum: ['km', 'mi', 7] },
      fast: { type: 'boolean' },
      note: { type: ['string', 'null'] },
      code: { type: 'string', pattern: '^[A-Z]{2}$' },
      'short-name': { type: 'string', minLength: 1, maxLength: 4 },
      tags: { type: 'array', items: { type: 'string' }, maxItems: 2 },
    },
    ['unit', 'code'],
  ),
  tool('walk', { from: { $ref: '#/$defs/node' }, speed: { type: 'number' } }, [], { $defs: { node: NODE } }),
  tool('now', {}, [], { additionalProperties: false }),
  { type: 'function', function: { name: 'free' } },
]

const CHOICES = {
  auto: {},
  single: { parallel_tool_calls: false },
  none: { tool_choice: 'none' },
  required: { tool_choice: 'required' },
  'required once': { tool_choice: 'required', parallel_tool_calls: false },
  named: { tool_choice: named('get') },
  format: { tool_choice: 'none', response_format: ANSWER_FORMAT },
  'calls or format': { response_format: ANSWER_FORMAT },
  'required as JSON': { tool_choice: 'required' },
  'named as JSON': { tool_choice: named('get') },
}

/** A user's own format gets its tags from its declaration alone. */
const acme = defineFormat({
  id: 'acme',
  turn: '<|bot|>',
  stops: ['<|done|>'],
  reasoning: { open: '<muse>', close: '</muse>' },
  call: {
    open: '<use tool="{name}">',
    close: '</use>',
    body: tagged({ open: '<arg {key}>', close: '</arg>', separator: ' ' }),
  },
})

const wrapped = ['inside', 'instead'].map((calls) =>
  defineFormat({ ...acme, id: `acme, calls ${calls}`, content: { open: '<say>', close: '</say>', calls } }),
)
/** Each format is saved as JSON and read again, which must change nothing. */
const saved = [...formats, acme, ...wrapped].map((format) => defineFormat(JSON.parse(JSON.stringify(format))))

const ajv = new Ajv({ strict: false })
const validators = new Map(TOOLS.map(({ function: f }) => [f.name, ajv.compile(f.parameters ?? { type: 'object' })]))

function satisfies(validate, json) {
  try {
    return validate(JSON.parse(json))
  } catch {
    return false
  }
}

/** Whole markers and the beginnings of calls, as a model's vocabulary and habits would offer them. */
function piecesOf(format) {
  const call = renderTurn(format, { toolCalls: [{ name: 'now', arguments: {} }] })
  const closers = [format.call.body.close, format.reasoning?.close, format.content?.close].flatMap((text) => text ?? [])
  const pieces = [...format.markers, ...closers.map((text) => text.trim()), call.trim()]
  // An engine stops at a stop token, so none is ever followed by more output.
  return pieces
    .map((piece) => format.stops.reduce((text, stop) => text.replaceAll(stop, ''), piece))
    .filter((piece) => piece !== '' && !piece.includes('{key}'))
}

function faultIn({ format, choice, parserOptions }, text) {
  const { reasoning, content, toolCalls, cutCall, diagnostics } = parse(text, parserOptions)
  const most = /none|^format/.test(choice) ? 0 : /single|once|named/.test(choice) ? 1 : Number.POSITIVE_INFINITY
  const isForced = /required|named/.test(choice)
  const leaked = [...format.controls, format.section?.open.trim() ?? ''].filter((marker) => marker.length > 1)
  if (cutCall) return 'a cut call'
  if (toolCalls.length > most || (isForced && toolCalls.length === 0)) return `${toolCalls.length} calls`
  const wrong = toolCalls.find(
    (call) => !validators.has(call.name) || !satisfies(validators.get(call.name), call.arguments),
  )
  if (wrong) return wrong
  if (/named/.test(choice) && (toolCalls[0].name !== 'get' || content !== '')) return 'not the named call alone'
  if (/format/.test(choice) && toolCalls.length === 0 && !satisfies(ajv.compile(ANSWER_SCHEMA), content))
    return { content }
  // Reasoning may talk about the markers of a call, and may repeat a call.
  const callMarkup = JSON.stringify([format.section, format.call, format.otherCalls])
  const leaks = (marker) =>
    content.includes(marker) ||
    (reasoning.includes(marker) && !callMarkup.includes(JSON.stringify(marker).slice(1, -1)))
  if (leaked.some(leaks)) return { reasoning, content }
  return diagnostics.find(
    ({ code, message }) =>
      /type-mismatch|invalid-arguments|unknown|undeclared|dropped/.test(code) && !/repeats one/.test(message),
  )
}

/**
 * Raw strings have no escapes, so one that spells the end of its call reads as a value whose closer was forgotten.
 * A marker that falls between two random backticks reads as quoted. And where the start is only guessed to be in
 * reasoning, its closer inside a value reads as the end of that.
 */
function isAmbiguous(each, text) {
  if (text.includes('`') && !faultIn(each, text.replaceAll('`', '^'))) return true
  const inAnswer = { ...each, parserOptions: { ...each.parserOptions, assume: undefined, startsIn: 'content' } }
  if (
    each.parserOptions.assume === 'reasoning' &&
    text.includes(each.format.reasoning.close.trim()) &&
    !faultIn(inAnswer, text)
  )
    return true
  const { toolCalls, diagnostics } = parse(text, each.parserOptions)
  const { body, close } = each.format.call
  // With no line break in it, even a string inside an array can spell that end.
  const endsEarly = body.close && text.split(body.close + close).length - 1 > toolCalls.length
  return diagnostics.some(
    ({ code, message }) =>
      /^The value of .* lacks its closer/.test(message) || (endsEarly && code === 'invalid-arguments'),
  )
}

const STARTS = { open: { startsIn: 'reasoning' }, fresh: { startsIn: 'content' }, guessed: {} }
const cases = combinations({ format: saved, choice: Object.keys(CHOICES), start: Object.keys(STARTS) })
  .filter(({ format, start }) => format.reasoning || start !== 'open')
  .map(({ format, choice, start }) => {
    const options = { format, ...STARTS[start], ...(/JSON/.test(choice) && { engine: 'dynamo' }) }
    const { request, parserOptions } = adjustRequest({ messages: [], tools: TOOLS, ...CHOICES[choice] }, options)
    return {
      format,
      choice,
      start,
      parserOptions,
      tag: request.response_format.json_schema?.schema ?? request.response_format,
    }
  })

const drawn = xgrammar(
  cases.map(({ format, tag }) => ({ tag, pieces: piecesOf(format), samples })),
  seed,
)
const results = cases.flatMap((each, n) => {
  const where = { choice: each.choice, start: each.start }
  if (drawn[n].error) return { group: each.format.id, fault: { ...where, error: drawn[n].error } }
  // A sample that has not ended within its allowance of tokens is null.
  const texts = drawn[n].samples.filter((text) => text !== null)
  return texts.map((text) => {
    const fault = faultIn(each, text)
    return {
      group: each.format.id,
      fault: fault && { ...where, fault, text },
      isAmbiguous: fault && isAmbiguous(each, text),
    }
  })
})
const judged = results.filter((result) => !result.isAmbiguous)
report(judged, 'samples parsed rightly')
console.log(`Set aside: ${results.length - judged.length} whose text has two readings`)
if (results.length < 0.9 * cases.length * samples) throw new Error('Too few samples came to an end.')
if (judged.length < 0.99 * results.length) throw new Error('Too many samples were set aside.')
