/** Chat Completions refers to nothing, so only its reasoning is kept. */
import { isObject, type Json, parseJson } from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import { Gatherer } from '../stream/gather.ts'
import { type Dialect, dataOf, type ReplyReader } from './dialect.ts'

export const chat: Dialect = {
  recall: async (body) => ({ body }),
  reader,
  turnsOf: ({ choices }) => (Array.isArray(choices) ? choices.map((choice) => choice?.message).filter(isObject) : []),
}

function reader(): ReplyReader {
  const gatherer = new Gatherer()
  const finished = new Set<number>()
  return {
    read(frame) {
      const chunk = parseJson(dataOf(frame)) as EngineChunk | undefined
      if (!chunk) return false
      const choices = (chunk.choices ?? []).map(({ index = 0, delta, finish_reason }) => {
        if (finish_reason) finished.add(index)
        return { index, delta }
      })
      gatherer.write({ chunk: { choices }, events: [], usage: undefined })
      return finished.size > 0 && choices.every(({ index }) => finished.has(index))
    },
    reply: () => gatherer.response as Json,
  }
}
