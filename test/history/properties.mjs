// Random histories of the shapes that agents send, and what must hold of their prompts.
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'

const parameters = { type: 'object', properties: { key: { type: 'string', description: 'A key' } }, required: ['key'] }
export const TOOLS = [{ type: 'function', function: { name: 'look_up', description: 'Looks a key up', parameters } }]

const NO_RESULT = 'No result was given'
const some = (arbitrary, maxLength) => fc.array(arbitrary, { maxLength })
const seldom = fc.constantFrom(false, false, false, true)

/** What the model says in one turn, and what it is told before its next. */
const turn = fc.record({
  calls: some(fc.record({ isAnswered: seldom.map((not) => !not), arrival: fc.nat(9) }), 3),
  texts: fc.constantFrom(0, 1, 1, 1, 2),
  isCallEachAMessage: seldom,
  told: some(
    fc.record({ role: fc.constantFrom('user', 'user', 'user', 'system', 'developer', 'tool'), arrival: fc.nat(19) }),
    2,
  ),
  inParts: seldom,
})

const plan = fc.record({
  opening: some(fc.constantFrom('system', 'system', 'developer'), 3),
  first: fc.constantFrom(['user'], ['user'], ['user'], ['user', 'user'], ['user', 'system'], ['tool'], []),
  turns: some(turn, 4),
  hasThoughts: seldom,
})

export const histories = plan.map(write).filter(({ messages }) => messages.length > 0)

/** Each text is a word of its own. `requests` has the length of each request on the way, and `pairs` each call's word with its result's. */
function write({ opening, first, turns, hasThoughts }) {
  let count = 0
  const word = (kind) => `${kind}${++count}x`
  const say = (role, inParts) => {
    if (role === 'tool') return { role, tool_call_id: word('gone'), content: word('Orphan') }
    return { role, content: inParts ? [{ type: 'text', text: word('Text') }] : word('Text') }
  }
  const messages = [...opening, ...first].map((role) => say(role))
  const [requests, pairs] = [first.length > 0 ? [messages.length] : [], []]
  for (const { calls, texts, isCallEachAMessage, told, inParts } of turns) {
    const said = Array.from({ length: texts }, () => ({
      role: 'assistant',
      content: word(calls.length ? 'Aside' : 'Text'),
    }))
    if (said.length === 0) said.push({ role: 'assistant', content: calls.length ? null : '' })
    if (hasThoughts) said[0].reasoning_content = word('Thought')
    const results = calls.flatMap(({ isAnswered, arrival }, n) => {
      const [id, key, content] = [`id${++count}`.padEnd(9, 'z'), word('Key'), word('Result')]
      if (n > 0 && isCallEachAMessage) said.push({ role: 'assistant', content: null })
      const call = { id, type: 'function', function: { name: 'look_up', arguments: JSON.stringify({ key }) } }
      said.at(-1).tool_calls = [...(said.at(-1).tool_calls ?? []), call]
      pairs.push([key, isAnswered ? content : NO_RESULT, requests.length])
      return isAnswered ? { message: { role: 'tool', tool_call_id: id, content }, arrival } : []
    })
    // Results under ids of no call, one for each call, could only be those calls' results.
    const others = told.filter(({ role }) => role !== 'tool' || calls.length === 0 || results.length > 0)
    const heard = [...results, ...others.map(({ role, arrival }) => ({ message: say(role, inParts), arrival }))]
    heard.sort((a, b) => a.arrival - b.arrival)
    messages.push(...said, ...(heard.length > 0 ? heard.map(({ message }) => message) : [say('user')]))
    requests.push(messages.length)
  }
  return { messages, requests: requests.length > 0 ? requests : [messages.length], pairs, hasThoughts }
}

const wordsIn = (text, kinds) => text.match(new RegExp(`(?:${kinds})\\d+x`, 'g')) ?? []

/**
 * What is wrong with how a history is fitted and rendered, if anything.
 * `keeps` says what the template itself does for a plain history: whether it keeps its `prefix`, and all `asides` to calls.
 */
export function faultIn({ messages, requests, pairs, hasThoughts }, { fit, render, keeps }) {
  const fitted = requests.map((length) => fit(messages.slice(0, length)))
  let prompts
  try {
    prompts = fitted.map(render)
  } catch (error) {
    return `refused: ${error.message}`
  }
  const prompt = prompts.at(-1)
  const words = wordsIn(JSON.stringify(messages), `Text|Key|Result|Orphan${keeps.asides ? '|Aside' : ''}`)
  const lost = words.find((word) => !prompt.includes(word))
  if (lost) return `lost: ${lost}`

  const results = [...prompt.matchAll(new RegExp(`Result\\d+x|${NO_RESULT}`, 'g'))]
  const isAtItsCall = ([key, result, turn], n) => {
    const [nextKey] = pairs.find((other) => other[2] > turn) ?? []
    const at = results[n]?.index
    return results[n]?.[0] === result && at > prompt.indexOf(key) && !(nextKey && at > prompt.indexOf(nextKey))
  }
  if (results.length !== pairs.length || !pairs.every(isAtItsCall)) return 'mispaired: a result is not at its call'

  // A last message may be joined by the next, once an empty answer between them is left out.
  const changed = fitted.findIndex(
    (earlier) => !isDeepStrictEqual(earlier.slice(0, -1), fitted.at(-1).slice(0, earlier.length - 1)),
  )
  if (changed >= 0) return `unstable: the messages of request ${changed} change later`
  const moved = keeps.prefix && !hasThoughts ? prompts.findIndex((earlier) => !prompt.startsWith(headOf(earlier))) : -1
  return moved >= 0 ? `unstable: the prompt of request ${moved} begins differently later` : undefined
}

/** A prompt up to its last word, which leaves out what opens the model's turn. */
function headOf(prompt) {
  const last = wordsIn(prompt, 'Text|Result|Orphan').at(-1)
  return last ? prompt.slice(0, prompt.lastIndexOf(last) + last.length) : ''
}

/** What a template keeps, by its prompts for histories that need no fitting. */
export function keptBy(render) {
  const loop = (n, content) => [
    { role: 'user', content: `Text${n}1x` },
    {
      role: 'assistant',
      content,
      tool_calls: [{ id: `call0000${n}`, function: { name: 'look_up', arguments: '{"key":"a"}' } }],
    },
    { role: 'tool', tool_call_id: `call0000${n}`, content: `Result${n}2x` },
    { role: 'assistant', content: `Text${n}3x` },
  ]
  const plain = [{ role: 'system', content: 'Text0x' }, ...loop(1, 'Aside1x'), ...loop(2, '')]
  const prompts = [2, 4, 6, 8].map((length) => render(plain.slice(0, length)))
  return {
    prefix: prompts.every((prompt) => prompts[3].startsWith(headOf(prompt))),
    // Text that is shown beside a call only until the turn's answer is taken for reasoning.
    asides: prompts[3].includes('Aside1x') || !prompts[1].includes('Aside1x'),
  }
}
