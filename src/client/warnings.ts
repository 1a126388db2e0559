import { LRUCache } from 'lru-cache'
import type { Diagnostic, Json, Strand } from '../common/index.ts'
import { observe } from '../stream/options.ts'

/** The fields that ask for an output format on each route. Messages shares the warning of chat. */
const FORMAT_FIELDS = {
  chat: 'response_format (chat) or output_config.format (Messages)',
  completions: 'response_format (completions)',
  responses: 'text.format (Responses)',
}

/** These are true of the engine or the model, not of one request, so they are said once. */
const STANDING = ['unknown-format', 'unknown-engine', 'engine-parses', 'format-not-enforced', 'chat-not-raw']
/** Messages name the clients' models and tools, so there must be limits. */
const MAX_REMEMBERED = 1000
const MAX_LENGTH = 1000

/** Gives a listener that passes on each message only once. */
export function firstOnly(listener: (warning: Diagnostic) => void): (warning: Diagnostic) => void {
  const said = new LRUCache<string, true>({ max: MAX_REMEMBERED })
  return ({ code, message: whole }) => {
    const message = whole.length > MAX_LENGTH ? `${whole.slice(0, MAX_LENGTH)}…` : whole
    if (said.get(message)) return
    said.set(message, true)
    listener({ code, message })
  }
}

/** Tells the user what requests asked for and will not get. */
export class Warnings {
  readonly #always: (warning: Diagnostic) => void
  readonly #once: (warning: Diagnostic) => void
  readonly #oncePerRoute: (warning: Diagnostic) => void

  constructor(listener = firstOnly(({ message }) => console.warn(`unbraid: ${message}`))) {
    this.#always = (warning) => observe(() => listener(warning))
    this.#once = firstOnly(this.#always)
    this.#oncePerRoute = firstOnly(this.#always)
  }

  report(warnings: readonly Diagnostic[], formatField: string | undefined): void {
    for (const warning of warnings) {
      const isOfOutputFormat = warning.code === 'format-not-enforced' && warning.message.startsWith('response_format')
      if (isOfOutputFormat) this.#oncePerRoute(notEnforced(routeOf('chat', formatField)))
      else if (STANDING.includes(warning.code)) this.#once(warning)
      else this.#always(warning)
    }
  }

  /** Nothing will enforce this request's output format, if it has one. */
  unenforced({ response_format }: Json, route: 'chat' | 'completions', formatField?: string): void {
    const type = (response_format as Json | null | undefined)?.type
    if (type && type !== 'text') this.#oncePerRoute(notEnforced(routeOf(route, formatField)))
  }

  startLearnt(model: string, strand: Strand): void {
    const where = strand === 'reasoning' ? 'inside reasoning' : 'with no reasoning open'
    const message = `The engine shows no prompt, and a turn of ${JSON.stringify(model)} started ${where}, against the guess. Later turns like it are taken to do the same. To be certain from the first turn, give the model's tokenizer with --tokenizer, or the tokenizer option; or if every turn starts so, say so with --starts-in, or startsIn.`
    this.#once({ code: 'start-learned', message })
  }

  engineGuessed(): void {
    const message =
      'The engine did not say what it is, so it is taken for vLLM. Name it with --engine, or the engine option.'
    this.#once({ code: 'unknown-engine', message })
  }
}

function routeOf(route: 'chat' | 'completions', formatField: string | undefined): keyof typeof FORMAT_FIELDS {
  return formatField === 'text.format' ? 'responses' : route
}

function notEnforced(route: keyof typeof FORMAT_FIELDS): Diagnostic {
  const message = `An output format in ${FORMAT_FIELDS[route]} is accepted but not enforced. To enforce it, run the engine with xgrammar, and say so with --grammar-backend or the grammarBackend option.`
  return { code: 'format-not-enforced', message }
}
