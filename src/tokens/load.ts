import { resolveFormat } from '../catalog/index.ts'
import { FORMAT } from '../format/validate.ts'
import { checkOptions, STRING, type Table, TEXT } from '../options/index.ts'
import { ModelError, messageOf } from './errors.ts'
import { createModel, type Model, type ModelParts } from './model.ts'
import { FILES, type Place, webFolderOf } from './place.ts'

/** What `loadModel` may be told in place of what it would find. */
export interface LoadOptions extends Pick<ModelParts, 'format' | 'chatTemplate'> {
  /** The Hub branch, tag or commit. The default is `main`. */
  revision?: string
}

const OPTIONS: Table<LoadOptions> = { format: FORMAT, chatTemplate: STRING, revision: TEXT }

/**
 * Loads a model's tokenizer, template and format from a folder or its URL or, where there is no such folder, from the
 * Hugging Face Hub by its id. That may download, so never pass it a name that a client chose.
 */
export async function loadModel(source: string, given?: LoadOptions): Promise<Model> {
  const { revision = 'main', ...options } = checkOptions(given, OPTIONS)
  // Before any download, so that a mistyped name fails at once.
  const format = options.format === undefined ? undefined : resolveFormat(options)
  const place = await placeOf(source, revision)

  const tokenizer = await readJson(place, FILES.tokenizer)
  if (!tokenizer)
    throw new ModelError(`${place.pathOf(FILES.tokenizer)} is missing. Only tokenizers in that format can be read.`)
  const tokenizerConfig = await readJson(place, FILES.config)
  const chatTemplate =
    options.chatTemplate ??
    (await readText(place, FILES.template)) ??
    (await readJson<{ chat_template?: string }>(place, FILES.templateAsJson))?.chat_template
  return createModel({ tokenizer, tokenizerConfig, chatTemplate, name: place.name, format })
}

async function placeOf(source: string, revision: string): Promise<Place> {
  const mayBeOnDisk = globalThis.process?.versions?.node && !/^https?:\/\//i.test(source)
  // A bundle for browsers has an empty module in its place.
  const folderOf = mayBeOnDisk ? (await import('./folder.ts')).folderOf : undefined
  return (folderOf ?? webFolderOf)(source, revision)
}

async function readText(place: Place, file: string): Promise<string | undefined> {
  const path = place.pathOf(file)
  try {
    const bytes = await place.read(path)
    return bytes && new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch (cause) {
    throw new ModelError(`${path} cannot be read as UTF-8 text: ${messageOf(cause)}`, { cause })
  }
}

async function readJson<Shape extends object>(place: Place, file: string): Promise<Shape | undefined> {
  const text = await readText(place, file)
  if (text === undefined) return undefined
  try {
    const json = JSON.parse(text)
    if (json?.constructor === Object) return json
    throw new TypeError('it holds another kind of value')
  } catch (cause) {
    const why = messageOf(cause).replace(/\s+/g, ' ')
    throw new ModelError(`${place.pathOf(file)} is not a JSON object: ${why}`, { cause })
  }
}
