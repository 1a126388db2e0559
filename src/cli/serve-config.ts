/** The settings of `unbraid serve`, as a config file or flags give them. */
import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { MODEL_SETTINGS, type ModelSettings, modes, SERVED_NAME } from '../client/options.ts'
import { readJsonc } from '../files/jsonc.ts'
import { readText } from '../files/read.ts'
import {
  type Check,
  checkOptions,
  either,
  inAnyCase,
  mapOf,
  oneOf,
  STRAND,
  shape,
  type Table,
  TEXT,
} from '../options/index.ts'
import { engineNames } from '../request/index.ts'
import { SERVE_OPTIONS, type ServeOptions } from '../server/options.ts'
import { isPath, loadFormat } from './flags.ts'

export const grammarBackends = ['xgrammar', 'llguidance', 'none'] as const
export const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const
export const reasoningFields = ['reasoning_content', 'reasoning', 'both'] as const

/** Where code gives a loaded thing, a file gives its name. */
interface ModelConfig extends Omit<ModelSettings, 'format' | 'tokenizer' | 'hook'> {
  format?: string
  tokenizer?: string
}

type Callbacks = 'logger' | 'onWarning' | 'onDiagnostic'

/** Each key is also a flag, but for `models`, `limits`, `templateLacks`, `prompt` and `assume`. */
export interface Config
  extends ModelConfig,
    Partial<Omit<ServeOptions, keyof ModelSettings | Callbacks | 'models' | 'record'>> {
  models?: Readonly<Record<string, ModelConfig | string>>
  record?: string
  recordOnly?: 'diagnostics'
  logLevel?: (typeof logLevels)[number]
}

const NAME: Check<string> = { ...TEXT, read: (name: string) => name.trim() }
const { hook, ...MODEL } = MODEL_SETTINGS
const { hook: _, logger, onWarning, onDiagnostic, ...SERVER } = SERVE_OPTIONS

const MODEL_CONFIG: Table<ModelConfig> = {
  ...MODEL,
  format: NAME,
  model: NAME,
  tokenizer: NAME,
  chatTemplate: NAME,
  xgrammarVersion: NAME,
  engine: inAnyCase(oneOf(engineNames)),
  mode: inAnyCase(oneOf(modes)),
  startsIn: inAnyCase(STRAND),
  grammarBackend: inAnyCase(oneOf(grammarBackends)),
}

const CONFIG: Table<Config> = {
  ...SERVER,
  ...MODEL_CONFIG,
  upstream: NAME,
  host: NAME,
  apiKey: NAME,
  upstreamKey: NAME,
  reasoningField: inAnyCase(oneOf(reasoningFields)),
  models: mapOf(either(shape(MODEL_CONFIG), SERVED_NAME)),
  record: NAME,
  recordOnly: inAnyCase(oneOf(['diagnostics'])),
  logLevel: inAnyCase(oneOf(logLevels)),
}

/** Paths in the file are taken from its own folder. */
export async function readConfig(path: string): Promise<Config> {
  // To the check, a file that says `null` would pass for empty.
  const given = ((await readJsonc(path)) ?? []) as Config
  const data = checkOptions(given, CONFIG, { noun: 'setting', source: path })
  const folder = dirname(path)
  const models = Object.entries(data.models ?? {}).map(([name, own]) => [
    name,
    typeof own === 'string' ? own : anchored(own, folder),
  ])
  const record = data.record && resolve(folder, data.record)
  return { ...anchored(data, folder), models: Object.fromEntries(models), record }
}

/** A format or a tokenizer may also be a name, so it is a path only if it looks like one or is there. */
function anchored<Settings extends ModelConfig>(settings: Settings, folder: string): Settings {
  const { format, tokenizer, chatTemplate } = settings
  return {
    ...settings,
    ...(format && isPath(format) && { format: resolve(folder, format) }),
    ...(tokenizer &&
      (isPath(tokenizer) || existsSync(resolve(folder, tokenizer))) && { tokenizer: resolve(folder, tokenizer) }),
    ...(chatTemplate && { chatTemplate: resolve(folder, chatTemplate) }),
  }
}

/** Loads what the settings of all models name, and those of each. */
export async function loadModels<Settings extends Config>({ models = {}, ...shared }: Settings) {
  const { tokenizer, format } = shared
  // A tokenizer renders the template that it was loaded with, so a model with its own template needs its own copy.
  const load = (own: ModelConfig) => loadSettings(own.chatTemplate ? { tokenizer, format, ...own } : own)
  const loaded = await Promise.all(
    Object.entries(models).map(async ([name, own]) => [name, typeof own === 'string' ? own : await load(own)]),
  )
  return { ...(await loadSettings(shared)), models: Object.fromEntries(loaded) as ServeOptions['models'] }
}

/** Loads what a model's settings name. Only the operator's names come here, so no client can cause a download. */
async function loadSettings<Settings extends ModelConfig>(settings: Settings) {
  const { format: formatName, chatTemplate: templatePath, tokenizer: source, ...rest } = settings
  const format = await loadFormat(formatName)
  const chatTemplate = templatePath && (await readText(templatePath)).replaceAll('\r\n', '\n')
  const tokenizer = source && (await (await import('../tokens/index.ts')).loadModel(source, { format, chatTemplate }))
  const loaded = Object.entries({ format, chatTemplate, tokenizer }).filter(([, value]) => value)
  return { ...rest, ...Object.fromEntries(loaded) } as Omit<Settings, keyof ModelSettings> & ModelSettings
}
