import { between, type Ending, type Flow, lengthOf, type Markers, type Match } from '../format/index.ts'
import { Between } from './between.ts'
import type { Opener } from './call-rules.ts'
import { DraftJudge, type DraftVerdict } from './draft.ts'
import type { ProseExit } from './grammar.ts'
import { Header } from './header.ts'
import { openCall } from './opener.ts'
import type { TurnMode } from './scanner.ts'
import { type Start, Strands } from './strands.ts'
import { OpenerJudge, Trial } from './trial.ts'
import type { Turn } from './turn.ts'

type ThinkMatch = Match<Extract<ProseExit, { type: `think-${string}` }>>

/** Reasoning or the answer: text, up to a marker that ends it. */
export class Prose implements TurnMode<ProseExit> {
  readonly strands: Strands
  /** For a format whose turn is a list of messages. */
  readonly header: Header | undefined
  /** A marker has been seen, or the output is plain JSON, as under a grammar: no special token can be missing. */
  isIntact = false
  private draft: DraftVerdict | undefined = undefined

  constructor(
    private readonly turn: Turn,
    start: Start,
  ) {
    const { messages } = turn.format
    this.strands = new Strands(turn, start)
    this.header = messages && new Header(turn, messages, this)
    turn.afterCall = this.header ?? this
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
    if (exit.type === 'stripped') return this.reportStripped()
    this.isIntact = true
    switch (exit.type) {
      case 'call':
        return this.takeOpener(match as Match<Opener>) || this.swallowControl(match)
      case 'think-open':
        return this.openThought(match as ThinkMatch)
      case 'think-close':
        return this.closeThought(match as ThinkMatch)
      case 'stray':
        return this.takeStray(match, exit.reserved) || this.swallowControl(match)
      case 'answer-open':
      case 'answer-close':
        if (strands.isThinking) this.leaveThoughtUnclosed(exit.type === 'answer-close')
        break
      case 'stop':
        if (!strands.isThinking) strands.writer.close()
        break
      case 'control':
        break
      default:
        if (strands.isThinking) strands.endThought()
        else strands.writer.pause()
        turn.enter(turn.afterCall)
        if (exit.type !== 'message-close') return turn.afterCall.take(match)
    }
    return this.swallow(text)
  }

  /** An opener that the output ends in is a cut call, unless it could as well be the end of a sentence. */
  unfinished(text: string, ending: Ending): boolean {
    const { turn, strands } = this
    const trigger = turn.grammar.calls.flatMap((rules) => rules.triggers).find((trigger) => text.startsWith(trigger))
    if (trigger === undefined || strands.isThinking || turn.format.messages) return false
    const rest = text.slice(trigger.length).trim()
    if (ending === 'stop' && (rest === '' || (/^\w/.test(rest) && !turn.grammar.isReserved(trigger)))) return false
    strands.beginCall()
    turn.cutOpener(text)
    return true
  }

  end(ending: Ending): void {
    const { strands, turn } = this
    const hasText = strands.answer.begun || strands.thought.begun
    const needsMarker = turn.format.messages
      ? ending === 'stop' || !strands.isThinking
      : turn.format.end && ending === 'stop'
    if (strands.isThinking && strands.guessed && ending === 'stop') strands.relabel('content')
    strands.thought.close()
    strands.answer.close()
    if (hasText && needsMarker && !this.isIntact) this.reportStripped()
  }

  private swallow(marker: string): true {
    this.strands.writer.pause()
    this.turn.output.account('framing', marker)
    return true
  }

  /** Markup that proves to be prose still loses the control token that it begins with. */
  private swallowControl(match: Match<ProseExit>): boolean {
    match.text = this.turn.grammar.leadingControl(match.text)
    return match.text !== '' && this.swallow(match.text)
  }

  private openThought({ exit, text }: ThinkMatch): boolean {
    const { strands } = this
    const isMention = !exit.reserved && (strands.writer.begun || strands.hasCall)
    if (isMention) {
      // A later closer is this opener's, and no sign of a wrong guess.
      strands.settle('content')
      return false
    }
    if (!strands.writer.begun) strands.writer.discard()
    if (strands.isJoined && !exit.reserved) {
      strands.settle('reasoning')
      strands.writer.write(text)
      return true
    }
    this.swallow(text)
    strands.settle('reasoning')
    return true
  }

