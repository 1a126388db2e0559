// What the parser's tests share: a few tools, ways to spell a turn in any format, and the check at every split.
import { expect, it } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { collect, createParser, renderTurn, resolveFormat } from '../../src/index.ts'

export const tool = (name, properties = {}, more = {}) => ({
  type: 'function',
  function: { name, parameters: { type: 'object', properties, ...more } },
})

export const tools = [
  tool('run', {
    text: { type: 'string' },
    path: { type: 'string' },
    count: { type: 'integer' },
    tags: { type: 'array', items: { type: 'string' } },
    at: { type: 'object' },
  }),
  tool('ping'),
]

export const run = (values = { text: 'a' }) => ({ name: 'run', arguments: values })
export const two = run({ text: 'a', count: 1 })
export const ping = { name: 'ping', arguments: {} }

export const inThought = { startsIn: 'reasoning' }

export const named = (...ids) => ids.map((format) => resolveFormat({ format }))
export const except = (list, ...ids) => list.filter(({ id }) => !ids.includes(id))

/** Formats whose calls begin with a marker, and so may follow text. */
export const marked = except(mainFormats, 'llama-3')
export const thinking = mainFormats.filter((format) => format.reasoning)
/** Formats whose answer is bare text, with no header or wrapper. */
export const unwrapped = mainFormats.filter((format) => !format.content)
/** Formats whose reasoning stands between two tags, with a bare answer after it. */
export const thinkTagged = unwrapped.filter((format) => format.reasoning)
/** Of those, the ones whose tags are ordinary text and not special tokens. */
export const plainThinkTagged = except(thinkTagged, 'gemma-4', 'mistral')
/** Formats whose values only the schema can type. */
export const schemaTyped = named('qwen3-coder', 'glm-4.5', 'glm-4.7', 'minimax-m2', 'seed-oss')
export const dsml = named('deepseek-v3.2', 'deepseek-v4', 'deepseek-v4.1')
/** Formats whose strings stand raw between an opener and a closer. */
export const rawValued = [...schemaTyped, ...dsml, ...named('kimi-k3')]
export const jsonBodied = mainFormats.filter(({ call }) => ['json', 'envelope'].includes(call.body.kind))

export const spell = renderTurn

/** Only the calls' markup, with no wrapper for an empty answer and no end of the turn. */
export function spellCalls(format, ...toolCalls) {
  return renderTurn({ ...format, content: undefined, end: undefined }, { toolCalls })
}

/** The text as far as the first `part`, which is left out. */
export function upTo(text, part) {
  expect(text).toContain(part)
  return text.slice(0, text.indexOf(part))
}

/** The text with its first `part` replaced, which must be there. */
export function swap(text, part, replacement) {
  const before = upTo(text, part)
  return before + replacement + text.slice(before.length + part.length)
}

/** A parser that starts for certain with reasoning not open, unless the options speak of the start. */
export function parserFor(format, options = {}) {
  const hasStart = ['startsIn', 'prompt', 'assume'].some((key) => key in options)
  return createParser({ format, tools, ...(hasStart ? {} : { startsIn: 'content' }), ...options })
}

export function eventsOf(format, deltas, { finishReason, ...options } = {}) {
  const parser = parserFor(format, options)
  return [...deltas.flatMap((delta) => parser.push(delta)), ...parser.end(finishReason)]
}

export const read = (format, text, options) => collect(eventsOf(format, [text], options))

/** JSON text without its optional spacing. Numbers keep their digits, and broken JSON stays broken. */
export const compact = (json) => json.replace(/("(?:[^"\\]|\\.)*"?)|\s+/gs, (_, string) => string ?? '')

export const codesOf = ({ diagnostics }) => [...new Set(diagnostics.map(({ code }) => code))]

const describeCall = ({ name, arguments: values }) =>
  `${name} ${typeof values === 'string' ? compact(values) : JSON.stringify(values)}`

const withoutIds = (message) => JSON.stringify(message, (key, value) => (key === 'id' ? undefined : value))

/** A dozen of the two-way splits or, with EVERY_SPLIT=1 as in CI, all of them. */
function halvesOf(text) {
  const count = process.env.EVERY_SPLIT ? text.length : Math.min(text.length, 12)
  const cuts = Array.from({ length: count }, (_, index) => Math.floor((index * text.length) / count))
  return cuts.map((at) => [text.slice(0, at), text.slice(at)])
}

/**
 * Checks an output whole, by character and split in two. What `expected` leaves out must be empty.
 * A call's `arguments` may be an object or JSON text. `cut` is the name of the cut call, and `flagged` lists the codes of
 * the diagnostics, or only says whether there is one (`'maybe'` where the contract leaves that open).
 */
export function check(format, text, expected, options) {
  const { reasoning = '', content = '', toolCalls = [], cut, flagged = cut !== undefined } = expected
  const { finish = cut ? 'length' : (options?.finishReason ?? (toolCalls.length > 0 ? 'tool_calls' : 'stop')) } =
    expected
  const message = read(format, text, options)
  const context = `${format.id ?? format}: ${JSON.stringify(text)}`
  expect
    .soft(
      {
        reasoning: message.reasoning,
        content: message.content,
        calls: message.toolCalls.map(describeCall),
        cut: message.cutCall?.name,
        finish: message.finishReason,
        flagged:
          flagged === 'maybe' ? flagged : Array.isArray(flagged) ? codesOf(message) : message.diagnostics.length > 0,
      },
      context,
    )
    .toEqual({ reasoning, content, calls: toolCalls.map(describeCall), cut, finish, flagged })

  const whole = withoutIds(message)
  for (const deltas of [text.split(''), ...halvesOf(text)]) {
    const split = withoutIds(collect(eventsOf(format, deltas, options)))
    if (split !== whole) expect(split, `${context} cut after ${deltas[0].length}`).toBe(whole)
  }
  return message
}

/** One test for each of the formats. */
export function inEach(list, name, test) {
  for (const format of list) it(`${name} (${format.variant ?? format.id})`, () => test(format))
}

/** One test for each `[name, text, expected, options]`. */
export function cases(format, rows) {
  for (const [name, ...row] of rows) it(`${name} (${format.id ?? format})`, () => void check(format, ...row))
}

// What such a row expects: calls with no diagnostic, with one, or with or without; or only an answer.
export const right = (...toolCalls) => ({ toolCalls })
export const mended = (...toolCalls) => ({ toolCalls, flagged: true })
export const tolerated = (...toolCalls) => ({ toolCalls, flagged: 'maybe' })
export const answer = (content, flagged = 'maybe') => ({ content, flagged })

/** A row whose text must stay content, with a diagnostic that it looks like a call. */
export const lookAlike = (name, content) => [name, content, { content, flagged: ['call-as-text'] }]

/** A row whose text must stay content, unchanged. */
export const prose = (name, content, options) => [name, content, { content }, options]
