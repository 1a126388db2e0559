/** A model's folder holds its chat template, which tells the format more surely than its name does. */
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { detectFormat } from '../catalog/index.ts'
import { blaming } from '../files/errors.ts'
import { readText } from '../files/read.ts'

/** In the order in which transformers looks. */
const TEMPLATE_FILES = ['chat_template.jinja', 'chat_template.json', 'tokenizer_config.json']

/** The path of the file that holds a folder's chat template. */
export function templateIn(folder: string): string | undefined {
  return TEMPLATE_FILES.map((name) => join(folder, name)).find((path) => existsSync(path))
}

/** A config holds one template or a list of named ones, and the clues may be in any. */
export async function readTemplate(path: string): Promise<string> {
  const text = await readText(path)
  if (!/\.json$/i.test(path)) return text
  const templates = [blaming(path, () => JSON.parse(text))?.chat_template ?? []].flat()
  return templates.map((entry) => entry?.template ?? entry).join('\n')
}

/** The id of the format that `model` uses, if it is a folder with a template. */
export async function formatInFolder(model: string | undefined): Promise<string | undefined> {
  const path = model && templateIn(model)
  return path ? detectFormat({ model, chatTemplate: await readTemplate(path) })?.id : undefined
}
