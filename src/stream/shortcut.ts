import { holdersIn, Stencil } from './stencil.ts'
import type { EngineChunk } from './wire.ts'

/** Cutting a stencil costs as much as a few frames do, so a stream whose shape keeps changing must earn each cut. */
const FRAMES_A_CUT = 32
const FREE_CUTS = 4

/** These say what kind of frame it is, so a change in one needs a fresh look. */
const FIXED_FIELDS = ['choices', 'delta', 'object', 'error', 'prompt_text', 'prompt_token_ids']

/**
 * `JSON.parse` for a stream's frames, nearly all of which differ from the one before only in a few values: the text,
 * and perhaps the time, token ids, logprobs or running usage. It learns which, and then reads only those.
 */
export class FrameParser {
  /** The stencil that the latest frame fitted, if there was one. */
  fitted: Stencil | undefined
  #stencil: Stencil | undefined
  /** The latest frame that fitted none. */
  #misfit: unknown
  #credit = FREE_CUTS * FRAMES_A_CUT

  parse(data: string): unknown {
    this.#credit++
    if (this.#stencil?.fill(data)) {
      this.fitted = this.#stencil
      return this.fitted.chunk
    }
    const previous = this.fitted?.chunk ?? this.#misfit
    const chunk = JSON.parse(data)
    this.#misfit = chunk
    this.fitted = previous && isMidway(chunk) ? this.#recut(data, changedFields(previous, chunk)) : undefined
    return this.fitted?.chunk ?? chunk
  }

  #recut(data: string, fields: Set<string>): Stencil | undefined {
    if (this.#credit < FRAMES_A_CUT) return undefined
    this.#credit -= FRAMES_A_CUT
    for (const { field } of this.#stencil?.slots ?? []) fields.add(field)
    this.#stencil = Stencil.cut(data, fields)
    return this.#stencil?.fill(data) ? this.#stencil : undefined
  }
}

/** More frames like this one may follow. */
function isMidway(chunk: EngineChunk | null): boolean {
  const choice = chunk?.choices?.[0]
  return Boolean(choice && !choice.finish_reason)
}

function changedFields(previous: unknown, chunk: unknown): Set<string> {
  const before = holdersIn(previous)
  const fields = new Set<string>()
  holdersIn(chunk).forEach((holder, depth) => {
    for (const field in holder) {
      if (differs(before[depth]?.[field], holder[field]) && !FIXED_FIELDS.includes(field)) fields.add(field)
    }
  })
  return fields
}

/** A number that is merely new, as after the frame that gives the role, seldom goes on to change. */
function differs(before: unknown, value: unknown): boolean {
  return value !== before && (before !== undefined || typeof value !== 'number')
}
