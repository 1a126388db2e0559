import { InvalidArgumentError } from 'commander'
import { resolveFormat } from '../catalog/index.ts'
import { noCaseIn } from '../replay/replay.ts'
import type { Case } from '../transcripts/case.ts'
import { isTranscriptFile } from '../transcripts/read.ts'
import type { ReadOptions } from '../transcripts/read-options.ts'
import { type FormatFlags, loadFormat } from './flags.ts'
import { formatInFolder } from './model-folder.ts'

/** The flags that pick cases out of transcripts. */
export interface SelectFlags extends FormatFlags {
  id?: string
}

/** With no path given, standard input is read, unless nothing is piped to it. */
export function inputPaths(given: string[]): string[] {
  if (given.length > 0) return given
  if (process.stdin.isTTY) throw new Error('name a transcript file or folder, or pipe one in')
  return ['-']
}

/** How to read transcripts under `--format`, `--model` and `--id`. */
export async function selection({ format, model, id }: SelectFlags): Promise<ReadOptions> {
  const names = format?.split(',').map((name) => name.trim()) ?? []
  const formats = await Promise.all(names.map(async (name) => resolveFormat({ format: await loadFormat(name) })))
  const wantsFormat = ({ options }: Case) => formats.length === 0 || formats.some(({ id }) => id === options.format.id)
  const wantsId = (turn: Case) => id === undefined || holdsInOrder(turn.id, id.split('*'))
  return {
    format: formats.length === 1 ? formats[0] : await formatInFolder(model),
    model,
    formats,
    filter: (turn) => wantsFormat(turn) && wantsId(turn),
  }
}

/** The error for a run with no case, which names the filters that may be to blame. */
export function nothingFound(paths: string[], { format, id }: SelectFlags): Error {
  const filters = [format && `--format ${format}`, id && `--id ${id}`].filter(Boolean).join(' ')
  return new Error(noCaseIn(paths).message + (filters && ` for ${filters}`))
}

/** Reads a flag that names a file to write. Where its value was forgotten, it would take the input's name. */
export function reportPath(value: string): string {
  if (isTranscriptFile(value)) throw new InvalidArgumentError("That is a transcript's name; give the report its own.")
  return value
}

function holdsInOrder(text: string, parts: string[]): boolean {
  let from = 0
  return parts.every((part) => {
    const at = text.indexOf(part, from)
    from = at + part.length
    return at >= 0
  })
}
