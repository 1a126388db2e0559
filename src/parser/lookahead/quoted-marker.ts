import type { MarkdownCode } from '../markdown.ts'
import type { Strands } from '../strands.ts'
import type { Turn } from '../turn.ts'
import { Lookahead } from './lookahead.ts'
import { OVERLAP, Search } from './search.ts'

/** How long the answer may have to wait, if what seemed a quoted closer of reasoning was the real one. */
const MAX_WAIT = 2048

/**
 * Finds out whether a marker in Markdown code is only quoted, as it is if the code closes.
 *    A turn ends in `<|end|>` or so.
 *                    ^ held ^ closed, so it is text
 * Reasoning often leaves code open. So code that holds its closer quotes it only if another closer soon follows, or if
 * it is a span on one line that begins with the marker.
 */
export class QuotedMarkerLookahead extends Lookahead {
  private readonly code: MarkdownCode
  private readonly closer: Search | undefined
  private laterCloser: Search | undefined = undefined
  private position = 0
  private length = 0

  constructor(
    turn: Turn,
    private readonly strands: Strands,
    marker: string,
    private readonly isCall: boolean,
  ) {
    super(turn, marker, 0)
    this.code = strands.code.copy()
    this.closer = strands.isThinking ? new Search(turn.compiled.thoughtEnds.closer) : undefined
  }

  protected readAhead(text: string): void {
    const { code, closer } = this
    let rest = text
    this.length += text.length
    if (code.ended === undefined) {
      const read = code.read(text, true)
      closer?.read(text.slice(0, read))
      this.position += read
      rest = text.slice(read)
    }
    if (code.ended === 'closed' && this.needsLaterCloser)
      this.laterCloser ??= new Search(this.turn.compiled.thoughtEnds.any)
    const isLate = closer?.match != null && this.length > closer.at + MAX_WAIT + OVERLAP
    this.isDecided = (this.laterCloser?.read(rest) ?? code.ended !== undefined) || isLate
  }

  protected override endAhead(): void {
    if (this.code.ended === undefined) this.code.interrupt()
  }

  protected conclude(): void {
    const { turn, code, closer, laterCloser, position } = this
    const isInTime = closer?.match == null || position + (laterCloser?.at ?? 0) < closer.at + MAX_WAIT
    // Every message has the same closer, so one that follows another message's opener proves nothing.
    const { messageOpener } = turn.compiled
    const entersMessage = messageOpener !== '' && this.held.slice(closer?.at, position).includes(messageOpener)
    const isProven = !this.needsLaterCloser || (laterCloser?.match?.[1] !== undefined && !entersMessage)
    if (code.ended === 'closed' && isInTime && isProven) {
      if (this.isCall) turn.reportQuotedCall({ start: this.start, end: this.start + position })
      keepAsText(turn, this.strands, this.start, this.held, position)
    } else turn.unquotedUntil = this.start + (closer?.match ? closer.at + 1 : Math.max(1, position))
  }

  private get needsLaterCloser(): boolean {
    if (this.closer?.match == null) return false
    return !this.strands.code.isEmptySpan || this.held.slice(0, this.position).includes('\n')
  }
}

/** Writes the held text as prose, as far as the closer of its code. Only the rest is read again. */
export function keepAsText(turn: Turn, strands: Strands, start: number, held: string, end: number): void {
  strands.watch.add(held.slice(0, end), start, !strands.isThinking)
  strands.writer.write(held.slice(0, end))
  strands.code.skipToCloser()
  turn.scanner.rewind(start + end, held.slice(end))
}
