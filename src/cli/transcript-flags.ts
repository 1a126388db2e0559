import { resolveFormat } from '../catalog/index.ts'
import type { Case } from '../replay/case.ts'
import type { ReadOptions } from '../replay/read.ts'
import { type FormatFlags, loadFormat } from './flags.ts'

/** The flags that pick cases out of transcripts. */
export interface SelectFlags extends FormatFlags {
  id?: string
}

/** How to read transcripts under `--format`, `--model` and `--id`. */
export async function selection({ format, model, id }: SelectFlags): Promise<ReadOptions> {
  const names = format?.split(',').map((name) => name.trim()) ?? []
  const formats = await Promise.all(names.map(async (name) => resolveFormat({ format: await loadFormat(name) })))
  const wantsFormat = ({ options }: Case) => formats.length === 0 || formats.some(({ id }) => id === options.format.id)
  const wantsId = (turn: Case) => id === undefined || holdsInOrder(turn.id, id.split('*'))
  return {
    format: formats.length === 1 ? formats[0] : undefined,
    model,
    formats,
    filter: (turn) => wantsFormat(turn) && wantsId(turn),
  }
}

function holdsInOrder(text: string, parts: string[]): boolean {
  let from = 0
  return parts.every((part) => {
    const at = text.indexOf(part, from)
    from = at + part.length
    return at >= 0
  })
}
