import type { SpanKind } from '../../common/index.ts'
import type { Ending } from '../../scan/index.ts'
import { BetweenCalls } from '../between-calls.ts'
import type { MarkdownCode } from '../markdown.ts'
import type { ProseMode } from '../strands.ts'
import type { Signal } from '../turn.ts'
import { DryRunLookahead } from './lookahead.ts'
import { keepAsText } from './quoted-marker.ts'

const MARKS = /`|~~~/

/**
 * Finds out whether calls in Markdown code are only shown, as they are if the code closes and the answer has other text.
 *    Write `<call>rm</call>` to clear them.
 *           ^ held from here ^ closed, so it is text
 * The dry run shows which text belongs to calls, since a backtick in a call's value closes nothing.
 */
export class QuotedCallLookahead extends DryRunLookahead {
  private readonly code: MarkdownCode
  private hasCall = false
  /** The text of the call that the dry run is in. It counts as prose if the call proves flawed. */
  private call: { text: string; flawed: boolean } | undefined = undefined
  /** How much of the held text has been followed. */
  private position = 0
  private lastCallEnd = 0
  private closedAt: number | undefined = undefined

  /** `opensCode`: the marker is the code's own opener, which is held since it may be framing. */
  constructor(
    private readonly prose: ProseMode,
    marker: string,
    opensCode: boolean,
  ) {
    super(prose.turn, marker, opensCode ? marker.length : 0)
    const { code, isThinking, guessed } = prose.strands
    this.code = code.copy()
    // Code in reasoning is never the whole answer.
    this.code.hasText ||= isThinking && !guessed
    this.dryRun.thoughtCalls = { realFrom: 0, reasoningCloses: true }
    prose.startDryRun(this.dryRun, isThinking && !opensCode ? 'reasoning' : 'content')
    if (opensCode) this.follow(marker)
  }

  protected override endAhead(ending: Ending): void {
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
    else if (signal === 'reasoning-closed') this.leaveReasoning()
    else if (this.call !== undefined && signal !== 'arguments' && signal !== 'undeclared') this.call.flawed = true
  }

  protected override hearText(kind: SpanKind, text: string): void {
    if (this.call !== undefined && (kind === 'call' || kind === 'problem')) {
      this.call.text += text
      return
    }
    this.endCall()
    // A section's closer may hold a fence of its own.
    const mayBeCode = MARKS.test(text) && !(this.dryRun.scanner.mode instanceof BetweenCalls)
    const isMarkup = kind === 'framing' && text.trim() !== '' && !mayBeCode
    if (isMarkup || (this.dryRun.hasRunOn && this.closedAt !== undefined)) this.pass(text)
    else this.follow(text)
  }

  protected conclude(): void {
    const { turn, dryRun, closedAt, start, hasCall } = this
    const { strands } = this.prose
    const isWholeAnswer = hasCall && !this.code.hasText
    turn.dryRunUntil = start + Math.max(this.position, this.lastCallEnd, dryRun.rejectedUntil, dryRun.thoughtEnd.at)
    if (closedAt !== undefined && !isWholeAnswer && !(hasCall && turn.isForced && !strands.isThinking)) {
      if (hasCall) turn.reportQuotedCall({ start, end: start + closedAt })
      keepAsText(turn, strands, start, this.held, closedAt)
      return
    }
    turn.unquotedUntil = start + Math.max(1, this.position)
    if (!isWholeAnswer || this.isDecided || strands.writer.begun) return
    turn.report('bent-markup', 'Read calls from Markdown code that is the whole answer.', {
      start,
      end: start + (closedAt ?? 0),
    })
    strands.guess('content')
    strands.settle('content')
    strands.isMuted = true
  }

  /** Code that reasoning leaves open quotes nothing, and what was reasoning is not the whole answer. */
  private leaveReasoning(): void {
    this.pass('')
    if (!this.prose.strands.isThinking && this.closedAt === undefined) return
    this.code.hasText = true
    this.decide()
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
    if (this.isDecided) return
    this.code.interrupt()
    this.moveOn(0)
    if (!this.isDecided) this.position += markup.length
  }

  /** Follows the Markdown of prose: to the end of the code, and then for as long as there may be nothing but calls. */
  private follow(text: string): void {
    if (this.isDecided) return
    const read = this.code.read(text, this.closedAt === undefined)
    this.moveOn(read)
    if (read < text.length) this.follow(text.slice(read))
  }

  private moveOn(length: number): void {
    const { ended, hasText } = this.code
    this.position += length
    if (ended === 'closed') this.closedAt ??= this.position
    if (ended !== undefined && (this.closedAt === undefined || !this.hasCall || hasText)) this.decide()
  }
}
