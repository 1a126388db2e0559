import { between, type Ending, type Flow, type Markers, type Match, type Strand } from '../format/index.ts'
import type { Opener } from './call-rules.ts'
import type { ProseExit, ThinkExit } from './grammar.ts'
import { Header } from './header.ts'
import { cutOpener, takeOpener, takeStray } from './openers.ts'
import { type ProseMode, type Start, Strands } from './strands.ts'
import { closeThought, leaveThoughtUnclosed, openThought } from './thoughts.ts'
import type { Turn } from './turn.ts'

/** Reasoning or the answer: text, up to a marker that ends it. */
export class Prose implements ProseMode {
  readonly strands: Strands
  isIntact = false
  private isStripped = false

  constructor(
    readonly turn: Turn,
    start: Start,
  ) {
    const { messages } = turn.format
    this.strands = new Strands(turn, start)
    turn.afterCall = messages ? new Header(this, messages) : this
    turn.enter(start.strand === 'content' ? turn.afterCall : this)
  }

  get markers(): Markers<ProseExit> {
    return this.turn.grammar.prose(this.strands.live).markers
  }

  get flow(): Flow | undefined {
    return this.strands.writer.isFlowing ? this.turn.grammar.prose(this.strands.live) : undefined
  }

  read(text: string, at: number): number {
    const { writer } = this.strands
    const end = this.markers.skip(text, at + 1)
    const piece = between(text, at, end)
    if (!writer.begun && !this.isIntact) this.isIntact = /^\s*[[{"]/.test(piece)
    if (this.turn.witness !== undefined && /[^ \t\r\n]/.test(piece)) this.turn.witness('text')
    writer.write(piece)
    return end
  }

  take(match: Match<ProseExit>): boolean {
    const { exit, text } = match
    const { strands, turn } = this
    // Markup proves it even where the markers round reasoning, which need not be special, have come through.
    if (exit.type === 'stripped') return (text.startsWith('<') || !this.isIntact) && this.reportStripped()
    this.isIntact = true
    switch (exit.type) {
      case 'call':
        return takeOpener(this, match as Match<Opener>) || this.swallowControl(match)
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
        return strands.swallow(text)
      case 'stop':
        if (!strands.isThinking) strands.writer.close()
        return strands.swallow(text)
      case 'control':
        return strands.swallow(text)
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
    const { messages, end } = this.turn.format
    const hasText = strands.answer.begun || strands.thought.begun
    const needsMarker = messages ? ending === 'stop' || !strands.isThinking : end && ending === 'stop'
    if (strands.isThinking && strands.guessed && ending === 'stop') strands.relabel('content')
    strands.thought.close()
    strands.answer.close()
    if (hasText && needsMarker && !this.isIntact && !this.turn.options.constrained) this.reportStripped()
  }

  startScout(scout: Turn, strand: Strand): ProseMode {
    const prose = new Prose(scout, { strand, guessed: false })
    prose.strands.settle(strand)
    return prose
  }

  /** Markup that proves to be prose still loses the control token that it begins with. */
  private swallowControl(match: Match<ProseExit>): boolean {
    match.text = this.turn.grammar.leadingControl(match.text)
    return match.text !== '' && this.strands.swallow(match.text)
  }

  private reportStripped(): false {
    if (!this.isStripped) {
      const cure = 'Send skip_special_tokens: false, as adjustRequest does, or parse the token ids.'
      this.turn.report('stripped-tokens', `The output's special tokens seem to have been stripped. ${cure}`)
    }
    this.isStripped = true
    return false
  }
}
