import { fstatSync, writeSync } from 'node:fs'
import { styleText } from 'node:util'
import { inert } from '../common/inert.ts'
import { reasonOf } from '../files/errors.ts'

export { inert }

/** One of Node's text styles. Given a list of them, Node 20 would colour a pipe too. */
export type Style = Extract<Parameters<typeof styleText>[0], string>

/** The exit status for bad usage or input. */
export const BAD_USAGE = 2

/** Setting up `process.stdout` is slow, so files and pipes are written directly until something needs the stream. */
let stream: NodeJS.WriteStream | undefined
if (process.env.FORCE_COLOR !== undefined || fstatSync(1).isCharacterDevice()) openStdout()

/** `process.stdout`, made to end the process quietly once its reader has gone. */
export function openStdout(): NodeJS.WriteStream {
  stream ??= process.stdout.on('error', leave)
  return stream
}

/** A reader that has seen enough, such as `head`, is no fault. */
function leave(error: NodeJS.ErrnoException): never {
  if (error.code === 'EPIPE') process.exit()
  warn(`standard output: ${reasonOf(error)}`)
  process.exit(BAD_USAGE)
}

/** Colours `text` if standard output is a terminal that wants colour. */
export function paint(style: Style, text: string): string {
  return stream ? styleText(style, text, { stream }) : text
}

/** Writes to standard output, and waits while its reader is behind. */
export async function print(text: string): Promise<void> {
  const rest = stream ? text : writeDirectly(Buffer.from(text))
  if (rest.length > 0 && !openStdout().write(rest)) await new Promise((resolve) => stream?.once('drain', resolve))
}

/** Gives back what there was no room for. */
function writeDirectly(bytes: Buffer): Buffer {
  try {
    return bytes.subarray(writeSync(1, bytes))
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? bytes : leave(error as Error)
  }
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

/** Lays rows out in columns: the first aligned left, the others right. */
export function table(rows: readonly (readonly string[])[]): string {
  const widths: number[] = []
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length)
  }
  const pad = (cell: string, column: number) => cell[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)
  return rows.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join('')
}
