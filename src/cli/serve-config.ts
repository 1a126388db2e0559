/** The settings of `unbraid serve`, as a config file or flags give them. */
import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { type JSONVisitor, parse, printParseErrorCode, visit } from 'jsonc-parser'
import { z } from 'zod'
import { type ModelSettings, modes } from '../client/options.ts'
import { InputError } from '../replay/errors.ts'
import { readText } from '../replay/files.ts'
import { engineNames } from '../request/index.ts'
import { loadFormat } from './flags.ts'

export const grammarBackends = ['xgrammar', 'llguidance', 'none'] as const
export const logLevels = ['debug', 'info', 'warn', 'error', 'silent'] as const
export const reasoningFields = ['reasoning_content', 'reasoning', 'both'] as const

const text = z.string().trim().min(1)
const count = z.int().positive()
const oneOf = <const Name extends string>(names: readonly Name[]) =>
  z.preprocess((value) => (typeof value === 'string' ? value.trim().toLowerCase() : value), z.enum(names))

const modelSchema = z
  .strictObject({
    format: text,
    model: text,
    engine: oneOf(engineNames),
    mode: oneOf(modes),
    tokenizer: text,
    chatTemplate: text,
    startsIn: oneOf(['reasoning', 'content']),
    contextLength: count,
    grammarBackend: oneOf(grammarBackends),
    xgrammarVersion: text,
    structuralTag: z.union([z.boolean(), z.looseObject({})]),
    engineParsesReasoning: z.boolean(),
    limits: z.strictObject({ callSize: count, depth: count, calls: count }).partial(),
  })
  .partial()

const configSchema = modelSchema
  .extend({
    upstream: text,
    host: text,
    port: z.int().min(0).max(65_535),
    apiKey: text,
    upstreamKey: text,
    reasoningField: oneOf(reasoningFields),
    maxBodySize: count,
    maxEventSize: count,
    keepAlive: z.number().positive(),
    record: text,
    recordOnly: oneOf(['diagnostics']),
    logLevel: oneOf(logLevels),
    models: z.record(z.string(), modelSchema),
  })
  .partial()

type ModelConfig = z.output<typeof modelSchema>

/** Each key is also a flag, but for `models` and `limits`. */
export type Config = z.output<typeof configSchema>

/** Reads a file of JSON, which may have comments and trailing commas. Paths in it are taken from its own folder. */
export async function readConfig(path: string): Promise<Config> {
  const { data, error } = configSchema.safeParse(parseConfig(await readText(path), path))
  if (error) throw new InputError(path, error.issues.map(describe).join('; '))
  const folder = dirname(path)
  const models = Object.entries(data.models ?? {}).map(([name, own]) => [name, anchored(own, folder)])
  const record = data.record && resolve(folder, data.record)
  return { ...anchored(data, folder), models: Object.fromEntries(models), record }
}

/** A key that is given twice is refused, since one of its values would be lost without a word. */
function parseConfig(source: string, path: string): unknown {
  const seen = new Set<string>()
  const refuse = (line: number, problem: string) => {
    throw new InputError(`${path}:${line + 1}`, problem)
  }
  const visitor: JSONVisitor = {
    onError: (code, _offset, _length, line) => refuse(line, `not valid JSON: ${printParseErrorCode(code)}`),
    onObjectProperty(key, _offset, _length, line, _column, above) {
      const place = JSON.stringify([...above(), key])
      if (seen.has(place)) refuse(line, `the key ${JSON.stringify(key)} is given twice`)
      seen.add(place)
    },
  }
  visit(source, visitor, { allowTrailingComma: true })
  return parse(source)
}

function describe({ path, message }: z.core.$ZodIssue): string {
  return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message
}

/** A format or a tokenizer may also be a name, so it is a path only if it looks like one or is there. */
function anchored<Settings extends ModelConfig>(settings: Settings, folder: string): Settings {
  const { format, tokenizer, chatTemplate } = settings
  const isPath = (value: string) => /^\.|\.[cm]?[jt]s$/i.test(value)
  return {
    ...settings,
    ...(format && isPath(format) && { format: resolve(folder, format) }),
    ...(tokenizer &&
      (isPath(tokenizer) || existsSync(resolve(folder, tokenizer))) && { tokenizer: resolve(folder, tokenizer) }),
    ...(chatTemplate && { chatTemplate: resolve(folder, chatTemplate) }),
  }
}

/** Loads what a model's settings name. Only the operator's names come here, so no client can cause a download. */
export async function loadSettings<Settings extends ModelConfig>({
  format: formatName,
  chatTemplate: templatePath,
  tokenizer: source,
  ...rest
}: Settings) {
  const format = await loadFormat(formatName)
  const chatTemplate = templatePath && (await readText(templatePath)).replaceAll('\r\n', '\n')
  const tokenizer = source && (await (await import('../tokens/index.ts')).loadModel(source, { format, chatTemplate }))
  const loaded: ModelSettings = {
    ...(format && { format }),
    ...(chatTemplate && { chatTemplate }),
    ...(tokenizer && { tokenizer }),
  }
  return { ...rest, ...loaded } as Omit<Settings, keyof ModelSettings> & ModelSettings
}
