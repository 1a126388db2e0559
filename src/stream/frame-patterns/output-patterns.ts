import type { TextEvent } from '../../common/index.ts'
import type { EngineChunk } from '../../common/wire.ts'
import type { FramePattern } from './frame-pattern.ts'
import { atThisSecond, HOLE, type Hole, type Slot, splitAtHoles, type TextWithHoles } from './holes.ts'

/** The ordinary way to write our frames for one of the engine's chunks, which gave one piece of text or none. */
type WriteFrames = (chunk: EngineChunk, event: TextEvent | undefined) => string

/** Where a text goes: to a strand, or to the arguments of the call with this index. `undefined` is for no text. */
type Destination = string | number | undefined

/** While the engine's frames fit a pattern, so do ours: each kind is written once, with holes, and then filled in. */
export class OutputPatterns {
  readonly #writeFrames: WriteFrames
  /** The engine's pattern, and ours for each destination. The hole that has no slot is for the event's text. */
  #input: FramePattern | undefined
  readonly #known = new Map<Destination, TextWithHoles<Slot | undefined>>()
  /** The one that was used last, with the time written in. */
  #latest: { destination: Destination; ticks: number; text: TextWithHoles<Slot | undefined> } | undefined

  constructor(writeFrames: WriteFrames) {
    this.#writeFrames = writeFrames
  }

  /** Our frames for the frame that has just fitted `input`. */
  write(input: FramePattern, event: TextEvent | undefined): string {
    const destination = event && (event.type === 'call-arguments' ? event.index : event.type)
    let latest = this.#latest
    if (!latest || input !== this.#input || latest.destination !== destination || latest.ticks !== input.ticks) {
      const text = atThisSecond(this.#patternFor(input, destination, event))
      latest = this.#latest = { destination, ticks: input.ticks, text }
    }
    const { head, holes } = latest.text
    let output = head
    for (let at = 0; at < holes.length; at++) {
      const { slot, after } = holes[at] as Hole<Slot | undefined>
      output += (slot ? slot.json : input.jsonOf((event as TextEvent).text)) + after
    }
    return output
  }

  #patternFor(input: FramePattern, destination: Destination, event: TextEvent | undefined) {
    if (input !== this.#input) this.#known.clear()
    this.#input = input
    const known = this.#known.get(destination)
    if (known) return known
    // Given holes for values, the ordinary way puts them wherever the values would go.
    const eventWithHole = event && { ...event, text: HOLE + input.slots.length }
    const pattern = splitAtHoles(this.#writeFrames(JSON.parse(input.jsonWithHoles), eventWithHole), input.slots)
    this.#known.set(destination, pattern)
    return pattern
  }
}
