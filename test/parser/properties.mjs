// What must hold for any output at all. `api` is the package's root entry, from source or built.
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { cuts, finishReason, options, output } from './generators.mjs'

export function cut(text, sizes) {
  const deltas = []
  for (let at = 0; at < text.length; at += deltas.at(-1).length)
    deltas.push(text.slice(at, at + sizes[deltas.length % sizes.length]))
  return deltas
}

/** Ids are minted afresh. Of a call that passes two limits in one delta, either may be named. */
function comparable(message) {
  const isOver = message.diagnostics.some(({ code }) => code === 'limit-exceeded')
  const ignored = isOver ? ['id', 'diagnostics', 'cutCall'] : ['id']
  return JSON.stringify(message, (key, value) => (ignored.includes(key) ? undefined : value))
}

const ink = (text) => text.replace(/\s/g, '')

const isInCalls = ({ section, call, otherCalls }, token) =>
  JSON.stringify([section, call, otherCalls]).includes(JSON.stringify(token).slice(1, -1))

export function anyOutput(api, format) {
  const read = (deltas, settings, reason, trace) => {
    const parser = api.createParser({ ...settings, format }, trace)
    return [...deltas.flatMap((delta) => parser.push(delta)), ...parser.end(reason)]
  }
  return fc.property(output(format, api.renderTurn), options, finishReason, cuts, (text, settings, reason, sizes) => {
    const spans = []
    const message = api.collect(read([text], settings, reason, (kind, text) => spans.push({ kind, text })))

    const whole = api.parse(text, { ...settings, format, finishReason: reason })
    assert.equal(comparable(whole), comparable(message), 'parse is push, end and collect')

    let traced = ''
    const pieces = cut(text, sizes)
    for (const deltas of [pieces, text.split('')]) {
      const events = read(deltas, settings, reason, deltas === pieces ? (_, span) => (traced += span) : undefined)
      assert.equal(comparable(api.collect(events)), comparable(message), 'any split gives one result')
      assert.equal(events.at(-1).type, 'finish')
      const count = (type) => events.filter((event) => event.type === type).length
      assert.equal(count('call-start'), count('call-end'), 'every call ends')
      if (text.isWellFormed())
        assert(
          events.every((event) => event.text?.isWellFormed() ?? true),
          'no half of a pair',
        )
    }

    assert.equal(traced, text, 'a trace hears of every character at any split')
    assert.equal(spans.map((span) => span.text).join(''), text, 'every character is accounted for')
    const prose = spans.filter(({ kind }) => kind === 'reasoning' || kind === 'content')
    assert.equal(
      ink(message.reasoning + message.content).length,
      ink(prose.map((span) => span.text).join('')).length,
      'prose arrives',
    )

    const hasCode = /`[^`]+`|~~~.+~~~/s.test(text)
    for (const token of [...format.stops, ...format.controls]) {
      // Dropping one token may join the halves of another. Code may quote any token, and reasoning those of calls and stops.
      const mayBeThought = (kind) => kind === 'reasoning' || settings.separateReasoning === false
      const isMentioned = (kind) =>
        mayBeThought(kind) &&
        (format.stops.includes(token) || format.end?.startsWith(token) || isInCalls(format, token))
      const leaks = !hasCode && prose.some(({ kind, text }) => text.includes(token) && !isMentioned(kind))
      assert(!leaks, `${token} reaches a field`)
    }
    if (!message.diagnostics.some(({ code }) => code === 'invalid-arguments')) {
      for (const call of message.toolCalls) assert.match(call.arguments, /^\{/) ?? JSON.parse(call.arguments)
    }
    if (message.cutCall) assert.equal(message.finishReason, 'length')
    if (settings.tools?.length === 0 || settings.toolChoice === 'none')
      assert(!message.cutCall && message.toolCalls.length === 0)
  })
}
