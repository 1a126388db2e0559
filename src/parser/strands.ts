import { lengthOf, type Strand } from '../common/index.ts'
import { CallWatch } from './call-watch.ts'
import { relabelling } from './collect.ts'
import {
  AFTER_CALL,
  AFTER_STOP,
  ANSWER_START,
  CODE_START,
  PLAIN_CALLS,
  type ProseExit,
  THINK_CLOSE,
  THINK_OPEN,
} from './compiled-format.ts'
import { MarkdownCode } from './markdown.ts'
import type { TurnMode } from './scanner.ts'
import { StopStrings } from './stop-strings.ts'
import { StrandWriter } from './strand-writer.ts'
import type { Turn } from './turn.ts'

/** Where a turn starts, and whether that is only a guess. */
export interface Start {
  strand: Strand
  guessed: boolean
}

/** The mode that reads prose, as the parser's other parts know it. */
export interface ProseMode extends TurnMode<ProseExit> {
  readonly turn: Turn
  readonly strands: Strands
  /** A marker has been seen, or the output is plain JSON, as under a grammar: no special token has been stripped. */
  strippingRuledOut: boolean
  /** Sets a dry run to read prose of this strand. */
  startDryRun(dryRun: Turn, strand: Strand, guessed?: boolean): ProseMode
  /** Takes a marker with which another turn begins. */
  endTurn(marker: string): true
}

/** Knows whether prose is reasoning or the answer, and how sure that is. */
export class Strands {
  isThinking = false
  /** The start state is a guess that the output has neither confirmed nor corrected. */
  guessed: boolean
  /** An opener here begins reasoning, or repeats the prompt's. */
  mayOpen = true
  /** A special token opened the thought, so a closer in plain text is a mention. */
  awaitsToken = false
  /** A thought has ended, so one that opens now is a second. */
  hasThought = false
  hasCall = false
  /** A stop token has come, so another turn may begin. */
  hasStopped = false
  /** The rest of the prose is only the fences round calls. */
  isMuted = false
  private readonly markdown = new MarkdownCode()
  /** The latest prose, which Markdown reads only once something depends on it. */
  private unread = ''
  writer: StrandWriter
  readonly answer: StrandWriter
  /** The same as `answer` when the caller wants reasoning left in. */
  readonly thought: StrandWriter
  readonly stops: StopStrings | undefined
  readonly watch: CallWatch

  constructor(
    private readonly turn: Turn,
    start: Start,
  ) {
    const { output, options, scanner } = turn
    this.answer = new StrandWriter('content', output)
    this.thought = options.separateReasoning === false ? this.answer : new StrandWriter('reasoning', output)
    this.writer = this.answer
    this.stops = options.stop?.length ? new StopStrings(options.stop, this.answer, scanner) : undefined
    this.guessed = start.guessed
    this.watch = new CallWatch(turn)
    this.switchTo(start.strand)
  }

  /** The Markdown of the strand that is being written. */
  get code(): MarkdownCode {
    const { unread, markdown } = this
    this.unread = ''
    if (lengthOf(unread) > 0) markdown.read(unread)
    return markdown
  }

  get unreadLength(): number {
    return lengthOf(this.unread)
  }

  /** Shows a piece of prose to Markdown and to the watch for calls. */
  follow(piece: string, position: number): void {
    if (lengthOf(this.unread) > 0) this.markdown.read(this.unread)
    this.unread = piece
    this.watch.add(piece, position, !this.isThinking)
  }

  /** Has them read it all. Returns whether they are then at rest: text means nothing to them unless it has a sign. */
  catchUp(): boolean {
    return this.watch.catchUp() && !this.code.needsAllText
  }

  get isJoined(): boolean {
    return this.thought === this.answer
  }

  /** The flags of the markers that mean something here. */
  get live(): number {
    const { begun, atEdge } = this.writer
    if (!atEdge) return this.liveAfterText
    const atStart = !begun && !this.hasCall
    return (
      this.liveAfterText |
      (this.mayOpen && atStart ? THINK_OPEN | THINK_CLOSE : 0) |
      (this.hasCall && !this.isThinking ? AFTER_CALL : 0) |
      (!begun && (!this.isThinking || this.guessed) ? CODE_START : 0) |
      (!this.isThinking && !this.hasCall && (atStart || this.isJoined) ? ANSWER_START : 0)
    )
  }

  /** Those of them that still do once visible text has been written. */
  get liveAfterText(): number {
    const mayOpen = this.mayOpen && this.guessed && !this.isThinking
    return (
      (mayOpen ? THINK_OPEN | THINK_CLOSE : this.isThinking ? THINK_CLOSE : 0) |
      (this.turn.options.tools?.length === 0 ? 0 : PLAIN_CALLS) |
      (this.hasStopped ? AFTER_STOP : 0)
    )
  }

  switchTo(strand: Strand): void {
    if (this.isJoined) this.stops?.flush()
    if (this.writer.begun && this.isThinking !== (strand === 'reasoning')) this.restartCode()
    this.isThinking = strand === 'reasoning'
    this.writer = this.isThinking ? this.thought : this.answer
    this.answer.stops = this.isThinking ? undefined : this.stops
  }

  /** Changes a guess before any text depends on it. */
  guess(strand: Strand): void {
    this.writer.discard()
    this.switchTo(strand)
  }

  /** The output has shown where reasoning begins or ends. */
  settle(strand: Strand): void {
    this.guessed = false
    this.mayOpen = false
    this.switchTo(strand)
  }

  /** The text so far was really of the other strand. */
  relabel(as: Strand): void {
    const { writer } = this
    this.stops?.flush()
    if ((writer.begun || this.hasCall) && !this.isJoined)
      this.turn.output.emit(relabelling(as, this.turn.finishedCalls))
    if (as === 'reasoning') this.watch.forget()
    this.settle(as)
    if (!this.isJoined) this.writer.succeed(writer)
  }

  /** Ends a thought at a marker that leaves no text. */
  endThought(): void {
    this.watch.forget()
    if (this.isJoined) this.writer.separate('\n\n')
    else this.writer.close()
    this.settle('content')
  }

  /** The turn goes on, or ends, with reasoning still open. */
  abandonThought(): void {
    if (this.guessed) this.relabel('content')
    else this.endThought()
  }

  endMessage(): void {
    if (this.isThinking) this.endThought()
    else this.writer.pause()
    this.restartCode()
  }

  private restartCode(): void {
    this.unread = ''
    this.markdown.restart(this.answer.begun && !this.isJoined)
  }

  /** Passes over a marker that leaves no text. */
  swallow(marker: string): true {
    this.writer.pause()
    this.turn.output.traceAs('framing', marker)
    return true
  }

  beginCall(): void {
    this.hasCall = true
    this.writer.pause(true)
    this.answer.pause(true)
  }
}
