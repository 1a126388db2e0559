import { randomUUID } from 'node:crypto'
import { accessSync, constants, mkdirSync } from 'node:fs'
import { mkdir, open } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { blaming, InputError } from '../files/errors.ts'
import { checkOptions, either, FUNCTION, oneOf, type Table } from '../options/index.ts'
import { observe } from '../stream/options.ts'
import type { RecordedTurn, Recorder } from '../stream/plug-ins.ts'
import { PRIVATE_MODE, recordingLine } from './write.ts'

/** Which turns to keep, and whom to tell of one that could not be. */
export interface RecorderOptions {
  /** Keep only the turns with a diagnostic, or those that a predicate picks. */
  only?: 'diagnostics' | ((turn: RecordedTurn) => boolean)
  /** Is told when turns are dropped, as on a full disk. By default a process warning is emitted. */
  onError?: (error: Error) => void
}

/** A `record` hook that writes to a folder. */
export interface FileRecorder extends Recorder {
  /** Resolves once every turn so far is written or dropped. */
  flush(): Promise<void>
}

const OPTIONS: Table<RecorderOptions> = { only: either(oneOf(['diagnostics']), FUNCTION), onError: FUNCTION }

/** A disk that cannot keep up costs recordings, not the process's memory. */
const MAX_WAITING_CHARACTERS = 64 * 2 ** 20

/**
 * Makes a `record` hook that appends one case a turn to a new JSON Lines file in `folder`.
 * It throws at once if the folder cannot be written, and never afterwards.
 */
export function createRecorder(folder: string, options: RecorderOptions = {}): FileRecorder {
  const { only = () => true, onError = (error: Error) => process.emitWarning(error) } = checkOptions(options, OPTIONS)
  const wanted =
    only === 'diagnostics' ? (turn: RecordedTurn) => turn.message.diagnostics.length > 0 || 'checks' in turn : only
  blaming(folder, () => {
    mkdirSync(folder, { recursive: true })
    accessSync(folder, constants.W_OK)
  })
  // A file of its own: no other process appends to it, and a line torn by a crash stays its last.
  const name = `${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}-${randomUUID().slice(0, 8)}`
  const path = join(folder, `${name}.jsonl`)
  const complain = (cause: unknown) => observe(() => onError(new InputError(`${path}: a turn was not recorded`, cause)))
  const log = new LineLog(path, complain)
  let count = 0
  const record: Recorder = (turn) => {
    try {
      if (wanted(turn)) log.add(recordingLine(`${name}-${++count}`, turn))
    } catch (error) {
      complain(error)
    }
  }
  return Object.assign(record, { flush: () => log.idle })
}

/** Appends whole lines in the background, in order. */
class LineLog {
  idle = Promise.resolve()
  private waiting = ''

  constructor(
    private readonly path: string,
    private readonly onError: (cause: unknown) => void,
  ) {}

  add(line: string): void {
    if (this.waiting.length > MAX_WAITING_CHARACTERS) throw new Error('the disk cannot keep up')
    if (this.waiting === '') this.idle = this.idle.then(() => this.write())
    this.waiting += line
  }

  private async write(): Promise<void> {
    const bytes = Buffer.from(this.waiting)
    this.waiting = ''
    try {
      await appendAllOrNothing(this.path, bytes)
    } catch (error) {
      this.onError(error)
    }
  }
}

/** Opens the file anew each time, so that it or its folder can be moved away or deleted while the process runs. */
async function appendAllOrNothing(path: string, bytes: Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
  const file = await open(path, 'a', PRIVATE_MODE)
  try {
    const { size } = await file.stat()
    await file.appendFile(bytes).catch(async (error) => {
      await file.truncate(size)
      throw error
    })
  } finally {
    await file.close()
  }
}
