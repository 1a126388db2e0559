/** Reads an engine's refusal for the part of the request that it is about, and remembers what a model's engine refuses. */
import { LRUCache } from 'lru-cache'
import { type Diagnostic, isObject, type Json, without, writeJson } from '../common/index.ts'
import type { Engine } from '../engines/index.ts'
import { QUOTED_INPUT } from '../stream/overflow.ts'
import { LIFETIME_MS } from './findings.ts'

/**
 * Something that a request can do without, or have another way.
 * - `budget`, `tag`: a thinking budget, and a structural tag of ours.
 * - `stream`: asked for though the client wants none, so that a stop string can cancel.
 * - `choice`: a `tool_choice` that needs the engine's tool parser.   - `chat`: tools on the chat route at all.
 * - `field`: the field `name`, which we added or translated.
 */
export interface Part {
  kind: 'budget' | 'stream' | 'tag' | 'choice' | 'chat' | 'field'
  name?: string
  /** Set where the engine may refuse this value and take another. */
  value?: unknown
}

export const EFFORT = 'reasoning_effort'

export const has = (parts: readonly Part[], kind: Part['kind'], name?: string): boolean =>
  parts.some((part) => part.kind === kind && part.name === name)

export const isRefusal = (status: number): boolean => status === 400 || status === 422

/** The request without an effort, at the top level or among the template's variables. */
export function withoutEffort(request: Json): Json {
  const { chat_template_kwargs: given, ...rest } = without(request, [EFFORT])
  const variables = isObject(given) ? without(given, [EFFORT]) : {}
  return Object.keys(variables).length > 0 ? { ...rest, chat_template_kwargs: variables } : rest
}

const NOT_TAKEN =
  /not (be )?(support|permit|allow|recogni[sz]|accept)|unsupported|unknown|unrecogni[sz]ed|unexpected|extra.(input|field|forbid)|must be one of|should be|expected tags/i
export const OF_GRAMMARS = /structural.?tag|grammar|response_format|guided.decoding|structured.?output/i

/** The part that a refusal is about, if it is one of `parts`. A refusal of all tags comes back with no value. */
export function blame(refusal: string, parts: readonly Part[], engine: Engine): Part | undefined {
  const [words = ''] = refusal.split(QUOTED_INPUT)
  const names = (field = '') => words.split(/\W+/).includes(field)
  const isAbout = ({ kind, name }: Part): boolean | undefined => {
    if (kind === 'field') return names(name) && NOT_TAKEN.test(words)
    if (kind === 'choice' || kind === 'chat') return engine.lacksParser?.test(words)
    return { budget: /budget/i, stream: /(?<![a-z])stream/i, tag: OF_GRAMMARS }[kind].test(words)
  }
  const part = parts.find(isAbout)
  const isOfAllTags = part?.kind === 'tag' && NOT_TAKEN.test(words) && !/compil|schema at|xgrammar/i.test(words)
  return isOfAllTags && /response_format|structural_tag/.test(words) ? { kind: 'tag' } : part
}

/** What the user is told of a request that went without a part. Another route or `tool_choice` costs it nothing. */
export function warningOf({ kind, name }: Part): Diagnostic | undefined {
  if (kind === 'field')
    return { code: 'field-dropped', message: `The engine refuses ${name} for this model, so it is not sent.` }
  return kind === 'choice' || kind === 'chat' ? undefined : WARNINGS[kind]
}

const WARNINGS = {
  budget: {
    code: 'thinking-budget-ignored',
    message: 'The engine refused the thinking budget, so the request goes without it.',
  },
  stream: {
    code: 'stop-applied-late',
    message:
      'The engine refused to stream a request, so it writes on past a stop string, and the answer is cut afterwards. Set max_tokens, or leave out the field that cannot be streamed.',
  },
  tag: {
    code: 'tag-refused',
    message:
      'The engine refused the structural tag, so the request goes without it. If it always does, set the grammar backend or the xgrammar version that it has, or turn tags off.',
  },
}

/** In characters. A value may be a large tag. */
const MAX_REMEMBERED = 4 * 2 ** 20

/** The parts that an engine has refused, and then done without. */
export class Refusals {
  readonly #keys = new LRUCache<string, true>({
    ttl: LIFETIME_MS,
    maxSize: MAX_REMEMBERED,
    sizeCalculation: (_, key) => key.length,
  })

  add(model: string, { kind, name, value }: Part): void {
    // Whether a request can be streamed depends on its other fields.
    if (kind === 'stream' || this.has(model, { kind, name, value })) return
    if (value !== undefined) this.#keys.set(writeJson([model, kind, name, 'some']), true)
    this.#keys.set(writeJson([model, kind, name, [value]]), true)
  }

  has(model: string, { kind, name, value }: Part): boolean {
    const has = (which: unknown) => this.#keys.get(writeJson([model, kind, name, which])) === true
    return this.#keys.size > 0 && (has([undefined]) || (has('some') && has([value])))
  }
}
