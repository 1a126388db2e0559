import { formats } from '../../parsers/index.ts'
import { defineFormat, type Format, type Model, OptionsError } from '../format/index.ts'
import { detectFormat } from './detect.ts'
import { editDistance, simplify } from './names.ts'
import type { FormatChoice } from './options.ts'

const byName = new Map<string, Format>(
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
  if (typeof format === 'string') return byName.get(format) ?? byName.get(simplify(format)) ?? unknownFormat(format)
  if (format != null) {
    if (Array.isArray(format.markers)) return format
    throw new OptionsError('The option "format" must be the name of a format, or the result of defineFormat().')
  }
  const detected = detectFormat({ model })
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
  const distance = (format: Format): number =>
    Math.min(
      ...[format.id, ...format.aliases].map((known) => editDistance(simplify(name).slice(0, 64), simplify(known))),
    )
  const nearest = formats.toSorted((a, b) => distance(a) - distance(b)).slice(0, 3)
  const detected = detectFormat({ model: name })
  const hint = detected ? ` It looks like a model's name: pass it as "model", or use "${detected.id}".` : ''
  throw new OptionsError(
    `Unknown format ${JSON.stringify(name)}. The nearest are ${nearest.map(({ id }) => id).join(', ')}.${hint}`,
  )
}
