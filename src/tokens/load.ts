import { readFile, stat } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { resolveFormat } from '../catalog/index.ts'
import { FORMAT } from '../format/validate.ts'
import { checkOptions, STRING, type Table, TEXT } from '../options/index.ts'
import { ModelError, messageOf } from './errors.ts'
import { createModel, type Model, type ModelParts } from './model.ts'

/** What `loadModel` may be told in place of what it would find. */
export interface LoadOptions extends Pick<ModelParts, 'format' | 'chatTemplate'> {
  /** The Hub branch, tag or commit. The default is `main`. */
  revision?: string
}

const OPTIONS: Table<LoadOptions> = { format: FORMAT, chatTemplate: STRING, revision: TEXT }

const FILES = {
  tokenizer: 'tokenizer.json',
  config: 'tokenizer_config.json',
  template: 'chat_template.jinja',
  templateAsJson: 'chat_template.json',
}
const HUB_ID = /^\w[\w.-]*\/\w[\w.-]*$/

/**
 * Loads a model's tokenizer, template and format from a folder or, where there is no such folder, from the Hugging Face
 * Hub by its id. That may download, so never pass it a name that a client chose.
 */
export async function loadModel(source: string, given?: LoadOptions): Promise<Model> {
  const { revision = 'main', ...options } = checkOptions(given, OPTIONS)
  // Before any download, so that a mistyped name fails at once.
  const format = options.format === undefined ? undefined : resolveFormat(options)
  const found = await stat(source).catch(() => undefined)
  if (!found && !HUB_ID.test(source)) {
    throw new ModelError(`${source} is neither a folder that holds tokenizer.json nor a Hub id such as owner/model`)
  }
  const isFile = found?.isFile() ?? false
  const local = isFile ? dirname(source) : source
  const folder = found ? local : await (await import('./hub.ts')).snapshot(source, revision, Object.values(FILES))

  const tokenizerPath = isFile ? source : join(folder, FILES.tokenizer)
  const tokenizer = await readJson(tokenizerPath)
  if (!tokenizer) throw new ModelError(`${tokenizerPath} is missing. Only tokenizers in that format can be read.`)
  const tokenizerConfig = await readJson(join(folder, FILES.config))
  const chatTemplate =
    options.chatTemplate ??
    (await readText(join(folder, FILES.template))) ??
    (await readJson<{ chat_template?: string }>(join(folder, FILES.templateAsJson)))?.chat_template
  const name = found ? resolve(folder) : source
  return createModel({ tokenizer, tokenizerConfig, chatTemplate, name, format })
}

async function readText(path: string): Promise<string | undefined> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path))
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw new ModelError(`${path} cannot be read as UTF-8 text: ${messageOf(cause)}`, { cause })
  }
}

async function readJson<Shape extends object>(path: string): Promise<Shape | undefined> {
  const text = await readText(path)
  if (text === undefined) return undefined
  try {
    const json = JSON.parse(text)
    if (json?.constructor === Object) return json
    throw new TypeError('it holds another kind of value')
  } catch (cause) {
    throw new ModelError(`${path} is not a JSON object: ${messageOf(cause).replace(/\s+/g, ' ')}`, { cause })
  }
}