  private closeThought({ exit, text }: ThinkMatch): boolean {
    const { strands, turn, draft } = this
    if (draft?.real === false && turn.scanner.position < draft.closersFrom) return exit.reserved && this.swallow(text)
    turn.witness?.('reasoning-closed')
    if (exit.bent) turn.report('bent-markup', `Read the bent marker ${text} as the end of reasoning.`)
    if (!strands.isThinking && strands.guessed) {
      if (strands.hasCall)
        turn.report(
          'call-in-reasoning',
          'The calls so far were made inside reasoning. Pass the prompt, so that they can be held.',
        )
      strands.relabel('reasoning')
    }
    if (strands.isJoined && !exit.reserved) {
      strands.writer.write(text)
      strands.settle('content')
      return true
    }
    if (strands.isThinking) strands.endThought()
    else if (!strands.writer.begun) strands.writer.discard()
    strands.settle('content')
    return this.swallow(text)
  }

  /** The answer's own marker comes inside reasoning. If it is the closer, the model has answered there. */
  private leaveThoughtUnclosed(wasAnswer: boolean): void {
    const { strands, turn } = this
    turn.witness?.('reasoning-closed')
    if (strands.writer.begun && !strands.guessed) turn.report('bent-markup', 'Reasoning lacks its closer.')
    if (wasAnswer) strands.relabel('content')
    else strands.endThought()
  }

  /** In plain text a closer is a mention, unless it follows a call or comes in a run. */
  private takeStray({ text, holes }: Match<ProseExit>, reserved: boolean): boolean {
    const { strands, turn } = this
    const isStray = reserved || strands.hasCall || holes.ahead === undefined || holes.ahead.trim() === text
    if (!isStray || turn.scanner.position < turn.doubtedUntil) return false
    strands.beginCall()
    turn.output.account('problem', text)
    turn.report('bent-markup', `Dropped the stray marker ${text}`)
    return true
  }

  private reportStripped(): false {
    if (!this.isIntact) {
      const cure = 'Send skip_special_tokens: false, as adjustRequest does, or parse the token ids.'
      this.turn.report('stripped-tokens', `The output's special tokens seem to have been stripped. ${cure}`)
    }
    this.isIntact = true
    return false
  }

  private takeOpener(match: Match<Opener>): boolean {
    const { strands, turn } = this
    const { position } = turn.scanner
    const { rules, demand } = match.exit
    // A thought does not begin with a call, so a guess that it does is wrong.
    if (strands.isThinking && strands.guessed && !strands.writer.begun) strands.relabel('content')
    const isDraft = strands.isThinking && this.draft?.real !== true
    if (isDraft || (demand !== undefined && position !== turn.trustedAt)) {
      if (position >= turn.doubtedUntil) return isDraft ? this.tryDraft(match) : this.tryOpener(match, demand)
      return false
    }
    if (strands.isThinking && !strands.hasCall)
      turn.report('call-in-reasoning', 'The model made a call inside its reasoning.')
    if (strands.isThinking && this.draft?.real && !this.draft.reasoningCloses) strands.abandonThought()
    strands.beginCall()
    openCall(turn, match, new Between(turn, rules, (next) => this.takeOpener(next)))
    return true
  }

  private tryOpener(match: Match<Opener>, demand: Opener['demand']): true {
    const { scout } = new Trial(this.turn, new OpenerJudge(this.turn, demand ?? 'named'), match.text)
    const prose = new Prose(scout, { strand: 'content', guessed: false })
    openCall(scout, { ...match }, prose)
    scout.scanner.position = lengthOf(match.text)
    return true
  }

  private tryDraft({ text }: Match<Opener>): true {
    const judge = new DraftJudge(this.turn, (verdict) => {
      this.draft = verdict
      this.turn.enter(this)
    })
    const { scout } = new Trial(this.turn, judge, text)
    const prose = new Prose(scout, { strand: 'reasoning', guessed: false })
    prose.draft = { real: true, reasoningCloses: true }
    prose.strands.mayOpen = false
    scout.scanner.push(text)
    return true
  }
}
