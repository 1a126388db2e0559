import { isObject, type Json, parseJson } from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import { brokenFrame, excerpt } from './errors.ts'

/** Gives the chunks that a line of an engine's own API stands for. */
export type LineReader = (line: Json) => readonly EngineChunk[]

/** Lets a reader of SSE read lines of JSON, each as an event, under the same limits. */
export function feedingLines(sse: { feed(text: string): void }): typeof sse {
  sse.feed('data:')
  return { feed: (text) => sse.feed(text.replaceAll('\n', '\n\ndata:')) }
}

export function chunksIn(data: string, read: LineReader): readonly EngineChunk[] {
  const line = parseJson(data)
  if (!isObject(line)) throw brokenFrame(`it is not a JSON object: ${excerpt(data)}`)
  return read(line)
}
