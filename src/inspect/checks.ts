/** What `checkCalls` found in a recorded turn names a call and an argument. This finds where the model wrote them. */
import { type Node, parseTree } from 'jsonc-parser'
import type { Diagnostic, ParseEvent, Place } from '../common/index.ts'
import type { Reading } from './reading.ts'

/** Puts each diagnostic among the steps where a client got it. `reading` must be of a parser that streams its calls. */
export function addChecks(steps: ParseEvent[][], checks: readonly Diagnostic[], reading: Reading, text: string): void {
  const written = new Map<number | undefined, string>()
  const ends = new Map<number | undefined, ParseEvent[]>()
  for (const events of steps) {
    for (const event of events) {
      if (event.type === 'call-arguments') written.set(event.index, (written.get(event.index) ?? '') + event.text)
      if (event.type === 'call-end') ends.set(event.index, events)
    }
  }
  for (const check of checks) {
    const { call = -1, argument = '' } = check
    const json = written.get(call)
    const events = ends.get(call) ?? (steps.at(-1) as ParseEvent[])
    const at = json === undefined ? undefined : causeOf(json, argument, text, (range) => reading.sourceOf(call, range))
    const next = events.findIndex(
      (event) => event.type === 'finish' || (event.type === 'call-end' && event.index === call),
    )
    events.splice(next, 0, { type: 'diagnostic', ...check, at })
  }
}

/** The value at `path`, or if it is missing, the end of the object that lacks it. */
function causeOf(json: string, path: string, text: string, sourceOf: (range: Place) => Place): Place {
  const [node, rest] = descend(parseTree(json) ?? { type: 'null', offset: 0, length: json.length }, path)
  const quote = node.type === 'string' ? 1 : 0
  const range = { start: node.offset + quote, end: node.offset + node.length - quote }
  const { start, end } = sourceOf(rest === '' ? range : { start: range.end - 1, end: range.end - 1 })
  if (rest !== '') return { start, end: start }
  // A value that was held went out with the markup after it.
  const spelled = json.slice(range.start, range.end)
  const found = text.slice(start, end).indexOf(spelled)
  return found < 0 ? { start, end } : { start: start + found, end: start + found + spelled.length }
}

/** Follows a path such as `legs[0].port` as far as it leads, and returns what is left of it. */
function descend(node: Node, path: string): [Node, string] {
  for (const [index, child] of (node.children ?? []).entries()) {
    const [key, value] = node.type === 'object' ? (child.children ?? []) : [undefined, child]
    const spellings = key ? [key.value, `.${key.value}`, `[${JSON.stringify(key.value)}]`] : [`[${index}]`]
    const step = spellings.find((each) => each && path.startsWith(each) && /^$|^[.[]/.test(path.slice(each.length)))
    if (step && value) return descend(value, path.slice(step.length))
  }
  return [node, path]
}
