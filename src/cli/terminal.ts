import { once } from 'node:events'
import { styleText } from 'node:util'
import { inert } from '../common/inert.ts'
import { reasonOf } from '../files/errors.ts'

export { inert }

/** One of Node's text styles. Given a list of them, Node 20 would colour a pipe too. */
export type Style = Extract<Parameters<typeof styleText>[0], string>

/** The exit status for bad usage or input. */
export const BAD_USAGE = 2

/** Ends the process when standard output fails. A reader that has seen enough, such as `head`, is no fault. */
export function leave(error: NodeJS.ErrnoException): never {
  if (error.code === 'EPIPE') process.exit()
  warn(`standard output: ${reasonOf(error)}`)
  process.exit(BAD_USAGE)
}

/** Colours `text` if standard output is a terminal that wants colour. */
export function paint(style: Style, text: string): string {
  return styleText(style, text, { stream: process.stdout })
}

/** Writes to standard output, and waits while its reader is behind. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain')
}

/** Prints a value as JSON that is safe to show: `JSON.stringify` alone lets some control codes through. */
export function printJson(value: unknown): Promise<void> {
  return print(`${inert(JSON.stringify(value, null, 2))}\n`)
}

/** Writes one line to standard error. */
export function warn(message: string): void {
  const lines = message.trim().split('\n')
  console.error(`unbraid: ${inert(lines.map((line) => line.trim()).join(' '))}`)
}

/** Says what went wrong, and sees to it that the command ends with the status for bad usage or input. */
export function fail(error: unknown): void {
  warn(error instanceof Error ? error.message : String(error))
  process.exitCode = BAD_USAGE
}

/** Inert text that cannot begin a line of its own, or move by a tab. */
export function oneLine(text: string): string {
  return inert(text).replaceAll('\n', '↵').replaceAll('\t', '⇥')
}

const WIDE = /[\p{sc=Han}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff01-\uff60]|\ufe0f/u

/** How many columns a line takes in a terminal. */
export function widthOf(line: string): number {
  const characters = [...new Intl.Segmenter().segment(line)]
  return characters.length + characters.filter(({ segment }) => WIDE.test(segment)).length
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
