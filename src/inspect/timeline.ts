/** What the parser did with a turn, delta by delta. It runs in the terminal and in the page. */
import { createParser, type ParserOptions } from '../catalog/index.ts'
import type { Diagnostic, ParseEvent, Place, SpanKind } from '../common/index.ts'
import { deltasOf } from '../fake-engine/frames.ts'
import type { Case } from '../transcripts/case.ts'
import { addChecks } from './checks.ts'
import { type Draft, withdrawDrafts } from './drafts.ts'
import { type Checkpoint, Reading, type Span, sizeOf } from './reading.ts'

/** Every kind of text, in the order of a legend. */
export const spanKinds: readonly SpanKind[] = ['reasoning', 'content', 'call', 'framing', 'problem']

/** A diagnostic, with the step that gave it. */
export interface Finding extends Diagnostic {
  at: Place
  step: number
  /** The name in the call that it is about. */
  tool?: string
}

/** All that the inspector shows of a turn. Steps count from 0: one for each delta, and a last for the end. */
export interface Timeline {
  text: string
  spans: Span[]
  /** The events of each step. */
  steps: ParseEvent[][]
  /** For each step, how much of the text has arrived. */
  received: number[]
  /** For each step, how much of it has been sent on or left out. The rest of what has arrived is held. */
  settled: number[]
  findings: Finding[]
  drafts: Draft[]
}

/** What a timeline is made from. */
export type TimelineInput = Pick<Case, 'text' | 'chunks' | 'finishReason' | 'checks'> & { options: ParserOptions }

/** Parses a turn in its own chunks, or in token-sized ones if it has none. */
export function timelineOf(turn: TimelineInput): Timeline {
  const { options, text, finishReason, checks } = turn
  const deltas = deltasOf(turn)
  // A trace turns the shortcut off, which changes when text goes out, so the steps are those of a parser with none.
  const parser = createParser(options)
  const steps = [...deltas.map((delta) => [...parser.push(delta)]), [...parser.end(finishReason)]]
  let length = 0
  const received = [...deltas.map((delta) => (length += delta.length)), text.length]

  const reading = new Reading(options, text, finishReason)
  const settled = settledAfterEach(steps, received, reading.checkpoints)
  const drafts = withdrawDrafts(steps, (call) => placeOf(reading.calls[call] ?? []))
  correctKinds(reading, steps, drafts)
  if (checks) addChecks(steps, checks, new Reading({ ...options, holdCalls: false }, text, finishReason), text)
  return { text, spans: reading.spans, steps, received, settled, findings: findingsIn(steps, text), drafts }
}

function settledAfterEach(steps: ParseEvent[][], received: number[], checkpoints: Checkpoint[]): number[] {
  let sent = 0
  let passed = 0
  let settled = 0
  return received.map((read, step) => {
    if (step === steps.length - 1) return read
    sent += sizeOf(steps[step] ?? [])
    for (let next = checkpoints[passed]; next && next.read <= read && next.sent <= sent; next = checkpoints[++passed])
      settled = Math.max(settled, next.through)
    return settled
  })
}

function placeOf(spans: Span[]): Place {
  return { start: spans[0]?.start ?? 0, end: spans.at(-1)?.end ?? 0 }
}

/** Gives the text that was read under a wrong guess the kind that it turned out to have. */
function correctKinds({ relabelled, calls }: Reading, steps: ParseEvent[][], drafts: Draft[]): void {
  const correct = (spans: Span[] | undefined, kind: SpanKind, until: number) => {
    for (const span of spans ?? [])
      if (span.kind !== kind) Object.assign(span, { kind, was: { kind: span.kind, until } })
  }
  let relabels = 0
  for (const [step, events] of steps.entries())
    for (const event of events) if (event.type === 'relabel') correct(relabelled[relabels++], event.as, step)
  for (const { call, step } of drafts) correct(calls[call], 'problem', step)
}

function findingsIn(steps: ParseEvent[][], text: string): Finding[] {
  const names = new Map<number | undefined, string>()
  const findings: Finding[] = []
  for (const [step, events] of steps.entries()) {
    for (const event of events) {
      if (event.type === 'call-start') names.set(event.index, event.name)
      if (event.type !== 'diagnostic') continue
      const { type, ...diagnostic } = event
      findings.push({ ...diagnostic, at: causeOf(diagnostic, text), step })
    }
  }
  return findings.map((finding) => ({ ...finding, tool: names.get(finding.call) }))
}

/** JSON breaks at the first word after a quote that should have been escaped, however many spaces stand between them. */
function causeOf({ code, at }: Diagnostic, text: string): Place {
  if (!at) return { start: text.length, end: text.length }
  if (code !== 'invalid-arguments' || text[at.start]?.trim() !== '') return at
  const quote = text.slice(0, at.start).trimEnd().length - 1
  return text[quote] === '"' ? { start: quote, end: at.end } : at
}

/** How many of the ascending numbers are at most `limit`. In `received`, that is the step that brings this offset. */
export function countUpTo(ascending: readonly number[], limit: number): number {
  let low = 0
  let high = ascending.length
  while (low < high) {
    const middle = (low + high) >> 1
    if ((ascending[middle] as number) <= limit) low = middle + 1
    else high = middle
  }
  return low
}
