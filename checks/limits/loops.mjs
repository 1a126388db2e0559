// A model that loops, in every state of a format. `api` is the package's root entry, from source or built.
import { workOf } from './work.mjs'

const properties = { text: { type: 'string' }, count: { type: 'integer' }, tags: { type: 'array' } }
const tools = [{ type: 'function', function: { name: 'run', parameters: { type: 'object', properties } } }]
const call = { name: 'run', arguments: { text: 'zz', count: 77, tags: ['zz'], free: 'zz' } }

/** Looks at each character. Work that grew with the square of the text would be many times this. */
export const MAX_WORK = 64

const FILLERS = ['\n', '`', ' ', '<', 'a', '[', '{"a":']
const RARE_FILLERS = ['1', '"', '\\', '{', '}', ', ', 'a\n', '(', '\ud83e']

/** The prefixes of a text that end just after one of `parts`. */
function prefixes(text, parts) {
  const ends = Array.from(text, (_, at) => at + 1)
  return ends.map((end) => text.slice(0, end)).filter((prefix) => parts.some((part) => prefix.endsWith(part)))
}

/** Outputs that stop in each state: in prose, in a header, in each kind of value, in a draft, and after every marker. */
function states(api, format, isFull) {
  const turn = api.renderTurn(format, { reasoning: 'zz', content: format.call.open ? 'zz' : '', toolCalls: [call] })
  const calls = api.renderTurn(format, { toolCalls: [call] })
  const draft = `${format.reasoning?.open ?? ''}Try ${calls}`
  const parts = isFull ? ['zz', '77', 'ru', 'fre', ...format.markers] : ['zz', '77', 'ru']
  return [
    ...new Set([
      '',
      turn,
      draft,
      'So:\n```\n',
      'So `',
      `${draft} \`\`\`a\n`,
      ...prefixes(turn, parts),
      ...prefixes(draft, ['zz', 'ru']).slice(0, 2),
    ]),
  ]
}

function loops(api, format, isFull) {
  const calls = api.renderTurn(format, { toolCalls: [call] })
  const { open, close, bare, body } = format.call
  const markup = [open, close, bare, body.open, format.reasoning?.open, format.reasoning?.close]
  const filled = markup.filter(Boolean).map((spelling) => spelling.replace('{name}', 'run').replace(/\{\w+\}/g, '0'))
  const [half] = prefixes(calls, ['zz'])
  const stop = format.stops[0]
  const quoted = [calls, half, stop, format.reasoning?.close ?? ''].flatMap((text) => [
    `a \`${text}\` `,
    `a\n\`\`\`a\n${text}\n`,
    `a\n\`\`\`\n${text}\n\`\`\`\n`,
  ])
  const rare = [
    ...RARE_FILLERS,
    ...format.markers,
    calls,
    ...prefixes(calls, ['zz']),
    ...quoted,
    `${filled[0]} ${stop} a `,
  ]
  return [...new Set([...FILLERS, ...filled, ...(isFull ? rare : [])])]
}

/** What formats compile once and share between parsers. */
const SHARED = ['format', 'options', 'compiled', 'rules', 'markers', 'flow']

/** The characters and list items that can be reached from a parser. */
function retainedBy(parser) {
  const seen = new Set([parser])
  let size = 0
  for (const object of seen) {
    // Text that a lookahead holds is undecided, and has a bound of its own.
    if (/Lookahead$/.test(object.constructor?.name) || ArrayBuffer.isView(object)) continue
    if (/^(Markers|Flow|State)$/.test(object.constructor?.name)) continue
    const isCollection = object instanceof Map || object instanceof Set
    for (const [key, value] of isCollection ? object.entries() : Object.entries(object)) {
      size += typeof value === 'string' ? value.length : 1
      if (typeof value === 'object' && value !== null && !SHARED.includes(key)) seen.add(value)
    }
  }
  return size
}

/**
 * Plays each loop for `length` characters from each state, in deltas of `delta` characters. Each result has the work
 * for one character, and what the parser retained besides a delta. `isFull` adds the rarer states and loops.
 */
export function* playLoops(api, format, { length, delta, isFull = false, limits }) {
  for (const state of states(api, format, isFull)) {
    for (const loop of loops(api, format, isFull)) {
      const text = state + loop.repeat(Math.ceil(length / loop.length))
      const options = { format, tools, startsIn: 'content', limits }
      // What a format compiles on first use is no cost of the loop.
      api.parse(state + loop.repeat(8), options)
      const parser = api.createParser(options)
      let work = workOf(() => {
        for (let at = 0; at < text.length; at += delta) parser.push(text.slice(at, at + delta))
      })
      const retained = Math.max(0, retainedBy(parser) - delta)
      work += workOf(() => parser.end())
      yield { format: format.id, state, loop, work: Math.round(work / text.length), retained }
    }
  }
}
