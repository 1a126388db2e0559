import type { Json } from '../../common/index.ts'

/** Marks a place in a frame. It is random, so that no engine's field contains it. */
export const HOLE = `hole-${Math.random().toString(36).slice(2)}-`
const HOLES = new RegExp(`"${HOLE}(\\d+)"`)

/** A field whose value changes from frame to frame, and so fills a hole. */
export interface Slot {
  owner: Json
  field: string
  /** Its latest value, and how the engine spelled that. */
  value: unknown
  json: string
}

/** A frame's text, split where values go. */
export interface TextWithHoles<Source = Slot> {
  head: string
  holes: Hole<Source>[]
}

/** The place of a value, and the text from there to the next. */
export interface Hole<Source = Slot> {
  slot: Source
  after: string
}

/** Splits a text at each JSON string that is `HOLE` and a number, which says whose place that is. */
export function splitAtHoles<Source>(text: string, slots: readonly Source[]): TextWithHoles<Source> {
  const parts = text.split(HOLES)
  const holes = []
  for (let at = 1; at < parts.length; at += 2) {
    holes.push({ slot: slots[Number(parts[at])] as Source, after: parts[at + 1] as string })
  }
  return { head: parts[0] as string, holes }
}

/**
 * Some engines read the clock for every frame. Writing the time into the fixed text, once a second, leaves one hole
 * fewer, which makes SGLang's bursts of frames about a fifth cheaper.
 */
export function atThisSecond<Source extends Slot | undefined>(text: TextWithHoles<Source>): TextWithHoles<Source> {
  const clock = text.holes.findIndex(({ slot }) => slot?.field === 'created')
  if (clock < 0) return text
  const { slot, after } = text.holes[clock] as Hole
  const before = text.holes[clock - 1]
  const holes = text.holes.toSpliced(clock, 1)
  const joined = [before?.after ?? text.head, slot.json, after].join('')
  if (before) holes[clock - 1] = { slot: before.slot, after: joined }
  return { head: before ? text.head : joined, holes }
}
