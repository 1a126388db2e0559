import { LRUCache } from 'lru-cache'
import type { Diagnostic, Strand } from '../common/index.ts'
import type { Engine } from '../engines/index.ts'
import { observe } from '../stream/options.ts'

export type OnWarning = (warning: Diagnostic) => void

/** These are true of the engine or the model, not of one request, so they are said once. */
const SAID_ONCE =
  'unknown-format unknown-engine engine-parses format-not-enforced chat-not-raw start-learned words-added tokens-estimated max-tokens-lowered'
/** Messages name the clients' models and tools, so there must be limits. */
const MAX_REMEMBERED = 1000
const MAX_LENGTH = 1000

/** Gives a listener that passes on each message only once. */
export function firstOnly(listener: OnWarning): OnWarning {
  const said = new LRUCache<string, true>({ max: MAX_REMEMBERED })
  return ({ code, message: whole }) => {
    const message = whole.length > MAX_LENGTH ? `${whole.slice(0, MAX_LENGTH)}…` : whole
    if (said.get(message)) return
    said.set(message, true)
    listener({ code, message })
  }
}

/** Gives the function that tells the user what requests asked for and will not get. */
export function warner(listener = firstOnly(({ message }) => console.warn(`unbraid: ${message}`))): OnWarning {
  const always: OnWarning = (warning) => observe(() => listener(warning))
  const once = new Map(SAID_ONCE.split(' ').map((code) => [code, firstOnly(always)]))
  return (warning) => (once.get(warning.code) ?? always)(warning)
}

export const UNKNOWN_ENGINE: Diagnostic = {
  code: 'unknown-engine',
  message:
    'The engine did not say what it is, so it is sent only what OpenAI knows, and must parse calls itself. If it is an engine that unbraid knows, name it with --engine, or the engine option; if not, name `generic`.',
}

export function engineParses({ name }: Engine, model: string, why: string): Diagnostic {
  const message = `On ${name}, chat cannot give the raw text of ${JSON.stringify(model)}, and ${why}. The engine's own parser is left on.`
  return { code: 'engine-parses', message }
}

export function toolsHidden({ name }: Engine, model: string, why: string): Diagnostic {
  const message = `On ${name}, chat leaves the tools out of the prompt of ${JSON.stringify(model)}, and ${why}. Start the engine with its tool parser.`
  return { code: 'tools-hidden', message }
}

export function startLearned(model: string, strand: Strand): Diagnostic {
  const where = strand === 'reasoning' ? 'inside reasoning' : 'with no reasoning open'
  const message = `The engine shows no prompt, and a turn of ${JSON.stringify(model)} started ${where}, against the guess. Later turns like it are taken to do the same. To be certain from the first turn, give the model's tokenizer with --tokenizer, or the tokenizer option; or if every turn starts so, say so with --starts-in, or startsIn.`
  return { code: 'start-learned', message }
}

/** The fields that ask for an output format in each API. Messages shares the warning of chat. */
const FORMAT_FIELDS = {
  chat: 'response_format (chat) or output_config.format (Messages)',
  completions: 'response_format (completions)',
  responses: 'text.format (Responses)',
}

const RUN_XGRAMMAR =
  'To enforce it, run the engine with xgrammar, and say so with --grammar-backend or the grammarBackend option.'

export function formatNotEnforced(api: keyof typeof FORMAT_FIELDS, advice = RUN_XGRAMMAR): Diagnostic {
  const message = `An output format in ${FORMAT_FIELDS[api]} is accepted but not enforced. ${advice}`
  return { code: 'format-not-enforced', message }
}
