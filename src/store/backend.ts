import { StreamError } from '../stream/errors.ts'

/** Where entries are kept. Each lasts for a set time after it was last written, read or renewed. */
export interface Backend {
  read(keys: readonly string[]): Promise<(Uint8Array | undefined)[]>
  /** Says of each key whether it is there. */
  renew(keys: readonly string[]): Promise<boolean[]>
  /** Writes them in order. */
  write(entries: readonly (readonly [key: string, text: string])[]): Promise<void>
  delete(keys: readonly string[]): Promise<void>
  close(): Promise<void>
}

/** What a backend throws, whatever the cause. Only the log is told more. */
export class StoreUnavailable extends StreamError {
  constructor() {
    const message = "The server's store cannot be used just now. Try again, or send the whole conversation."
    super('store-unavailable', message, { status: 503 })
  }
}
