import type { Command } from 'commander'
import { catalog } from '../../parsers/index.ts'
import { type Detection, explainFormat, formats, modelsOf } from '../catalog/index.ts'
import { formatNamed, resolveFormat } from '../catalog/resolve.ts'
import { declarationOf, isBuiltIn } from '../catalog/stored.ts'
import { type Format, renderTurn } from '../format/index.ts'
import type { Finding } from '../tokens/index.ts'
import { FORMAT_FILE, loadFormat } from './flags.ts'
import { learnFrom, templateIn } from './model-folder.ts'
import { inert, paint, print, printJson, warn } from './terminal.ts'

interface FormatsFlags {
  template?: string
  json?: boolean
  declaration?: boolean
}

/** `unbraid formats` */
export function define(command: Command): void {
  command
    .description('Lists the formats with their aliases and models, or says which one a model uses and why.')
    .argument('[model]', "a model's name or folder, or a format's id or alias")
    .option('--chat-template, --template <file>', 'a chat template or tokenizer_config.json, which outranks the name')
    .option('--json', 'print JSON')
    .option('--declaration', 'print the format as JSON to edit; also takes the path of your own')
    .action((model: string | undefined, flags: FormatsFlags) => {
      if (flags.declaration) return declare(model, flags)
      if ((model ?? flags.template) !== undefined) return explain(model, flags)
      return flags.json ? printJson(formats.map(summaryOf)) : print(formats.map(describe).join('\n'))
    })
}

async function declare(name = '', flags: FormatsFlags): Promise<void> {
  if (!name && !flags.template) throw new Error('--declaration needs a format or a model')
  const template = flags.template ?? templateIn(name)
  const isModel = template || !(FORMAT_FILE.test(name) || formatNamed(name))
  const found = isModel ? await find(name || undefined, template) : undefined
  if (found && !found.format) throw new Error(`no format is known for ${name || template}, because ${found.reason}`)
  const { data, functions } = declarationOf(found?.format ?? resolveFormat({ format: await loadFormat(name) }))
  for (const key of functions) warn(`"${key}" is a function, which JSON cannot hold, so it was left out`)
  const { startsIn = data.startsIn, thinking = data.thinking } = found?.model ?? {}
  await printJson({ ...data, startsIn, thinking: thinking || undefined })
}

async function explain(model: string | undefined, { template, json }: FormatsFlags): Promise<void> {
  const path = template ?? templateIn(model as string)
  const { format, reason } = await find(model, path)
  if (!format) process.exitCode = 1
  if (json) return printJson(format ? { ...summaryOf(format), reason } : null)
  const because = field('because', inert(reason))
  if (format) return print(describe(format) + (isBuiltIn(format) ? '' : markupOf(format)) + because)
  const advice = path ? 'Declare one with defineFormat.' : 'Give its chat template with --chat-template.'
  await print(`No format is known for ${inert(model ?? path ?? '')}. ${advice}\n${path ? because : ''}`)
}

async function find(
  model: string | undefined,
  template: string | undefined,
): Promise<Finding & Pick<Detection, 'model'>> {
  if (template) return learnFrom(template, model)
  const named = model === undefined ? undefined : formatNamed(model)
  return explainFormat({ model }) ?? { format: named, reason: named ? 'that is its name' : 'its name is not known' }
}

/** What was learned, shown as a turn. */
function markupOf(format: Format): string {
  const turn = {
    reasoning: 'REASONING',
    content: 'CONTENT',
    toolCalls: [{ name: 'NAME', arguments: { KEY: 'VALUE' } }],
  }
  const quoted = (text: string) => inert(text.replaceAll('\n', '\\n'))
  return (
    field('after', [format.turn].flat().map(quoted).join('  ')) +
    field('writes', quoted(renderTurn(format, turn))) +
    field('stops', format.stops.map(quoted).join('  ')) +
    field('switch', quoted(Object.keys(format.thinking?.toggles ?? {}).join(', ')))
  )
}

function summaryOf(format: Format) {
  const variants = catalog.map((entry) => entry.format).filter(({ id, variant }) => variant && id === format.id)
  const spellings = format.variant ? [format] : [format, ...variants]
  return {
    id: format.id,
    aliases: spellings.flatMap(({ variant, aliases }) => [variant ?? [], aliases].flat()),
    models: modelsOf(format).map(({ name }) => name),
  }
}

function describe(format: Format): string {
  const { id, aliases, models } = summaryOf(format)
  return `${paint('bold', id)}\n${field('aliases', aliases.join(', '))}${field('models', models.join(', '))}`
}

function field(name: string, value: string): string {
  return value && `  ${paint('dim', name.padEnd(8))} ${value}\n`
}
