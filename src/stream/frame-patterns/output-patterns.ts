import type { TextEvent } from '../../common/index.ts'
import type { EngineChunk } from '../wire.ts'
import type { FramePattern } from './frame-pattern.ts'
import { atThisSecond, HOLE, type Hole, type Slot, splitAtHoles, type TextWithHoles } from './holes.ts'

/** The ordinary way to write our frames for one of the engine's chunks, which gave one piece of text or none. */
type WriteFrames = (chunk: EngineChunk, event: TextEvent | undefined) => string

/** Where a text goes: to a strand, or to the arguments of the call with this index. `undefined` is for no text. */
type Destination = string | number | undefined

/** While the engine's frames fit a pattern, so do ours: each kind is written once, with holes, and then filled in. */
export class OutputPatterns {
  readonly #writeFrames: WriteFrames
  readonly #known = new Map<Destination, OutputPattern>()
  #latest: OutputPattern | undefined

  constructor(writeFrames: WriteFrames) {
    this.#writeFrames = writeFrames
  }

  /** Our frames for the frame that has just fitted `input`. */
  write(input: FramePattern, event: TextEvent | undefined): string {
    if (event === undefined) return this.#patternFor(input, undefined, event).fill('')
    return this.#patternFor(input, event.type === 'call-arguments' ? event.index : event.type, event).fill(event.text)
  }

  #patternFor(input: FramePattern, destination: Destination, event: TextEvent | undefined): OutputPattern {
    const latest = this.#latest
    if (latest !== undefined && latest.input === input && latest.destination === destination) return latest
    let pattern = this.#known.get(destination)
    if (pattern?.input !== input) {
      // Given holes for values, the ordinary way puts them wherever the values would go.
      const sample = this.#writeFrames(JSON.parse(input.sample), event && { ...event, text: HOLE + input.slots.length })
      pattern = new OutputPattern(input, destination, sample)
      this.#known.set(destination, pattern)
    }
    this.#latest = pattern
    return pattern
  }
}

class OutputPattern {
  readonly input: FramePattern
  readonly destination: Destination
  /** The hole that has no slot is for the event's text. */
  readonly #text: TextWithHoles<Slot | undefined>
  #current: TextWithHoles<Slot | undefined>
  #second = 0

  constructor(input: FramePattern, destination: Destination, sample: string) {
    this.input = input
    this.destination = destination
    this.#text = this.#current = splitAtHoles(sample, input.slots)
  }

  fill(text: string): string {
    const { input } = this
    if (this.#second !== input.second) this.#current = atThisSecond(this.#text)
    this.#second = input.second
    const { head, holes } = this.#current
    let output = head
    for (let at = 0; at < holes.length; at++) {
      const { slot, after } = holes[at] as Hole<Slot | undefined>
      output += (slot ? slot.json : input.quote(text)) + after
    }
    return output
  }
}
