import { styleText } from 'node:util'
import { inert } from '../replay/inert.ts'

export { inert }

/** One of Node's text styles, or several. */
export type Style = Parameters<typeof styleText>[0]

/** Colours `text` if standard output is a terminal that wants colour. */
export function paint(style: Style, text: string): string {
  return styleText(style, text, { stream: process.stdout })
}

/** Writes to standard output, and waits while its reader is behind. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await new Promise((resolve) => process.stdout.once('drain', resolve))
}

/** Prints a value as JSON that is safe to show: `JSON.stringify` alone lets some control codes through. */
export function printJson(value: unknown): Promise<void> {
  return print(`${inert(JSON.stringify(value, null, 2))}\n`)
}

/** Writes one line to standard error. */
export function warn(message: string): void {
  process.stderr.write(
    `unbraid: ${inert(
      message
        .trim()
        .split(/\r?\n/)
        .map((line) => line.trim())
        .join(' '),
    )}\n`,
  )
}

/** Lays rows out in columns: the first aligned left, the others right. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = []
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length)
  }
  const pad = (cell: string, column: number) => cell[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)
  return rows.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join('')
}
