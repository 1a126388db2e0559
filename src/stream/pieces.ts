import { createParser, type ParserOptions } from '../catalog/index.ts'
import { OptionsError, type ParseEvent } from '../common/index.ts'

const NOT_TEXT =
  "parseStream takes text. For an engine's SSE use wrapStream, and for an SDK's chunks wrapChunks. " +
  "If bytes are the model's own text, pipe them through a TextDecoderStream."

/** A source of pieces, being read. */
export interface Pieces {
  next(): Promise<IteratorResult<unknown, unknown>> | IteratorResult<unknown, unknown>
  /** Lets the source go, without waiting for it. */
  close(): void
}

/** Reads an iterable, async or not, or a web stream, which some browsers cannot iterate. `demand` begins an error's words. */
export function piecesOf(source: unknown, demand: string): Pieces {
  const quietly = (close: () => unknown) => () => void new Promise((resolve) => resolve(close())).catch(() => {})
  const given = typeof source === 'string' ? [source] : Object(source)
  const reader: ReadableStreamDefaultReader | undefined = given.getReader?.()
  if (reader) return { next: () => reader.read() as ReturnType<Pieces['next']>, close: quietly(() => reader.cancel()) }
  const iterator: AsyncIterator<unknown> | undefined = (given[Symbol.asyncIterator] ?? given[Symbol.iterator])?.call(
    given,
  )
  if (!iterator) throw new OptionsError(`${demand} a ReadableStream or an iterable, such as an async generator.`)
  return { next: () => iterator.next(), close: quietly(() => iterator.return?.()) }
}

/**
 * Parses a turn that comes as a stream or an iterable of strings. A stop string ends it, and lets the source go.
 * If the source fails, it yields the text so far and then throws.
 *
 *     for await (const event of parseStream(texts, { format: 'qwen3', tools })) console.log(event)
 */
export function parseStream(
  texts: ReadableStream<string> | AsyncIterable<string> | Iterable<string>,
  options: ParserOptions,
): AsyncGenerator<ParseEvent, void, undefined> {
  const parser = createParser(options)
  const pieces = piecesOf(texts, 'parseStream needs')
  async function* events() {
    try {
      while (!parser.stopped) {
        const { done, value } = await pieces.next()
        if (done) return yield* parser.end(value === 'length' ? value : 'stop')
        if (typeof value !== 'string') throw new TypeError(NOT_TEXT)
        for (const event of parser.push(value)) yield event
      }
      pieces.close()
      yield* parser.end()
    } catch (error) {
      yield* parser.end('length').slice(0, -1)
      throw error
    } finally {
      pieces.close()
    }
  }
  return events()
}
