import { type Diagnostic, OptionsError, type TemplateGap } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import {
  COUNT,
  checkOptions,
  either,
  FUNCTION,
  mapOf,
  oneOf,
  shape,
  shown,
  type Table,
  TEXT,
  withMethods,
} from '../options/index.ts'
import { ADJUST_OPTIONS, type AdjustOptions, checkTogether } from '../request/options.ts'
import { STREAM_OPTIONS, type StreamOptions } from '../stream/options.ts'
import type { Detokenizer } from '../stream/plug-ins.ts'

/** The ways to talk to an engine. docs/server.md says how `auto` chooses among the others. */
export const modes = ['auto', 'chat', 'completions', 'passthrough'] as const

/** A model's tokenizer and chat template. What `unbraid/tokens` loads is one. */
export interface Tokenizer extends Detokenizer {
  readonly format?: Format | undefined
  readonly chatTemplate?: string | undefined
  readonly templateLacks?: readonly TemplateGap[]
  readonly eosToken?: string | undefined
  createDecoder(promptIds?: readonly number[]): { push(ids: readonly number[]): string; end(): string }
  encode(text: string): number[]
  encodePrompt(request: never, signal?: AbortSignal | null): number[] | Promise<number[]>
  renderPrompt(request: never, signal?: AbortSignal | null): string | Promise<string>
}

type PerRequest = 'route' | 'promptIds' | 'bosToken' | 'stopTokenIds'

/** How one model is served. Whatever is left out is detected. */
export interface ModelSettings
  extends Partial<Omit<AdjustOptions, PerRequest>>,
    Pick<StreamOptions, 'limits' | 'checkCalls'> {
  /** Default `auto`: chat where that gives raw text, else completions, else the engine's own parser. */
  mode?: (typeof modes)[number]
  /** Renders prompts as safe token ids, and reads the engine's ids in place of its text. */
  tokenizer?: Tokenizer
  /**
   * How often the model may be told what was wrong and asked again, when a call fails its check, names no declared tool, or
   * was forced and is missing. It implies `checkCalls`. Default 0.
   */
  retries?: number
}

/** What `createFetch`, the AI SDK middleware and the server all take. */
export interface ClientOptions
  extends ModelSettings,
    Pick<StreamOptions, 'reasoningField' | 'onDiagnostic' | 'record' | 'maxEventSize'> {
  /**
   * By the request's `model`: settings that outrank the others, or the name of the served model that is to answer.
   * A key that ends in `*` stands for every name that begins so.
   */
  models?: Readonly<Record<string, ModelSettings | string>>
  /** Is told of what a request asked for and will not get. By default, each goes to the console once. */
  onWarning?: (warning: Diagnostic) => void
}

const { route, promptIds, bosToken, stopTokenIds, ...PER_MODEL } = ADJUST_OPTIONS
const { limits, checkCalls, reasoningField, onDiagnostic, record, maxEventSize } = STREAM_OPTIONS

export const MODEL_SETTINGS: Table<ModelSettings> = {
  ...PER_MODEL,
  limits,
  checkCalls,
  retries: COUNT,
  mode: oneOf(modes),
  tokenizer: withMethods<Tokenizer>('loaded by unbraid/tokens, and awaited', 'encodePrompt'),
}

export const SERVED_NAME = { ...TEXT, expected: "a served model's name" }

export const CLIENT_OPTIONS: Table<ClientOptions> = {
  ...MODEL_SETTINGS,
  reasoningField,
  onDiagnostic,
  record,
  maxEventSize,
  models: mapOf(either(shape(MODEL_SETTINGS), SERVED_NAME)),
  onWarning: FUNCTION,
}

/** `retries` implies `checkCalls`, which implies `holdCalls`. */
export function withImplied<Settings extends ModelSettings>(settings: Settings): Settings {
  const checkCalls = settings.checkCalls || Boolean(settings.retries)
  return checkCalls ? { ...settings, checkCalls, holdCalls: true } : settings
}

/** `checkOptions` for a table that holds `CLIENT_OPTIONS`. It throws now for what would fail a model's first request. */
export function checkClientOptions<Options extends ClientOptions>(
  given: Options | undefined,
  table: Table<NoInfer<Options>>,
): Options {
  const options = checkTogether(checkOptions<Options>(given, table))
  for (const [name, own] of Object.entries(options.models ?? {})) {
    try {
      if (typeof own !== 'string') checkTogether({ ...options, ...own })
    } catch (error) {
      throw new OptionsError(`models["${shown(name)}"]: ${(error as Error).message}`)
    }
  }
  return options
}
