import { resolveFormat } from '../catalog/index.ts'
import { readOptions } from '../catalog/options.ts'
import { type Diagnostic, type Format, OptionsError } from '../format/index.ts'
import { type AdjustOptions, checkAdjustOptions } from '../request/index.ts'
import type { Detokenizer } from '../stream/hooks.ts'
import { type StreamOptions, settle } from '../stream/options.ts'

/** The ways to talk to an engine. docs/server.md says how `auto` chooses among the others. */
export const modes = ['auto', 'chat', 'completions', 'passthrough'] as const

/** A model's tokenizer and chat template. What `unbraid/tokens` loads is one. */
export interface Tokenizer extends Detokenizer {
  readonly format?: Format | undefined
  readonly chatTemplate?: string | undefined
  encode(text: string): number[]
  encodePrompt(request: never): number[]
  renderPrompt(request: never): string
}

type PerRequest = 'route' | 'promptIds' | 'bosToken' | 'stopTokenIds'

/** How one model is served. Whatever is left out is detected. */
export interface ModelSettings extends Partial<Omit<AdjustOptions, PerRequest>>, Pick<StreamOptions, 'limits'> {
  /** Default `auto`: chat where that gives raw text, else completions, else the engine's own parser. */
  mode?: (typeof modes)[number]
  /** Renders prompts as safe token ids, and reads the engine's ids in place of its text. */
  tokenizer?: Tokenizer
}

/** What `createFetch`, the AI SDK middleware and the server all take. */
export interface ClientOptions
  extends ModelSettings,
    Pick<StreamOptions, 'reasoningField' | 'onDiagnostic' | 'record' | 'maxEventSize'> {
  /** Settings that outrank the others, by the request's `model`. */
  models?: Readonly<Record<string, ModelSettings>>
  /** Is told of what a request asked for and will not get. By default, each goes to the console once. */
  onWarning?: (warning: Diagnostic) => void
}

/** Throws an `OptionsError` now for what would otherwise fail the first request. */
export function checkClientOptions(options: ClientOptions): void {
  const { models = {}, onWarning, reasoningField, onDiagnostic, record, maxEventSize, ...shared } = options
  if (onWarning !== undefined && typeof onWarning !== 'function')
    throw new OptionsError('The option onWarning must be a function.')
  settle({ reasoningField, onDiagnostic, record, maxEventSize, parse: false })
  for (const own of [{}, ...Object.values(models)]) checkModelSettings({ ...shared, ...own })
}

function checkModelSettings({ mode = 'auto', tokenizer, limits, ...adjusting }: ModelSettings): void {
  if (!modes.includes(mode)) throw new OptionsError(`The option mode must be one of ${modes.join(', ')}.`)
  if (tokenizer && typeof tokenizer.encodePrompt !== 'function')
    throw new OptionsError('The option tokenizer must be loaded by unbraid/tokens, and awaited.')
  if (adjusting.format !== undefined) resolveFormat(adjusting)
  readOptions({ limits })
  checkAdjustOptions(adjusting)
}
