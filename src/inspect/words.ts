/** The wording that the terminal and the page share. */
import type { Place } from '../common/index.ts'
import { wholeAt } from './stretches.ts'
import type { Finding, Timeline } from './timeline.ts'

/** A stretch of text with a little of what stands round it. */
export interface Excerpt {
  before: string
  marked: string
  after: string
}

/** `1 delta`, `2 deltas` */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}

/** The text, less its middle if it is longer than `most`. */
export function abridged(text: string, most: number): string {
  if (text.length <= most) return text
  const half = most >> 1
  return `${text.slice(0, wholeAt(text, half))}…${text.slice(wholeAt(text, text.length - half))}`
}

/** The text at a place, with up to `context` characters on each side, and up to `most` of its own. */
export function excerptOf(text: string, place: Place, context: number, most = context): Excerpt {
  const start = wholeAt(text, place.start)
  const end = wholeAt(text, place.end)
  const from = wholeAt(text, Math.max(0, start - context))
  const to = wholeAt(text, end + context)
  return {
    before: (from > 0 ? '…' : '') + text.slice(from, start),
    marked: abridged(text.slice(start, end), most),
    after: text.slice(end, to) + (to < text.length ? '…' : ''),
  }
}

/** Which call and argument a diagnostic is about, and where its cause stands. */
export function subjectOf({ text }: Timeline, { call, tool, argument, at }: Finding): string {
  const lines = text.slice(0, at.start).split('\n')
  const parts = [
    call !== undefined && `call ${call + 1}${tool === undefined ? '' : ` (${abridged(tool, 60)})`}`,
    argument !== undefined && `argument ${abridged(argument, 60)}`,
    `line ${lines.length}, column ${[...(lines.at(-1) ?? '')].length + 1}`,
  ]
  return parts.filter(Boolean).join(' · ')
}

/** Which step this is, and how much is held after it. */
export function positionOf({ received, settled }: Timeline, step: number): [place: string, held: string] {
  const deltas = received.length - 1
  const place = `Delta ${(step + 1).toLocaleString('en')} of ${deltas.toLocaleString('en')}`
  const held = (received[step] ?? 0) - (settled[step] ?? 0)
  return [step === deltas ? 'End of the stream' : place, `${counted(held, 'character')} held`]
}
