import type { SpanKind } from '../../common/index.ts'
import type { Ending, Match } from '../../scan/index.ts'
import type { ProseExit } from '../compiled-format.ts'
import type { MarkdownCode } from '../markdown.ts'
import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { TrialLookahead } from './lookahead.ts'
import { ThoughtEndSearch } from './thought-end.ts'

/** How soon a fence inside reasoning must close. Models do leave one open, and the answer must not wait long for it. */
const ROOM_IN_THOUGHT = 1024
const MARKS = /`|~~~/

/**
 * Finds out whether a marker in Markdown code is only quoted, as it is if the code closes.
 *    Write `<call>rm</call>` to clear them.
 *           ^ held from here ^ closed, so it is text
 * The trial shows which text belongs to calls, since a backtick in a call's value closes nothing.
 */
export class QuoteLookahead extends TrialLookahead {
  private readonly code: MarkdownCode
  /** An earlier trial has read past here. So that time stays linear, only the Markdown is followed this time. */
  private readonly isPlain: boolean
  private hasCall = false
  /** The text of the call that the trial is in. It counts as prose if the call proves flawed. */
  private call: { text: string; flawed: boolean } | undefined = undefined
  /** How much of the held text has been followed, and how much of that was prose. */
  private position = 0
  private proseLength = 0
  private lastCallEnd = 0
  private closedAt: number | undefined = undefined
  /** A fence that holds the closer of reasoning quotes it only if another closer follows. */
  private laterCloser: ThoughtEndSearch | undefined = undefined

  constructor(
    private readonly prose: ProseMode,
    { exit, text }: Match<ProseExit>,
  ) {
    super(prose.turn, text, exit.type === 'code-open' ? text.length : 0)
    this.code = prose.strands.code.copy()
    this.isPlain = this.start < this.turn.triedUntil
    this.hasCall = this.isPlain && exit.type === 'call'
    prose.startTrial(this.trial, 'content')
    if (exit.type === 'code-open') this.follow(text)
  }

  protected override readAhead(text: string): void {
    const isSearching = this.laterCloser !== undefined
    if (!isSearching) {
      if (this.isPlain) this.follow(text)
      else super.readAhead(text)
    }
    const { laterCloser } = this
    if (laterCloser) this.isDecided = laterCloser.read(isSearching ? text : this.held.slice(this.closedAt))
  }

  protected override endAhead(ending: Ending): void {
    if (this.laterCloser !== undefined) return
    super.endAhead(ending)
    // A call that the engine cut off is not flawed for that.
    if (ending === 'cut' && this.call !== undefined) this.call.flawed = false
    this.endCall()
    this.pass('')
  }

  protected hear(signal: Signal): void {
    if (signal === 'opened') {
      this.endCall()
      this.pass('')
      this.call = { text: '', flawed: false }
    } else if (signal === 'named') this.hasCall = true
    else if (signal === 'closed' || signal === 'unclosed') this.endCall()
    else if (this.call !== undefined && signal !== 'arguments' && signal !== 'undeclared') this.call.flawed = true
  }

  protected override hearText(kind: SpanKind, text: string): void {
    if (this.call !== undefined && (kind === 'call' || kind === 'problem')) {
      this.call.text += text
      return
    }
    this.endCall()
    if (kind === 'framing' && text.trim() !== '' && !MARKS.test(text)) this.pass(text)
    else this.follow(text)
  }

  protected conclude(): void {
    const { turn, closedAt, start, held } = this
    const { strands } = this.prose
    const isReal = this.hasCall && (this.holdsOnlyCalls || (turn.isForced && !strands.isThinking))
    if (!this.isPlain) turn.triedUntil = start + this.callsReach
    if (closedAt === undefined || isReal || this.laterCloser?.closes === false) {
      turn.unquotedUntil = start + Math.max(1, this.position, this.laterCloser?.at ?? 0)
      if (this.hasCall && this.holdsOnlyCalls && !this.isDecided && !strands.writer.begun) this.dropFences()
      return
    }
    if (this.hasCall) turn.reportQuotedCall()
    strands.writer.write(held.slice(0, closedAt))
    strands.code.restart(true)
    turn.scanner.rewind(start + closedAt, held.slice(closedAt))
  }

  /** How far the trial has read in search of a call's end. Prose past the code's closer costs nothing to read again. */
  private get callsReach(): number {
    return Math.max(this.position, this.trial.doubtedUntil, this.trial.thoughtEnd.at, this.lastCallEnd)
  }

  private get holdsOnlyCalls(): boolean {
    const { isThinking, guessed } = this.prose.strands
    return !this.code.hasText && (!isThinking || guessed)
  }

  private dropFences(): void {
    const { strands } = this.prose
    this.turn.report('bent-markup', 'Read calls from Markdown code that is the whole answer.')
    strands.guess('content')
    strands.settle('content')
    strands.isMuted = true
  }

  private endCall(): void {
    const { call } = this
    if (call === undefined) return
    this.call = undefined
    this.lastCallEnd = this.position + call.text.length
    if (call.flawed && MARKS.test(call.text)) this.follow(call.text)
    else this.pass(call.text)
  }

  /** Passes over markup. */
  private pass(markup: string): void {
    if (this.isOver) return
    this.code.interrupt()
    this.moveOn(0)
    this.position += this.isOver ? 0 : markup.length
  }

  /** Follows the Markdown of prose. Inside reasoning, a span must close on the same line, and a fence soon. */
  private follow(text: string): void {
    if (this.isOver) return
    const { code } = this
    let room = text.length
    if (this.prose.strands.isThinking && this.closedAt === undefined) {
      const lineEnd = code.open === 'span' ? text.slice(0, ROOM_IN_THOUGHT).indexOf('\n') + 1 : 0
      room = Math.min(lineEnd || room, ROOM_IN_THOUGHT - this.proseLength)
    }
    const part = text.slice(0, room)
    const read = code.read(part, this.closedAt === undefined)
    this.proseLength += read
    this.moveOn(read)
    if (this.isOver) return
    if (this.closedAt !== undefined && read < text.length) this.follow(text.slice(read))
    else if (this.closedAt === undefined && this.isOutOfRoom(part)) this.decide()
  }

  private isOutOfRoom(text: string): boolean {
    const isSpanOver = this.code.open === 'span' && text.endsWith('\n')
    return this.prose.strands.isThinking && (isSpanOver || this.proseLength >= ROOM_IN_THOUGHT)
  }

  private get isOver(): boolean {
    return this.isDecided || this.laterCloser !== undefined
  }

  private moveOn(length: number): void {
    const { code, turn } = this
    this.position += length
    if (this.closedAt === undefined && code.ended === 'closed') this.closedAt = this.position
    if (code.ended === undefined || (this.closedAt !== undefined && this.hasCall && this.holdsOnlyCalls)) return
    const { strands } = this.prose
    const closer = turn.format.reasoning?.close.trim() ?? ''
    const isFence = strands.code.open !== 'span'
    if (strands.isThinking && isFence && this.held.slice(0, this.closedAt ?? 0).includes(closer)) {
      this.laterCloser = new ThoughtEndSearch(turn.format)
      this.trial.scanner.halted = true
    } else this.decide()
  }
}
