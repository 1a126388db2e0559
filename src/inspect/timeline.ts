/** What the parser did with a turn, delta by delta. It runs in the terminal and in the page. */
import { createParser } from '../catalog/index.ts'
import type { Diagnostic, ParseEvent, SpanKind, Strand } from '../common/index.ts'
import { deltasOf } from '../fake-engine/frames.ts'
import type { Case } from '../transcripts/case.ts'

/** Every kind of text, in the order of a legend. */
export const spanKinds: readonly SpanKind[] = ['reasoning', 'content', 'call', 'framing', 'problem']

/** Text of one kind that arrived in one step and was settled in one. Steps count from 0: one for each delta, and a last for the end. */
export interface Stretch {
  text: string
  /** Its offset in the output. */
  start: number
  kind: SpanKind
  /** The step that brought it. */
  arrived: number
  /** The step that settled its kind. Until then it was held. */
  decided: number
}

/** A diagnostic, with the offset in the output that it follows and the step that gave it. */
export interface PlacedDiagnostic extends Omit<Diagnostic, 'at'> {
  at: number
  step: number
}

/** All that the inspector shows of a turn. */
export interface Timeline {
  stretches: Stretch[]
  diagnostics: PlacedDiagnostic[]
  /** The events of each step. */
  steps: (readonly ParseEvent[])[]
}

/** What a timeline is made from. */
export type TimelineInput = Pick<Case, 'text' | 'chunks' | 'finishReason'> & {
  options: Parameters<typeof createParser>[0]
}

/** Parses a turn in its own chunks, or in token-sized ones if it has none. */
export function timelineOf(turn: TimelineInput): Timeline {
  const deltas = deltasOf(turn)
  const stretches: Stretch[] = []
  const steps: Timeline['steps'] = []
  let start = 0
  let arrived = 0
  let deltaEnd = deltas[0]?.length ?? 0
  const parser = createParser(turn.options, (kind, span) => {
    for (const end = start + span.length; start < end; ) {
      while (deltaEnd <= start && arrived < deltas.length) deltaEnd += deltas[++arrived]?.length ?? Infinity
      const stop = Math.min(end, deltaEnd)
      addStretch(stretches, { text: turn.text.slice(start, stop), start, kind, arrived, decided: steps.length })
      start = stop
    }
  })
  for (const delta of deltas) steps.push(parser.push(delta))
  steps.push(parser.end(turn.finishReason))

  const { places, relabels } = locate(turn)
  for (const { at, as } of relabels) {
    for (const stretch of stretches)
      if (stretch.start < at && (stretch.kind === 'reasoning' || stretch.kind === 'content')) stretch.kind = as
  }
  const diagnostics: PlacedDiagnostic[] = []
  for (const [step, events] of steps.entries()) {
    for (const { code, message } of events.filter((event) => event.type === 'diagnostic'))
      diagnostics.push({ code, message, step, at: places[diagnostics.length] ?? turn.text.length })
  }
  return { stretches, diagnostics, steps }
}

function addStretch(stretches: Stretch[], stretch: Stretch): void {
  const last = stretches.at(-1)
  const continuesLast =
    last?.kind === stretch.kind && last.arrived === stretch.arrived && last.decided === stretch.decided
  if (continuesLast) last.text += stretch.text
  else stretches.push(stretch)
}

/** Events carry no offsets. They are the same under any split, so a run by character finds where each one falls. */
function locate({ options, text, finishReason }: TimelineInput) {
  const places: number[] = []
  const relabels: { at: number; as: Strand }[] = []
  const parser = createParser(options)
  let at = 0
  const place = (events: readonly ParseEvent[]) => {
    for (const event of events) {
      if (event.type === 'diagnostic') places.push(at)
      if (event.type === 'relabel') relabels.push({ at, as: event.as })
    }
  }
  for (const character of text) {
    at += character.length
    place(parser.push(character))
  }
  place(parser.end(finishReason))
  return { places, relabels }
}
