import { codeAt, isSpace, lengthOf, type Place, type Strand, skipSpace, sliceOf } from '../common/index.ts'
import { isReserved } from '../format/index.ts'
import type { Ending, Flow, Markers, Match } from '../scan/index.ts'
import { isMarkupSign, type ProseExit, type ThinkExit } from './compiled-format.ts'
import { Drift } from './drift.ts'
import { Header } from './header.ts'
import { QuotedCallLookahead } from './lookahead/quoted-call.ts'
import { QuotedMarkerLookahead } from './lookahead/quoted-marker.ts'
import { ThoughtEndLookahead } from './lookahead/thought-end.ts'
import { hasMark } from './markdown.ts'
import type { Opener } from './opener-rules.ts'
import { cutOpener, takeOpener, takeStray } from './openers.ts'
import { RunOn } from './run-on.ts'
import { type ProseMode, type Start, Strands } from './strands.ts'
import { closeThought, leaveThoughtUnclosed, openThought } from './thoughts.ts'
import type { Turn } from './turn.ts'

const NEVER = Number.POSITIVE_INFINITY

/** Reasoning or the answer: text, up to a marker that ends it. */
export class Prose implements ProseMode {
  readonly strands: Strands
  strippingRuledOut = false
  private hasReportedStripping = false
  /** A token that was dropped after text, and is worth a diagnostic if the sentence goes on. */
  private dropped = ''
  private droppedAt: Place | undefined = undefined

  constructor(
    readonly turn: Turn,
    start: Start,
  ) {
    const { headers } = turn.compiled
    this.strands = new Strands(turn, start)
    turn.afterCall = headers ? new Header(this, headers) : this
    turn.enter(start.strand === 'content' ? turn.afterCall : this)
  }

  get markers(): Markers<ProseExit> {
    return this.turn.compiled.prose(this.strands.live).markers
  }

  get flow(): Flow | undefined {
    return this.strands.writer.passesThrough ? this.turn.compiled.prose(this.strands.live) : undefined
  }

