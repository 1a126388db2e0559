/** A parser in another process, spoken to in JSON Lines. docs/replay.md has the protocol. */
import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { storedFormat } from '../catalog/stored.ts'
import { InputError, reasonOf } from '../files/errors.ts'
import { nameOf } from '../format/index.ts'
import { sourceFinder } from '../transcripts/exact-json.ts'
import type { ForeignMessage, ForeignParser } from './run-parser.ts'

/** A parser behind a shell command. Call `close` to end its process. */
export interface CommandParser extends ForeignParser {
  close(): void
}

/**
 * Runs `command` in a shell, writes one request a line to it, and reads one message a line back.
 * A command that dies or hangs fails that case, and is started again for the next.
 */
export function commandParser(command: string, timeoutMs = 30_000): CommandParser {
  let child: Child | undefined
  let hasAnswered = false
  const close = () => {
    child?.end()
    child = undefined
  }
  const parser: ForeignParser = async (chunks, { id, options, finishReason }) => {
    child ??= new Child(command)
    const stored = storedFormat(options.format)
    const declaration = typeof stored === 'object' ? stored : undefined
    const request = JSON.stringify({
      id,
      ...options,
      format: nameOf(options.format),
      declaration,
      chunks,
      finishReason,
    })
    let answer: Answer
    try {
      answer = readAnswer(await child.ask(request, timeoutMs))
    } catch (error) {
      close()
      throw hasAnswered ? error : new InputError(command, error)
    }
    hasAnswered = true
    if (answer.error) throw new Error(String(answer.error))
    return answer.skip ? undefined : answer
  }
  return Object.assign(parser, { close })
}

type Answer = ForeignMessage & { skip?: boolean; error?: unknown }

/** Arguments given as an object are taken from the line's source, to keep their digits. */
function readAnswer(line: string): Answer {
  if (!line.trimStart().startsWith('{'))
    throw new Error(`the command wrote ${JSON.stringify(line.slice(0, 80))}, not a JSON object`)
  const answer: Answer = JSON.parse(line)
  if (!Array.isArray(answer.toolCalls)) return answer
  const sourceAt = sourceFinder(line)
  const toolCalls = answer.toolCalls.map((call, index) =>
    typeof call?.arguments === 'object' ? { ...call, arguments: sourceAt(['toolCalls', index, 'arguments']) } : call,
  )
  return { ...answer, toolCalls }
}

/** How long a command has to exit once its input is closed. */
const GRACE_MS = 1000

class Child {
  private readonly process: ChildProcessByStdio<Writable, Readable, null>
  private readonly lines: AsyncIterator<string>
  private readonly ended: Promise<string>

  constructor(command: string) {
    this.process = spawn(command, { shell: true, stdio: ['pipe', 'pipe', 'inherit'] })
    this.process.stdin.on('error', () => {}) // The exit says more than the broken pipe does.
    this.lines = createInterface({ input: this.process.stdout, crlfDelay: Infinity })[Symbol.asyncIterator]()
    this.ended = new Promise((resolve) => {
      this.process.once('exit', (status, signal) => resolve(signal ?? `status ${status}`))
      this.process.once('error', (error) => resolve(reasonOf(error)))
    })
  }

  async ask(request: string, timeoutMs: number): Promise<string> {
    this.process.stdin.write(`${request}\n`)
    let timer: NodeJS.Timeout | undefined
    const late = new Promise<never>((_, reject) => {
      const message = `the command gave no answer in ${timeoutMs / 1000} s; it must flush its output after each line`
      timer = setTimeout(() => reject(new Error(message)), timeoutMs)
    })
    return Promise.race([this.nextLine(), late]).finally(() => clearTimeout(timer))
  }

  end(): void {
    this.process.stdin.end()
    this.process.stdout.destroy()
    setTimeout(() => this.process.kill('SIGKILL'), GRACE_MS).unref()
  }

  private async nextLine(): Promise<string> {
    for (;;) {
      const { done, value } = await this.lines.next()
      if (done) throw new Error(`the command ended without an answer (${await this.ended})`)
      if (value.trim() !== '') return value
    }
  }
}
