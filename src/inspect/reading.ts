/** A turn read one character at a time by a traced parser, which ties each piece of the output to the events that it gave. */
import { createParser, type ParserOptions } from '../catalog/index.ts'
import type { ParseEvent, Place, SpanKind, Strand } from '../common/index.ts'

/** Text of one kind. */
export interface Span extends Place {
  kind: SpanKind
  /** What it was taken for, until a step showed that the start state had been guessed wrongly. */
  was?: { kind: SpanKind; until: number }
}

/** Any parser that has `read` this many characters, and `sent` this much, holds nothing before the offset `through`. */
export interface Checkpoint {
  read: number
  sent: number
  through: number
}

/** How much the events give a client. For a whole turn it is the same under any split. */
export function sizeOf(events: readonly ParseEvent[]): number {
  let size = 0
  for (const event of events) size += 'text' in event ? event.text.length : event.type.startsWith('call-') ? 1 : 0
  return size
}

const isProse = (kind: string): kind is Strand => kind === 'reasoning' || kind === 'content'

export class Reading {
  readonly spans: Span[] = []
  readonly checkpoints: Checkpoint[] = []
  /** The spans of each call, by its index. */
  readonly calls: Span[][] = []
  /** For each `relabel`, the spans of prose that came before it. */
  readonly relabelled: Span[][] = []
  /** How much had been sent when each call started. */
  private readonly sentBefore: number[] = []
  private read = 0
  private sent = 0
  private traced = 0
  /** A call's text is traced as it is read, but is held until it gives an event. Other text is traced as it is let go. */
  private released = 0
  /** The first span after the last call that ended. */
  private afterCall = 0
  private newest = ''
  /** A piece that made earlier text go out, and may itself be held, as the first digit after an opener is. */
  private doubtful: { text: string; checkpoint: Checkpoint } | undefined

  constructor(options: ParserOptions, text: string, finishReason: string) {
    const parser = createParser(options, (kind, piece) => this.hear(kind, piece))
    for (const character of text) {
      this.read += character.length
      this.note(parser.push(character))
    }
    this.read = Number.POSITIVE_INFINITY
    this.note(parser.end(finishReason))
  }

  /** The text that gave a stretch of a call's JSON. */
  sourceOf(call: number, { start, end }: Place): Place {
    const before = this.sentBefore[call] ?? 0
    const from = this.checkpoints.findLast(({ sent }) => sent <= before + start)?.through ?? 0
    const to = this.checkpoints.find(({ sent }) => sent >= before + end)?.through ?? this.traced
    return { start: from, end: Math.max(from, to) }
  }

  private hear(kind: SpanKind, text: string): void {
    const start = this.traced
    const last = this.spans.length > this.afterCall ? this.spans.at(-1) : undefined
    this.traced += text.length
    this.newest = text
    if (last?.kind === kind) last.end = this.traced
    else this.spans.push({ kind, start, end: this.traced })
    if (kind !== 'call') this.released = this.traced
  }

  private note(events: readonly ParseEvent[]): void {
    const firstOfCall = this.afterCall
    let json = ''
    for (const [at, event] of events.entries()) {
      this.sent += sizeOf([event])
      if (event.type === 'call-start') this.sentBefore[event.index] = this.sent
      if (event.type === 'relabel') this.relabelled.push(this.proseBefore(events.slice(at)))
      if (event.type.startsWith('call-')) this.released = this.traced
      if (event.type === 'call-arguments') json += event.text
      if (event.type !== 'call-end') continue
      this.calls[event.index] = this.spans.slice(firstOfCall).filter(({ kind }) => kind === 'call')
      this.afterCall = this.spans.length
    }
    const checkpoint = { read: this.read, sent: this.sent, through: this.released }
    if (this.released !== this.checkpoints.at(-1)?.through) this.checkpoints.push(checkpoint)
    if (json !== '') this.resolveDoubt(json, checkpoint)
  }

  /** The piece was held if the arguments go on with it only now. */
  private resolveDoubt(json: string, checkpoint: Checkpoint): void {
    const { doubtful, newest } = this
    if (doubtful && json.replace(/^"/, '').startsWith(doubtful.text))
      doubtful.checkpoint.through -= doubtful.text.length
    this.doubtful = json.endsWith(newest) ? undefined : { text: newest, checkpoint }
  }

  /** The trace has heard of the prose among the `later` events too. */
  private proseBefore(later: readonly ParseEvent[]): Span[] {
    const prose = this.spans.filter(({ kind }) => isProse(kind))
    for (let left = sizeOf(later.filter(({ type }) => isProse(type))); left > 0; ) {
      const { start, end } = prose.pop() ?? { start: 0, end: left }
      left -= end - start
    }
    return prose
  }
}
