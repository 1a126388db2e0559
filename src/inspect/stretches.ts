/** Cuts the raw output into the stretches that the terminal and the page colour. */
import { isHalf, type Place, type SpanKind } from '../common/index.ts'
import type { Span } from './reading.ts'
import type { Finding, Timeline } from './timeline.ts'

/** Text that looks the same throughout. */
export interface Stretch extends Place {
  span: Span
  /** The first step whose diagnostic has this text as its cause. */
  blamedAt: number
}

const NEVER = 2 ** 31 - 1

/** An offset inside a surrogate pair is moved to its end, so that a character is never shown in halves. */
export function wholeAt(text: string, offset: number): number {
  return offset < text.length && isHalf(text.charCodeAt(offset - 1)) ? offset + 1 : offset
}

/** The stretches of a part of the output, which also end at `cuts`. Each diagnostic follows its cause. */
export function stretchesOf(timeline: Timeline, { start, end }: Place, cuts: Iterable<number>): (Stretch | Finding)[] {
  const { text } = timeline
  const spans = timeline.spans.filter((span) => span.end > start && span.start < end)
  const findings = timeline.findings.filter(({ at }) => at.end >= start && at.start <= end)
  const blamed = new Int32Array(end - start).fill(NEVER)
  const labels = new Map<number, Finding[]>()
  for (const { at, step } of findings.toReversed()) blamed.fill(step, Math.max(0, at.start - start), at.end - start)
  for (const finding of findings) {
    const offset = labelOffset(text, finding.at)
    labels.set(offset, [...(labels.get(offset) ?? []), finding])
  }
  const edges = [...cuts, ...labels.keys(), ...[...spans, ...findings.map(({ at }) => at)].flatMap(edgesOf), end]
  const ends = new Set(edges.map((edge) => wholeAt(text, edge)).filter((edge) => edge > start && edge <= end))

  const parts: (Stretch | Finding)[] = start === 0 ? [...(labels.get(0) ?? [])] : []
  let from = start
  let index = 0
  for (const to of Int32Array.from(ends).sort()) {
    while (index < spans.length - 1 && (spans[index] as Span).end <= from) index++
    parts.push({ start: from, end: to, span: spans[index] as Span, blamedAt: blamed[from - start] as number })
    for (const finding of labels.get(to) ?? []) parts.push(finding)
    from = to
  }
  return parts
}

const edgesOf = ({ start, end }: Place) => [start, end]

/** A label stays on the last line of its cause. */
function labelOffset(text: string, { start, end }: Place): number {
  return wholeAt(text, Math.min(text.length, end > start && text[end - 1] === '\n' ? end - 1 : end))
}

/** What a stretch is after `step`: of a kind, held, or yet to arrive. */
export function stateAt({ received, settled }: Timeline, stretch: Stretch, step: number): SpanKind | 'held' | 'ahead' {
  const { kind, was } = stretch.span
  if (stretch.start >= (received[step] ?? 0)) return 'ahead'
  if (stretch.start >= (settled[step] ?? 0)) return 'held'
  return was && step < was.until ? was.kind : kind
}
