/** A turn as the parser lived it, delta by delta. It runs in the terminal and in the page. */
import { createParser } from '../catalog/index.ts'
import type { Diagnostic, ParseEvent, SpanKind, Strand } from '../common/index.ts'
import { deltasOf } from '../fake-engine/frames.ts'
import type { Case } from '../transcripts/case.ts'

/** Every kind of text, in the order of a legend. */
export const spanKinds: readonly SpanKind[] = ['reasoning', 'content', 'call', 'framing', 'problem']

/** A stretch of one delta that met one fate. Steps count from 0: one for each delta, and a last for the end. */
export interface Cell {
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
export interface Note extends Diagnostic {
  at: number
  step: number
}

/** All that the inspector shows of a turn. */
export interface Timeline {
  cells: Cell[]
  notes: Note[]
  /** The events of each step. */
  steps: (readonly ParseEvent[])[]
}

/** What a timeline is made from. */
export type Turn = Pick<Case, 'text' | 'chunks' | 'finishReason'> & { options: Parameters<typeof createParser>[0] }

/** Parses a turn in its own chunks, or in token-sized ones if it has none. */
export function timelineOf(turn: Turn): Timeline {
  const deltas = deltasOf(turn)
  const cells: Cell[] = []
  const steps: Timeline['steps'] = []
  let start = 0
  let arrived = 0
  let deltaEnd = deltas[0]?.length ?? 0
  const parser = createParser(turn.options, (kind, span) => {
    for (const end = start + span.length; start < end; ) {
      while (deltaEnd <= start && arrived < deltas.length) deltaEnd += deltas[++arrived]?.length ?? Infinity
      const stop = Math.min(end, deltaEnd)
      addCell(cells, { text: turn.text.slice(start, stop), start, kind, arrived, decided: steps.length })
      start = stop
    }
  })
  for (const delta of deltas) steps.push(parser.push(delta))
  steps.push(parser.end(turn.finishReason))

  const { places, relabels } = locate(turn)
  for (const { at, as } of relabels) {
    for (const cell of cells)
      if (cell.start < at && (cell.kind === 'reasoning' || cell.kind === 'content')) cell.kind = as
  }
  const notes = steps
    .flatMap((events, step) =>
      events.filter((event) => event.type === 'diagnostic').map((event) => ({ ...event, step })),
    )
    .map(({ code, message, step }, index) => ({ code, message, step, at: places[index] ?? turn.text.length }))
  return { cells, notes, steps }
}

function addCell(cells: Cell[], cell: Cell): void {
  const last = cells.at(-1)
  const sameFate = last?.kind === cell.kind && last.arrived === cell.arrived && last.decided === cell.decided
  if (sameFate) last.text += cell.text
  else cells.push(cell)
}

/** Events carry no offsets. They are the same under any split, so a run by character finds where each one falls. */
function locate({ options, text, finishReason }: Turn) {
  const places: number[] = []
  const relabels: { at: number; as: Strand }[] = []
  const parser = createParser(options)
  let at = 0
  const note = (events: readonly ParseEvent[]) => {
    for (const event of events) {
      if (event.type === 'diagnostic') places.push(at)
      if (event.type === 'relabel') relabels.push({ at, as: event.as })
    }
  }
  for (const character of text) {
    at += character.length
    note(parser.push(character))
  }
  note(parser.end(finishReason))
  return { places, relabels }
}
