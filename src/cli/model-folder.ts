/** A model's folder holds its chat template, which tells the format more surely than its name does. */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { isObject } from '../common/index.ts'
import { blaming } from '../files/errors.ts'
import { readText } from '../files/read.ts'
import type { Format } from '../format/index.ts'
import type { Finding } from '../tokens/index.ts'

const CONFIG = 'tokenizer_config.json'

/** In the order in which transformers looks. */
const TEMPLATE_FILES = ['chat_template.jinja', 'chat_template.json', CONFIG]

/** The path of the file that holds a folder's chat template. */
export function templateIn(folder: string): string | undefined {
  return TEMPLATE_FILES.map((name) => join(folder, name)).find((path) => existsSync(path))
}

/** What a template, or a config that holds one, says of the format. A model that is a folder adds its own config. */
export async function learnFrom(path: string, model: string | undefined): Promise<Finding> {
  const { findFormat, templateIn: templateInConfig } = await import('../tokens/config.ts')
  const given = /\.json$/i.test(path) ? await readConfig(path) : { chat_template: await readText(path) }
  const beside = model && join(model, CONFIG)
  const config = { ...(beside && existsSync(beside) && (await readConfig(beside))), ...given }
  return findFormat({ model, chatTemplate: templateInConfig(given), config })
}

/** The format that `model` uses, if it is a folder with a template. */
export async function formatInFolder(model: string | undefined): Promise<Format | undefined> {
  const path = model && templateIn(model)
  if (!path) return undefined
  const { format, reason } = await learnFrom(path, model)
  if (format) return format
  throw new Error(`no format is known for ${model}, because ${reason}; give --format`)
}

async function readConfig(path: string): Promise<Record<string, unknown>> {
  const text = await readText(path)
  const config = blaming(path, () => JSON.parse(text))
  return isObject(config) ? config : {}
}
