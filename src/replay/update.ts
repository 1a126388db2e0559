/** Writes what the parser makes of each case into its `expect`, for a person to review. */
import { readFile, realpath, writeFile } from 'node:fs/promises'
import { storedOptions } from '../catalog/stored.ts'
import { InputError } from '../files/errors.ts'
import type { Case } from '../transcripts/case.ts'
import { replaceFile, withExpectation, withHeldFormat } from '../transcripts/edit.ts'
import type { ReadOptions } from '../transcripts/read-options.ts'
import { casesIn, readSegments, textOf } from '../transcripts/segments.ts'
import { PRIVATE_MODE, recordingLine } from '../transcripts/write.ts'
import { checkCase } from './check.ts'
import { compare } from './compare.ts'
import { parseDeltas } from './run-parser.ts'

/** How many cases were changed, and in which file. */
type Update = { path: string; count: number }

/**
 * Gives each case whose expectation is missing or unmet a new one, and leaves every other byte of the file as it was.
 * The file is replaced in one step. A captured event stream has no place for one, so it gets a transcript beside it.
 */
export async function updateFile(path: string, options: ReadOptions): Promise<Update> {
  const captured: Case[] = []
  let count = 0
  async function* rewritten(): AsyncGenerator<Buffer | string> {
    for await (const segment of readSegments(path)) {
      const cases = casesIn(segment, path, options)
      if (segment.kind === 'capture') captured.push(...cases)
      const [turn] = segment.kind === 'case' ? cases : []
      const source = turn && textOf(segment.bytes)
      const edited = source && (await updated(source, turn, options))
      if (edited !== source) count++
      yield edited ?? segment.bytes
    }
  }
  await replaceFile(await realpath(path), rewritten(), () => count > 0)
  return captured.length > 0 ? saveCapture(path, captured) : { path, count }
}

/** A case that leaks markup, loses text or depends on the split keeps the expectation that it has. */
async function updated(source: string, turn: Case, { formats }: ReadOptions): Promise<string> {
  const { format } = turn.options
  const current = formats?.includes(format) ? withHeldFormat(source, format) : source
  const message = parseDeltas([turn.text], turn)
  if (turn.expect && compare(turn.expect, message, turn).length === 0) return current
  const { status } = await checkCase({ ...turn, expect: undefined })
  return status === 'passed' ? withExpectation(current, turn, message) : source
}

async function saveCapture(capturePath: string, cases: Case[]): Promise<Update> {
  const path = `${capturePath}.jsonl`
  const lines = cases.map((turn) => {
    const { id, options, text, chunks = [text] } = turn
    const message = parseDeltas(chunks, turn)
    return recordingLine(id, { ...turn, options: storedOptions(options), chunks, message })
  })
  const text = lines.join('')
  if (text === (await readFile(path, 'utf8').catch(() => undefined))) return { path, count: 0 }
  await writeFile(path, text, { flag: 'wx', mode: PRIVATE_MODE }).catch((error) => {
    throw new InputError(path, error.code === 'EEXIST' ? 'differs from its capture; remove it to write it anew' : error)
  })
  return { path, count: cases.length }
}
