import { createParser, type Parser, type ParserOptions, resolveFormat } from '../catalog/index.ts'
import { PARSER_OPTIONS } from '../catalog/options.ts'
import { lengthOf, merged, type ParseEvent, type Place } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { type Table, TOKEN_IDS } from '../options/index.ts'
import { NO_EVENTS } from '../stream/events.ts'
import type { IdParser } from '../stream/plug-ins.ts'
import { StreamDecoder } from './decoder.ts'
import { decodeDisguised, LookAlikes, undisguise } from './look-alikes.ts'
import { ReasoningCount } from './reasoning-count.ts'
import type { Vocabulary } from './vocabulary.ts'

/** A parser's options, with what only matters for ids. */
export interface IdParserOptions extends ParserOptions {
  /** The prompt as ids. It decides the start state as `prompt` does, and only its tail is decoded. */
  promptIds?: readonly number[]
}

export const ID_PARSER_OPTIONS: Table<IdParserOptions> = { ...PARSER_OPTIONS, promptIds: TOKEN_IDS }

export class TokenParser implements IdParser {
  readonly #vocabulary: Vocabulary
  readonly #decoder: StreamDecoder
  readonly #lookAlikes: LookAlikes | undefined
  readonly #count = new ReasoningCount()
  readonly #parser: Parser
  readonly #onText: ((delta: string) => void) | undefined
  /** Nothing is pending from earlier tokens, so a plain one needs no decoding or disguise. */
  #isIdle = false

  constructor(vocabulary: Vocabulary, { promptIds, ...options }: IdParserOptions, onText?: (delta: string) => void) {
    const prompt = promptIds?.length ? decodeTail(vocabulary, promptIds, resolveFormat(options)) : options.prompt
    this.#vocabulary = vocabulary
    this.#decoder = new StreamDecoder(vocabulary, Boolean(prompt))
    this.#lookAlikes = underGrammar(options) ? undefined : new LookAlikes(vocabulary.controls)
    this.#onText = onText
    // The caller's stop strings are text, and must match whichever tokens spell them.
    const stop = options.stop?.flatMap((text) => [...new Set([text, this.#disguisedCopy(text)])])
    this.#parser = createParser(merged(options, { prompt, stop }), this.#count.trace)
  }

  get stopped(): boolean {
    return this.#parser.stopped
  }

  get stopString(): string | undefined {
    return this.#parser.stopString && undisguise(this.#parser.stopString)
  }

  get callPlaces(): readonly Place[] {
    return this.#parser.callPlaces
  }

  get mayRelabel(): boolean {
    return this.#parser.mayRelabel
  }

  get reasoningTokens(): number {
    return this.#count.tokens
  }

  push(ids: readonly number[]): readonly ParseEvent[] {
    return ids.length === 1 ? this.#pushOne(ids[0] as number) : this.#pushMany(ids)
  }

  end(finishReason?: string): readonly ParseEvent[] {
    const rest = this.#decoder.end()
    if (rest) this.#onText?.(rest)
    return this.#receive([...(rest ? this.#parser.push(rest) : NO_EVENTS), ...this.#parser.end(finishReason)])
  }

  #pushOne(id: number): readonly ParseEvent[] {
    const seen = this.#read(id)
    return lengthOf(seen) === 0 ? NO_EVENTS : this.#receive(this.#parser.push(seen))
  }

  #pushMany(ids: readonly number[]): readonly ParseEvent[] {
    // An unknown id throws here, before any of its neighbours' events could be lost.
    for (let at = 0; at < ids.length; at++) this.#vocabulary.piece(ids[at] as number)
    const events: ParseEvent[] = []
    let at = 0
    // The count of reasoning needs a relabel to come between the right two tokens.
    for (; at < ids.length && this.mayRelabel; at++)
      for (const event of this.#pushOne(ids[at] as number)) events.push(event)
    let seen = ''
    for (; at < ids.length; at++) seen += this.#read(ids[at] as number)
    const rest = this.#receive(this.#parser.push(seen))
    return events.length === 0 ? rest : events.concat(rest)
  }

  /** What the parser is to see of a token. */
  #read(id: number): string {
    const plain = this.#isIdle ? this.#vocabulary.plainText(id) : undefined
    if (plain === undefined) return this.#decode(id)
    this.#count.addToken(lengthOf(plain))
    this.#onText?.(plain)
    return plain
  }

  #decode(id: number): string {
    const text = this.#decoder.next(id)
    const seen = this.#lookAlikes?.disguise(text, this.#vocabulary.isControl(id)) ?? text
    this.#isIdle = this.#decoder.isIdle && (this.#lookAlikes?.isIdle ?? true)
    this.#count.addToken(lengthOf(seen))
    if (text !== '') this.#onText?.(text)
    return seen
  }

  #receive(events: readonly ParseEvent[]): readonly ParseEvent[] {
    for (let at = 0; at < events.length; at++) {
      const event = events[at] as ParseEvent
      if (event.type === 'relabel') this.#count.relabel(event.as)
    }
    return this.#lookAlikes === undefined ? events : this.#lookAlikes.restore(events)
  }

  #disguisedCopy(text: string): string {
    return new LookAlikes(this.#vocabulary.controls).disguise(text, false)
  }
}

/** A grammar is given its markers as text, and may have them sampled in ordinary pieces. */
function underGrammar({ constrained, toolChoice }: ParserOptions): boolean {
  return constrained ?? (toolChoice === 'required' || typeof toolChoice === 'object')
}

/** Decodes back to where the last turn opened, or a little further. */
function decodeTail(vocabulary: Vocabulary, ids: readonly number[], format: Format): string {
  const openers = [format.turn].flat()
  for (let count = 32; ; count *= 4) {
    const tail = decodeDisguised(vocabulary, ids.slice(-count), true)
    if (count >= ids.length || openers.some((opener) => tail.includes(opener))) return tail
  }
}
