/** An engine's event stream as `curl -N` saves it, read by the same relay that `wrapStream` runs. */

import { InputError } from '../files/errors.ts'
import type { ParsedChunk } from '../stream/events.ts'
import { type StreamOptions, streamSettings } from '../stream/options.ts'
import type { RecordedTurn } from '../stream/plug-ins.ts'
import { Relay } from '../stream/relay.ts'
import { type Case, type CaseDefaults, withFormat } from './case.ts'

/** A relay that writes nothing, and tells `onReading` what each frame came to. */
export function listeningRelay(options: StreamOptions, onReading?: (parsed: ParsedChunk) => void): Relay {
  const silent = () => ''
  const write = (parsed: ParsedChunk) => {
    onReading?.(parsed)
    return ''
  }
  return new Relay(streamSettings(options), { write, end: silent, fail: silent, keepAlive: silent })
}

/** A case for each choice of each response. A stream that broke gives its text so far, and then an error. */
export function* readCapture(text: string, file: string, firstLine: number, defaults: CaseDefaults) {
  const options = withFormat({}, defaults)
  const turns: RecordedTurn[] = []
  const open = () => listeningRelay({ ...options, record: (turn) => turns.push(turn) })
  let relay = open()
  let start = firstLine
  let line = firstLine

  function* close(): Generator<Case> {
    relay.end()
    const id = `${file}:${start}`
    for (const [choice, { options: recorded, message, ...kept }] of turns.splice(0).entries()) {
      const turn = { ...kept, text: kept.chunks.join(''), options: { ...recorded, format: options.format } }
      yield { id: choice === 0 ? id : `${id}#${choice + 1}`, file, line: start, exact: true, ...turn }
    }
    if (relay.error) throw new InputError(`${file}:${line}`, relay.error)
  }

  const rows = text.replace(/^\uFEFF/, '').split('\n')
  for (const [index, row] of rows.entries()) {
    const isData = row.startsWith('data:')
    if (isData && relay.done) {
      if (row.includes('[DONE]')) continue
      yield* close()
      relay = open()
      start = firstLine + index
    }
    if (isData) line = firstLine + index
    relay.push(`${row}\n`)
  }
  yield* close()
}
