/** The server's log. If writing to it fails, that line is lost and the request goes on. */
import { type LevelWithSilent, pino } from 'pino'
import { observe } from '../stream/options.ts'
import type { Logger } from './options.ts'
import { Secret } from './secret.ts'

/** Lines are dropped while this many bytes wait for a reader. */
const MAX_UNREAD = 2 ** 20

const ignore = () => {}

/** Writes JSON to standard error. Pino's own destination would retry a full disk or pipe for ever. */
export function standardLog(level: LevelWithSilent = 'info'): Logger & { info(message: string): void } {
  const { stderr } = process
  stderr.off('error', ignore).on('error', ignore)
  const write = (line: string) => {
    if (stderr.writableLength < MAX_UNREAD) stderr.write(line)
  }
  return pino({ level }, { write })
}

/** A logger that cannot throw, and is given none of the keys. */
export function guarded(logger: Logger, keys: readonly (string | undefined)[]): Logger {
  const secrets = keys.flatMap((key) => (key ? new Secret(key) : []))
  const redact = (message: string) => secrets.reduce((text, secret) => secret.redact(text), message)
  const at = (level: keyof Logger) => (fields: object, message: string) =>
    observe(() => logger[level](fields, redact(message)))
  return { debug: at('debug'), warn: at('warn'), error: at('error') }
}
