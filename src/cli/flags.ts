/** Flags that several commands share. */
import { pathToFileURL } from 'node:url'
import { type Command, InvalidArgumentError, Option } from 'commander'
import { blaming, InputError, reasonOf } from '../files/errors.ts'
import { defineFormat, type Format } from '../format/index.ts'

/** What `withFormatFlags` adds. */
export interface FormatFlags {
  format?: string
  model?: string
}

/** Adds `--format` and `--model`. */
export function withFormatFlags(command: Command): Command {
  return command
    .option('-f, --format <format>', 'a format id or alias, or the path of your own: a JSON file or a module')
    .option('-m, --model <name>', "a model's name or folder, from which to detect the format")
}

/** What `doorFlags` add. */
export interface DoorFlags {
  cors?: string[]
  allowedHost?: string[]
}

/** `--cors` and `--allowed-host`, which every server takes. Each can be repeated, or be a list with commas. */
export function doorFlags(): Option[] {
  const add = (value: string, earlier: string[] = []) => [...earlier, ...value.split(/[\s,]+/).filter(Boolean)]
  return [
    new Option('--cors <origin>', 'let in the web pages of this origin, or * for all').env('UNBRAID_CORS'),
    new Option('--allowed-host <name>', 'a domain name by which this server is reached').env('UNBRAID_ALLOWED_HOSTS'),
  ].map((option) => option.argParser(add))
}

/** The error for a `--host` and `--port` that the system refuses. */
export function cannotListen(host: string, port: number, error: unknown): InputError {
  return new InputError(`${host}:${port}`, `${reasonOf(error)}. Give another --port or --host.`)
}

/** A flag that takes one of some names, in any letter case, as the config file does. */
export function choice(flags: string, description: string, names: readonly string[]): Option {
  const option = new Option(flags, description).choices(names)
  const check = option.parseArg as (value: string) => string
  return option.argParser((value) => check(value.toLowerCase()))
}

/** Reads a flag's value as a whole number in a range. */
export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (value: string) => number {
  return (value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value)
    const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`
    throw new InvalidArgumentError(`Give a whole number ${range}.`)
  }
}

export const FORMAT_FILE = /\.(?:[cm]?[jt]s|jsonc?)$/i

/** Whether a value that could also be a name is a path. */
export const isPath = (value: string): boolean => /^[.\\/]/.test(value) || FORMAT_FILE.test(value)

/** Loads the format in a JSON file or a module. An id or alias comes back as it is. */
export async function loadFormat(value: string | undefined): Promise<string | Format | undefined> {
  if (value === undefined || !isPath(value)) return value
  if (/\.jsonc?$/i.test(value)) {
    const declaration = await (await import('../files/jsonc.ts')).readJsonc(value)
    return blaming(value, () => defineFormat(declaration as Format))
  }
  const url = pathToFileURL(value).href
  const exported: Record<string, unknown> = await import(url).catch((error) => {
    throw new InputError(value, error?.url === url ? 'no such file' : error)
  })
  const [format, another] = isFormat(exported.default) ? [exported.default] : Object.values(exported).filter(isFormat)
  if (format && !another) return format
  throw new InputError(value, 'write `export default defineFormat({ ... })` to say which format to use')
}

/** By its shape, since the module may import another copy of unbraid than the one that runs the command. */
function isFormat(value: unknown): value is Format {
  return typeof value === 'object' && value !== null && 'id' in value && 'markers' in value
}
