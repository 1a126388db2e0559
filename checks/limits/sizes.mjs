// Tries the real limit of 64 Mi characters a call, just under and just over, and loops that run far past the heap.
// Run it with a capped heap: node --max-old-space-size=48 checks/limits/sizes.mjs
import assert from 'node:assert/strict'
import { createParser, renderTurn } from 'unbraid'
import { mainFormats } from '../../dist/parsers/index.js'

const LIMIT = 64 * 1024 * 1024
const DELTA = 32 * 1024
const properties = { text: { type: 'string' } }
const tools = [{ type: 'function', function: { name: 'run', parameters: { type: 'object', properties } } }]

/** Streams `before`, `length` characters of `filler`, and `after`, keeping only a tally of the events. */
function stream(format, [before, after], filler, length, options) {
  const parser = createParser({ format, tools, startsIn: 'content', ...options })
  const tally = { size: 0, ends: [], codes: [], finish: undefined }
  const hear = (events) => {
    for (const event of events) {
      if (event.type === 'call-arguments') tally.size += event.text.length
      else if (event.type === 'call-end') tally.ends.push(event.complete)
      else if (event.type === 'diagnostic') tally.codes.push(event.code)
      else if (event.type === 'finish') tally.finish = event.reason
    }
  }
  hear(parser.push(before))
  // Each delta is a string of its own, so that a parser which kept them would fill the heap.
  const bytes = Buffer.alloc(DELTA, filler)
  for (let left = length; left > 0; left -= DELTA) hear(parser.push(bytes.toString('latin1', 0, Math.min(left, DELTA))))
  hear(parser.push(after))
  hear(parser.end())
  return tally
}

for (const format of mainFormats) {
  const around = (turn) => renderTurn(format, turn).split('^')
  const call = around({ toolCalls: [{ name: 'run', arguments: { text: '^' } }] })
  const room = LIMIT - stream(format, call, 'x', 0).size
  assert.deepEqual(stream(format, call, 'x', room), { size: LIMIT, ends: [true], codes: [], finish: 'tool_calls' })
  assert.deepEqual(stream(format, call, 'x', room + 1), {
    size: LIMIT,
    ends: [false],
    codes: ['limit-exceeded'],
    finish: 'length',
  })
  assert.equal(stream(format, around({ content: 'So ^' }), 'word ', LIMIT).finish, 'stop')
  console.log(`${format.id}: a call of ${LIMIT} characters passes, one more is cut, and an answer as long is not kept`)
}
