import { parseJson } from '../../common/index.ts'
import type { EngineChunk } from '../../common/wire.ts'
import { FramePattern, ownersIn } from './frame-pattern.ts'

/** Making a pattern costs as much as parsing a few frames, so after the first few it is done once in 32 frames. */
const FRAMES_PER_PATTERN = 32
const FREE_PATTERNS = 4

/** These say what kind of frame it is, so they are never slots. */
const FIXED_FIELDS = ['choices', 'delta', 'object', 'error', 'prompt_text', 'prompt_token_ids']

/** No string can hold this, as its quotes would be escaped there. */
const PROMPT_IDS = /([{,]"prompt_token_ids":)\[[\d,]*\]/

/**
 * `parseJson` for a stream's frames, nearly all of which differ from the one before only in a few values: the text,
 * and perhaps the time, token ids, logprobs or running usage. It learns which, and then reads only those.
 */
export class FrameParser {
  /** The pattern that the latest frame fitted, if there was one. */
  fitted: FramePattern | undefined
  #pattern: FramePattern | undefined
  /** The latest frame that fitted none. */
  #unmatched: unknown
  #credit = FREE_PATTERNS * FRAMES_PER_PATTERN

  /** vLLM echoes a prompt's ids with the first of its own, and to parse an agent's would stall every stream. */
  constructor(private readonly skipsPromptIds = false) {}

  parse(sent: string): unknown {
    this.#credit++
    if (this.#pattern?.fill(sent)) {
      this.fitted = this.#pattern
      return this.fitted.chunk
    }
    const data = this.skipsPromptIds ? sent.replace(PROMPT_IDS, '$1null') : sent
    const previous = this.fitted?.chunk ?? this.#unmatched
    const chunk = parseJson(data) as EngineChunk | undefined
    this.#unmatched = chunk
    this.fitted = previous && isMidway(chunk) ? this.#learn(data, changedFields(previous, chunk)) : undefined
    return this.fitted?.chunk ?? chunk
  }

  #learn(data: string, fields: Set<string>): FramePattern | undefined {
    if (this.#credit < FRAMES_PER_PATTERN) return undefined
    this.#credit -= FRAMES_PER_PATTERN
    for (const { field } of this.#pattern?.slots ?? []) fields.add(field)
    this.#pattern = FramePattern.of(data, fields)
    return this.#pattern?.fill(data) ? this.#pattern : undefined
  }
}

/** More frames like this one may follow. */
function isMidway(chunk: EngineChunk | undefined): boolean {
  const choice = chunk?.choices?.[0]
  return Boolean(choice && !choice.finish_reason)
}

function changedFields(previous: unknown, chunk: unknown): Set<string> {
  const before = ownersIn(previous)
  const fields = new Set<string>()
  ownersIn(chunk).forEach((owner, depth) => {
    for (const field in owner) {
      if (differs(before[depth]?.[field], owner[field]) && !FIXED_FIELDS.includes(field)) fields.add(field)
    }
  })
  return fields
}

/** A number that the frame before did not have at all seldom changes again, so it does not count. */
function differs(before: unknown, value: unknown): boolean {
  return value !== before && (before !== undefined || typeof value !== 'number')
}
