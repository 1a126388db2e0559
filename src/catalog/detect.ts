import { type CatalogEntry, catalog, type ModelLine, ONE_SYSTEM, ONLY_SYSTEM } from '../../parsers/index.ts'
import type { TemplateGap } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { checkOptions, STRING, type Table } from '../options/index.ts'
import { partsOf } from '../scan/index.ts'

/** What there is to tell a model's format by. */
export interface Clues {
  /** A Hub id, a local path, a GGUF file name or an Ollama tag. */
  model?: string | null
  /** The source of the model's chat template. It outranks the name. */
  chatTemplate?: string | null
}

/** The built-in formats. */
export const formats: readonly Format[] = catalog.flatMap(({ format }) => (format.variant ? [] : format))

/** The built-in formats and their variants. */
export const spellings: readonly Format[] = catalog.map(({ format }) => format)

const CLUES: Table<Clues> = { model: STRING, chatTemplate: STRING }

/** A format, and why it was chosen. */
export interface Detection {
  format: Format
  /** The line of models that the name belongs to, if it is of this format. */
  model?: ModelLine
  reason: string
}

/** Parts of a path that say nothing about the model, so that the folder above is asked instead. */
const NAMELESS =
  /^(|\.|snapshots|blobs|main|latest|final|merged|hf|gguf|weights|original|(checkpoint|step|epoch|v)?-?[\d.]*|[\da-f]{12,}|(ggml-)?(model|consolidated)([.-].*)?|(ud-)?(i?q\d|b?f(p)?\d|int\d|awq|gptq)[\w.-]*)$/

/** Names recur, in a gateway on every request. */
const seen = new Map<string, Detection | undefined>()
const MAX_SEEN = 1000

/** The format of a model, from its chat template or its name. Unknown means `undefined`, never a guess. */
export function detectFormat(clues: Clues): Format | undefined {
  return explainFormat(clues)?.format
}

/** As `detectFormat`, with the reason. */
export function explainFormat(clues: Clues): Detection | undefined {
  const { model, chatTemplate } = checkOptions(clues, CLUES)
  const named = typeof model === 'string' ? byName(model) : undefined
  const templated = typeof chatTemplate === 'string' ? byTemplate(chatTemplate) : undefined
  if (templated === undefined) return named
  if (!hasTurnsOf(templated.format, chatTemplate as string))
    return named?.format.id === templated.format.id ? named : undefined
  return named && isSpellingOf(named.format, templated.format) ? { ...named, reason: templated.reason } : templated
}

/** Whether a built-in format is this other one, or a variant of it. */
export function isSpellingOf(own: Format, format: Format): boolean {
  return own === format || (own.id === format.id && formats.includes(format))
}

/** What the templates of this model, or else of its format, are known to lack. Many others take one system message. */
export function knownGaps(format: Format | undefined, model = ''): readonly TemplateGap[] {
  const named = byName(model)
  const isOfFormat = named && named.format.id === format?.id
  const { id, variant } = (isOfFormat ? named.format : format) ?? {}
  const entry = catalog.find(({ format }) => format.id === id && format.variant === variant)
  return (isOfFormat ? named.model?.lacks : undefined) ?? (entry ? (entry.lacks ?? ONLY_SYSTEM) : ONE_SYSTEM)
}

/** The models that are known to write a format, or its variants. A copy of a built-in format has its models. */
export function modelsOf({ id, variant }: Format): ModelLine[] {
  const entries = catalog.filter(({ format }) => format.id === id && (!variant || variant === format.variant))
  return entries.flatMap(({ models }) => models)
}

/** A template may borrow a format's calls and have turns of its own, whose stop token the format would let through. */
function hasTurnsOf({ turn, controls }: Format, template: string): boolean {
  const markers = [...[turn].flat().map((header) => partsOf(header)[0] as string), ...controls]
  return !template.includes('messages') || markers.some((marker) => template.includes(marker))
}

/** The format whose calls a template spells, whatever its turns are. */
export function byTemplate(template: string): Detection | undefined {
  const clueCount = (entry: CatalogEntry | undefined): number => entry?.template?.length ?? 0
  const fitting = catalog.filter((entry) => entry.template?.every((clue) => clue.test(template)))
  const [best, second] = fitting.sort((a, b) => clueCount(b) - clueCount(a))
  if (best === undefined || (clueCount(best) === clueCount(second) && best.format.id !== second?.format.id))
    return undefined
  return { format: best.format, reason: `its chat template matches ${best.template?.join(' and ')}` }
}

export function byName(model: string): Detection | undefined {
  if (seen.has(model)) return seen.get(model)
  const segments = model
    .trim()
    .toLowerCase()
    .replace(/[_:\s]+/g, '-')
    .split(/[/\\]/)
  const telling = segments.findLast((segment) => !NAMELESS.test(segment))
  // The last part of a Hub id is a model's name, even where it looks like a checkpoint's.
  const hubName = segments.length <= 2 ? segments.at(-1) : undefined
  const detection = matchName(telling ?? '') ?? matchName(hubName ?? '')
  if (seen.size >= MAX_SEEN) seen.clear()
  if (model.length <= MAX_SEEN) seen.set(model, detection)
  return detection
}

/** The earliest match wins, then the longest: a name begins with the model that wrote it, and its teacher comes later. */
function matchName(name: string): Detection | undefined {
  const matches = catalog.flatMap(({ format, models }) =>
    models.flatMap((model) => {
      const found = model.match.exec(name)
      return found ? [{ format, model, start: found.index, length: found[0].length }] : []
    }),
  )
  const [best] = matches.sort((a, b) => a.start - b.start || b.length - a.length)
  return best && { format: best.format, model: best.model, reason: `its name is that of ${best.model.name}` }
}
