import { formats } from '../../parsers/index.ts'
import { FORMAT } from '../format/checks.ts'
import { defineFormat, type Format, type Model, OptionsError } from '../format/index.ts'
import { distance, simplify } from '../format/names.ts'
import { checked } from '../format/options.ts'
import { byName } from './detect.ts'
import type { FormatChoice } from './options.ts'

const named = new Map<string, Format>(
  formats.flatMap((format) =>
    [format.id, ...format.aliases].flatMap(
      (name) =>
        [
          [name, format],
          [simplify(name), format],
        ] as const,
    ),
  ),
)

/** The format that the options name. Throws an `OptionsError` if they name none. */
export function resolveFormat({ format, model }: FormatChoice): Format {
  if (typeof format === 'string') return named.get(format) ?? named.get(simplify(format)) ?? unknownFormat(format)
  if (format != null) return checked('format', format, FORMAT)
  const detected = typeof model === 'string' && byName(model)?.format
  if (detected) return detected
  const problem =
    model == null ? 'Pass "model" or' : `The format of the model ${JSON.stringify(model)} is not known. Pass`
  throw new OptionsError(`${problem} "format", one of: ${formats.map(({ id }) => id).join(', ')}.`)
}

/** Kept, since each format object is compiled once. */
const respelled = new Map<Model, Format>()

/** A format as one of its models writes it. */
export function spelledBy(model: Model | undefined, format: Format): Format {
  if (model?.spells === undefined) return format
  const variant = respelled.get(model) ?? defineFormat({ ...format, ...model.spells })
  respelled.set(model, variant)
  return variant
}

function unknownFormat(name: string): never {
  const gap = ({ id, aliases }: Format): number => Math.min(...[id, ...aliases].map((known) => distance(name, known)))
  const nearest = formats.toSorted((a, b) => gap(a) - gap(b)).slice(0, 3)
  const detected = byName(name)?.format
  const hint = detected ? ` It looks like a model's name: pass it as "model", or use "${detected.id}".` : ''
  throw new OptionsError(
    `Unknown format ${JSON.stringify(name)}. The nearest are ${nearest.map(({ id }) => id).join(', ')}.${hint}`,
  )
}
