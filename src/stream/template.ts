import type { Json } from '../common/index.ts'

/** Marks a place in a frame. No engine's field holds it, as it is minted here. */
export const HOLE = `hole-${Math.random().toString(36).slice(2)}-`
const HOLES = new RegExp(`"${HOLE}(\\d+)"`)

/** A field whose value changes from frame to frame. */
export interface Slot {
  holder: Json
  field: string
  /** Its latest value, and how the engine spelled that. */
  value: unknown
  json: string
}

/** A frame's text, cut where values go. */
export interface Template<Filler = Slot> {
  head: string
  holes: Hole<Filler>[]
}

/** The place of a value, and the text from there to the next. */
export interface Hole<Filler = Slot> {
  slot: Filler
  after: string
}

/** Cuts a text at each JSON string that is `HOLE` and a number, which says whose place that is. */
export function templateOf<Filler>(text: string, slots: readonly Filler[]): Template<Filler> {
  const parts = text.split(HOLES).map(copyOf)
  const holes = []
  for (let at = 1; at < parts.length; at += 2) {
    holes.push({ slot: slots[Number(parts[at])] as Filler, after: parts[at + 1] as string })
  }
  return { head: parts[0] as string, holes }
}

/**
 * Some engines read the clock for every frame. It ticks so seldom that the time is best written into a template's text,
 * once a second.
 */
export function atThisSecond<Filler extends Slot | undefined>(template: Template<Filler>): Template<Filler> {
  const clock = template.holes.findIndex(({ slot }) => slot?.field === 'created')
  if (clock < 0) return template
  const { slot, after } = template.holes[clock] as Hole
  const before = template.holes[clock - 1]
  const holes = template.holes.toSpliced(clock, 1)
  const text = [before?.after ?? template.head, slot.json, after].join('')
  if (before) holes[clock - 1] = { slot: before.slot, after: text }
  return { head: before ? template.head : text, holes }
}

/** A slice is slower to compare and to copy from. Joining makes a plain string. */
function copyOf(slice: string): string {
  return [slice.slice(0, 1), slice.slice(1)].join('')
}
