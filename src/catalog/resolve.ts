import { catalog, type ModelLine, notFormats } from '../../parsers/index.ts'
import { OptionsError } from '../common/index.ts'
import { asFormat, type Format, nameOf } from '../format/index.ts'
import { distance, simplify } from '../options/index.ts'
import { byName, formats, isSpellingOf } from './detect.ts'
import type { FormatChoice } from './options.ts'

const named = new Map(
  catalog.flatMap(({ format }) =>
    [nameOf(format), ...format.aliases].flatMap((name) => [name, simplify(name)].map((key) => [key, format] as const)),
  ),
)

export const formatNamed = (name: string): Format | undefined => named.get(name) ?? named.get(simplify(name))

/** The format that the options name. Throws an `OptionsError` if they name none. */
export function resolveFormat({ format, model }: FormatChoice): Format {
  if (typeof format === 'string') return formatNamed(format) ?? unknownFormat(format)
  if (format != null) return asFormat(format)
  const detected = typeof model === 'string' && byName(model)?.format
  if (detected) return detected
  const problem =
    model == null ? 'Pass "model" or' : `The format of the model ${JSON.stringify(model)} is not known. Pass`
  throw new OptionsError(`${problem} "format", one of: ${formats.map(({ id }) => id).join(', ')}.`)
}

/** The format that the options name, as their model writes it, and what is known of that model. */
export function resolveModel(choice: FormatChoice): { format: Format; model?: ModelLine } {
  const format = resolveFormat(choice)
  const detected = choice.model === undefined ? undefined : byName(choice.model)
  if (detected?.format.id !== format.id) return { format }
  return isSpellingOf(detected.format, format) ? detected : { format, model: detected.model }
}

function unknownFormat(name: string): never {
  const reason = Object.entries(notFormats).find(([other]) => simplify(other) === simplify(name))?.[1]
  if (reason) throw new OptionsError(`${JSON.stringify(name)} is an engine's parser, but no format. ${reason}`)
  const gap = ({ id, aliases }: Format): number => Math.min(...[id, ...aliases].map((known) => distance(name, known)))
  const nearest = formats.toSorted((a, b) => gap(a) - gap(b)).slice(0, 3)
  const detected = byName(name)?.format
  const hint = detected ? ` It looks like a model's name: pass it as "model", or use "${detected.id}".` : ''
  throw new OptionsError(
    `Unknown format ${JSON.stringify(name)}. The nearest are ${nearest.map(({ id }) => id).join(', ')}.${hint}`,
  )
}
