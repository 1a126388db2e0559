import type { ParseEvent } from '../common/index.ts'
import { type ControlTokens, ESCAPE } from './control-tokens.ts'
import { StreamDecoder } from './decoder.ts'
import type { Vocabulary } from './vocabulary.ts'

// An ESCAPE that the model wrote is doubled.
const BREAK = `${ESCAPE}\uFDD1`
const DISGUISES = /\uFDD0(?:\uFDD1|(\uFDD0))/g

/**
 * Keeps ordinary tokens that spell a control token from being parsed as one. A break goes in before the look-alike's
 * last character, so nothing has to be held back, and comes out of the events again.
 *
 *     "</" "think" ">"   →   "</" "think" "BREAK>"
 */
export class LookAlikes {
  readonly #controls: ControlTokens
  /** The end of the ordinary text so far, while it may grow into a control token. */
  #open = ''
  #used = false

  constructor(controls: ControlTokens) {
    this.#controls = controls
  }

  /** No look-alike has begun. */
  get isIdle(): boolean {
    return this.#open === ''
  }

  /** Takes the next token's text, and gives what the parser is to see. */
  disguise(text: string, isControl: boolean): string {
    if (isControl) this.#open = ''
    if (isControl || (this.#open === '' && this.#controls.isPlain(text))) return text
    let disguised = ''
    for (const char of text) {
      this.#open = this.#controls.openEnd(this.#open + char)
      const inserted = char === ESCAPE ? ESCAPE : this.#controls.endsWithOne(this.#open) ? BREAK : ''
      this.#used ||= inserted !== ''
      disguised += inserted + char
    }
    return disguised
  }

  restore(events: readonly ParseEvent[]): readonly ParseEvent[] {
    return this.#used ? events.map(restoreEvent) : events
  }
}

/** The text of these ids, with a break in each look-alike. */
export function decodeDisguised(vocabulary: Vocabulary, ids: readonly number[], continues: boolean): string {
  const decoder = new StreamDecoder(vocabulary, continues)
  const lookAlikes = new LookAlikes(vocabulary.controls)
  let text = ''
  for (const id of ids) text += lookAlikes.disguise(decoder.next(id), vocabulary.isControl(id))
  return text
}

/** Takes the breaks out, or puts `mark` in their place. */
export function undisguise(text: string, mark = ''): string {
  return text.replace(DISGUISES, (_, escaped) => escaped ?? mark)
}

function restoreEvent(event: ParseEvent): ParseEvent {
  const restored = (value: unknown) => (typeof value === 'string' ? undisguise(value) : value)
  return Object.fromEntries(Object.entries(event).map(([field, value]) => [field, restored(value)])) as ParseEvent
}
