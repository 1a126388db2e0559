/** Changes a transcript in place. */
import { randomUUID } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { chmod, rename, rm, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { storedFormat } from '../catalog/stored.ts'
import type { Message } from '../common/index.ts'
import { InputError } from '../files/errors.ts'
import type { Format } from '../format/index.ts'
import type { Case } from './case.ts'
import { isJson, membersOf, sourceOf, treeOf } from './exact-json.ts'
import { expectationOf, PRIVATE_MODE } from './write.ts'

/** Edits the case's text rather than its value, so that unknown keys keep their order and numbers their digits. */
export function withExpectation(source: string, turn: Case, message: Message): string {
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

/** Puts `format` in the place of the one that a case holds. A case that only names its format stays as it is. */
export function withHeldFormat(source: string, format: Format): string {
  const old = membersOf(treeOf(source.replace(/^\uFEFF/, ' '))).get('format')
  if (old?.type !== 'object') return source
  return source.slice(0, old.offset) + JSON.stringify(storedFormat(format)) + source.slice(old.offset + old.length)
}

/** In valid JSON a line break can only be spacing, so dropping it keeps the value and fits it on one line. */
function callByValue({ name, arguments: text }: Message['toolCalls'][number]): string {
  const isObject = text.trimStart().startsWith('{') && isJson(text) && !/\p{Surrogate}/u.test(text)
  const value = isObject ? text.replace(/[\r\n]/g, '') : JSON.stringify(text)
  return `{"name":${JSON.stringify(name)},"arguments":${value}}`
}

/** Replaces a file in one step, if `changed` says so once all of `content` is written. */
export async function replaceFile(path: string, content: AsyncIterable<Buffer | string>, changed: () => boolean) {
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