  read(text: string, at: number): number {
    const { writer, isMuted } = this.strands
    const end = this.endOfPiece(text, at)
    const piece = sliceOf(text, at, end)
    if (!writer.begun && !this.strippingRuledOut) this.strippingRuledOut = /^\s*[[{"]/.test(piece)
    if (this.turn.isDryRun && skipSpace(text, at) < end) {
      this.turn.signal?.('text')
      // How far a dry run has read must not depend on the deltas.
      if (this.turn.scanner.halted) return skipSpace(text, at) + 1
    }
    if (this.dropped !== '' && piece.trim() !== '') {
      this.turn.report(
        'bent-markup',
        `Dropped the token ${this.dropped.trim()} from the middle of the text.`,
        this.droppedAt,
      )
      this.dropped = ''
    }
    this.strands.follow(piece, this.turn.scanner.position)
    if (isMuted) this.turn.output.traceAs('framing', piece)
    else writer.write(piece)
    return end
  }

  take(match: Match<ProseExit>): boolean {
    const { exit, text } = match
    const { strands, turn } = this
    if (turn.unquotedUntil !== NEVER && this.isPastAllCode) turn.unquotedUntil = NEVER
    if (exit.type !== 'code-open' && turn.unquotedUntil !== NEVER) strands.code.interrupt()
    if (turn.scanner.position >= turn.unquotedUntil && this.lookPastCode(match)) return true
    if (exit.type === 'code-open') return false
    // What looks like markup counts even after the markers of reasoning, since those need not be special tokens.
    if (exit.type === 'stripped') return (isMarkupSign(text) || !this.strippingRuledOut) && this.reportStripped(text)
    this.strippingRuledOut = true
    this.dropped = ''
    if (strands.isThinking && exit.type !== 'think-close' && turn.compiled.isStop(text) && !this.isInUnclosedThought)
      return this.mention(text)
    switch (exit.type) {
      case 'call':
        return takeOpener(this, match as Match<Opener>) || this.swallowControl(match)
      case 'drift':
        if (turn.scanner.position === turn.noDriftAt) return this.swallowControl(match)
        match.text = ''
        return turn.enter(new Drift(this))
      case 'stray':
        return takeStray(this, match, exit.reserved) || this.swallowControl(match)
      case 'think-open':
        return openThought(this, match as Match<ThinkExit>)
      case 'think-close':
        return closeThought(this, match as Match<ThinkExit>)
      case 'answer-open':
      case 'answer-close':
        if (strands.isThinking) leaveThoughtUnclosed(this, exit.type === 'answer-close')
        else strands.settle('content')
        if (exit.type === 'answer-close') this.dropFraming(turn.format.content?.close)
        return strands.swallow(text)
      case 'stop':
        strands.hasStopped = true
        this.noteDropped(text)
        if (!turn.compiled.isStop(text)) this.dropFraming(turn.format.end)
        if (!strands.isThinking) strands.writer.close()
        return strands.swallow(text)
      case 'new-turn':
        return this.endTurn(text)
      case 'control':
        return this.dropControl(text)
      default:
        strands.endMessage()
        turn.enter(turn.afterCall)
        return turn.afterCall.take(match)
    }
  }

  unfinished(text: string, ending: Ending): boolean {
    return cutOpener(this, text, ending)
  }

  end(ending: Ending): void {
    const { strands } = this
    const { format } = this.turn
    const { messages, end } = format
    const hasText = strands.answer.begun || strands.thought.begun
    const needsMarker = messages
      ? ending === 'stop' || !strands.isThinking
      : end && ending === 'stop' && isReserved(format, end)
    if (strands.isThinking && strands.guessed && ending === 'stop') strands.relabel('content')
    strands.thought.close()
    strands.answer.close()
    if (hasText && needsMarker && !this.strippingRuledOut && !this.turn.options.constrained) this.reportStripped('')
  }

  startDryRun(dryRun: Turn, strand: Strand, guessed = false): ProseMode {
    const prose = new Prose(dryRun, { strand, guessed })
    if (!guessed) prose.strands.settle(strand)
    dryRun.enter(prose)
    return prose
  }

  endTurn(marker: string): true {
    const { strands, turn } = this
    if (!strands.isThinking) strands.writer.close()
    strands.swallow(marker)
    return turn.enter(new RunOn(this))
  }

  /** More markers are live at a strand's start, which ends with its first visible character. */
  private endOfPiece(text: string, at: number): number {
    const { strands, turn } = this
    if (strands.isMuted || (strands.writer.atEdge && isSpace(codeAt(text, at))))
      return this.markers.skip(sliceOf(text, 0, Math.max(at + 1, skipSpace(text, at))), at + 1)
    return turn.compiled.prose(strands.liveAfterText).markers.skip(text, at + 1)
  }

  /** Code quotes a marker only if it closes. Where the rest of the output is known, that may be the shorter to search. */
  private get isPastAllCode(): boolean {
    const { whole, scanner, promptLength } = this.turn
    const at = scanner.position - promptLength
    return whole !== undefined && lengthOf(whole) - at < this.strands.unreadLength && !hasMark(whole, at)
  }

  /** Begins the lookahead for a marker that Markdown code may quote. */
  private lookPastCode({ exit, text }: Match<ProseExit>): boolean {
    const { strands, turn } = this
    if (exit.type === 'code-open')
      return strands.code.isOutside && turn.enter(new QuotedCallLookahead(this, text, true))
    if (strands.code.open === undefined) return false
    const isCall = exit.type === 'call'
    // Where a dry run has been already, a second would make the time quadratic.
    const needsDryRun =
      (isCall || exit.type === 'drift' || !strands.isThinking) && turn.scanner.position >= turn.dryRunUntil
    return turn.enter(
      needsDryRun ? new QuotedCallLookahead(this, text, false) : new QuotedMarkerLookahead(turn, strands, text, isCall),
    )
  }

  /** A lookahead has found that the reasoning here is never closed. */
  private get isInUnclosedThought(): boolean {
    const { thoughtEnd, scanner } = this.turn
    return scanner.position < thoughtEnd.at && !thoughtEnd.closes
  }

  /** A call or stop marker in reasoning that is closed later is only talked about, and stays as written. */
  private mention(marker: string): boolean {
    const { turn } = this
    turn.signal?.('text')
    return turn.scanner.position >= turn.thoughtEnd.at && turn.enter(new ThoughtEndLookahead(turn, marker))
  }

  /** Markup that proves to be prose still loses the control token that it begins with. */
  private swallowControl(match: Match<ProseExit>): boolean {
    match.text = this.turn.compiled.leadingControl(match.text)
    return match.text !== '' && this.dropControl(match.text)
  }

  private dropControl(token: string): boolean {
    const { strands, turn } = this
    if (strands.isThinking && !turn.isDryRun && turn.compiled.isInCalls(token)) {
      // In a draft or in the middle of a sentence it is plainly talked about, so the reasoning need not wait.
      const isPlain =
        turn.scanner.position < turn.draftsUntil || (strands.writer.last === 0x20 && !strands.writer.atEdge)
      if (isPlain && !strands.guessed) return false
      if (!this.isInUnclosedThought) return this.mention(token)
    }
    this.noteDropped(token)
    return strands.swallow(token)
  }

  private noteDropped(token: string): void {
    if (this.strands.writer.atEdge) return
    this.dropped = token
    this.droppedAt = this.turn.placeOf(token)
  }

  /** Line breaks round a closer that is spelled on a line of its own are no part of the answer. */
  private dropFraming(spelling: string | undefined): void {
    if (!spelling?.startsWith('\n')) return
    this.strands.writer.discard()
    this.strands.writer.pause(true)
  }

  private reportStripped(sign: string): false {
    if (!this.hasReportedStripping) {
      const cure = 'Send skip_special_tokens: false, as adjustRequest does, or parse the token ids.'
      this.turn.report(
        'stripped-tokens',
        `The output's special tokens seem to have been stripped. ${cure}`,
        this.turn.placeOf(sign),
      )
    }
    this.hasReportedStripping = true
    return false
  }
}
