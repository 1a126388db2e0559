/** Writes what the parser makes of each case into its `expect`, for a person to review. */

import { randomUUID } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { chmod, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { Message } from '../common/index.ts'
import { nameOf } from '../format/index.ts'
import type { Case } from './case.ts'
import { checkCase } from './check.ts'
import { compare } from './compare.ts'
import { InputError } from './errors.ts'
import { isJson, membersOf, sourceOf, treeOf } from './exact-json.ts'
import { casesIn, readPieces, textOf } from './pieces.ts'
import type { ReadOptions } from './read-options.ts'
import { expectationOf, PRIVATE_MODE, recordingLine } from './store.ts'
import { parseDeltas } from './subject.ts'

/** How many expectations were written, and to which file. */
export interface Update {
  path: string
  count: number
}

/**
 * Gives each case whose expectation is missing or unmet a new one, and leaves every other byte of the file as it was.
 * The file is replaced in one step. A captured event stream has no place for one, so it gets a transcript beside it.
 */
export async function updateFile(path: string, options: ReadOptions): Promise<Update> {
  const captured: Case[] = []
  let count = 0
  async function* rewritten(): AsyncGenerator<Buffer | string> {
    for await (const piece of readPieces(path)) {
      const cases = casesIn(piece, path, options)
      if (piece.kind === 'capture') captured.push(...cases)
      const [turn] = piece.kind === 'case' ? cases : []
      const message = turn && (await newMessage(turn))
      if (message) count++
      yield message ? withExpectation(textOf(piece.bytes), turn, message) : piece.bytes
    }
  }
  await replaceFile(await realpath(path), rewritten(), () => count > 0)
  return captured.length > 0 ? saveCapture(path, captured) : { path, count }
}

/** The message to write, unless the case already expects it or it is unfit to be expected. */
async function newMessage(turn: Case): Promise<Message | undefined> {
  const message = parseDeltas([turn.text], turn)
  if (turn.expect && compare(turn.expect, message, turn).length === 0) return undefined
  const { status } = await checkCase({ ...turn, expect: undefined })
  return status === 'passed' ? message : undefined
}

/** Edits the case's text rather than its value, so that unknown keys keep their order and numbers their digits. */
function withExpectation(source: string, turn: Case, message: Message): string {
  const json = source.replace(/^\uFEFF/, ' ')
  const root = treeOf(json)
  const old = membersOf(root).get('expect')
  const fields = new Map([...membersOf(old)].map(([key, value]) => [key, sourceOf(json, value)]))
  fields.delete('cutCall')
  for (const [key, value] of Object.entries(expectationOf(message, turn.text))) {
    const isCorpusKey = key === 'reasoning' || key === 'content'
    if (turn.exact || isCorpusKey || key === 'cutCall' || fields.has(key)) fields.set(key, JSON.stringify(value))
  }
  if (!turn.exact) fields.set('toolCalls', `[${message.toolCalls.map(callByValue).join(',')}]`)
  const expect = `{${[...fields].map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(',')}}`
  if (old) return source.slice(0, old.offset) + expect + source.slice(old.offset + old.length)
  const end = source.slice(0, root.offset + root.length - 1).trimEnd().length
  return `${source.slice(0, end)},"expect":${expect}${source.slice(end)}`
}

/** In valid JSON a line break can only be spacing, so dropping it keeps the value and fits it on one line. */
function callByValue({ name, arguments: text }: Message['toolCalls'][number]): string {
  const isObject = text.trimStart().startsWith('{') && isJson(text) && !/\p{Surrogate}/u.test(text)
  const value = isObject ? text.replace(/[\r\n]/g, '') : JSON.stringify(text)
  return `{"name":${JSON.stringify(name)},"arguments":${value}}`
}

async function replaceFile(path: string, content: AsyncIterable<Buffer | string>, changed: () => boolean) {
  const before = await stat(path)
  const draft = join(dirname(path), `.${basename(path)}.${randomUUID()}`)
  try {
    await pipeline(content, createWriteStream(draft, { mode: PRIVATE_MODE, flush: true }))
    if (!changed()) return
    const now = await stat(path)
    if (now.size !== before.size || now.mtimeMs !== before.mtimeMs) {
      throw new InputError(path, 'changed while it was being updated, so it was left alone')
    }
    await chmod(draft, before.mode)
    await rename(draft, path)
  } finally {
    await rm(draft, { force: true })
  }
}

async function saveCapture(capturePath: string, cases: Case[]): Promise<Update> {
  const path = `${capturePath}.jsonl`
  const lines = cases.map((turn) => {
    const { id, options, text, chunks = [text] } = turn
    const message = parseDeltas(chunks, turn)
    return recordingLine(id, { ...turn, options: { ...options, format: nameOf(options.format) }, chunks, message })
  })
  const text = lines.join('')
  if (text === (await readFile(path, 'utf8').catch(() => undefined))) return { path, count: 0 }
  await writeFile(path, text, { flag: 'wx', mode: PRIVATE_MODE }).catch((error) => {
    throw new InputError(path, error.code === 'EEXIST' ? 'differs from its capture; remove it to write it anew' : error)
  })
  return { path, count: cases.length }
}
