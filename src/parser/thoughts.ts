// What the markers round reasoning do in prose. Each function returns `false` for a marker that is only text.
import type { Match } from '../scan/index.ts'
import type { ThinkExit } from './compiled-format.ts'
import { DoubtfulThoughtLookahead } from './lookahead/doubtful-thought.ts'
import type { ProseMode } from './strands.ts'

export function openThought(prose: ProseMode, { exit, text }: Match<ThinkExit>): boolean {
  const { strands, turn } = prose
  if (isInDoubt(prose) && !exit.reserved && turn.scanner.position >= turn.provenUntil)
    return turn.scanner.position >= turn.rejectedUntil && turn.enter(new DoubtfulThoughtLookahead(turn, text))
  turn.signal?.('reasoning-opened')
  // Where the answer has markers of its own, a turn has one thought, and it comes first.
  if (turn.format.content && strands.answer.begun && !strands.isJoined) return exit.reserved && strands.swallow(text)
  if (!exit.reserved && (strands.writer.begun || strands.hasCall)) {
    // A mention. A later closer is this opener's, and no sign of a wrong guess.
    strands.settle('content')
    return false
  }
  if (!strands.writer.begun) strands.writer.discard()
  strands.awaitsToken ||= exit.reserved
  const staysText = strands.isJoined && !exit.reserved
  if (!staysText) strands.swallow(text)
  strands.settle('reasoning')
  if (staysText) strands.writer.write(text)
  return true
}

function isInDoubt({ strands, turn }: ProseMode): boolean {
  if (strands.hasThought) return true
  const isFirst = !strands.isThinking && !strands.writer.begun && !strands.hasCall
  return turn.format.reasoning?.doubtful === true && isFirst && turn.scanner.position >= turn.promptLength
}

export function closeThought({ strands, turn }: ProseMode, { exit, text }: Match<ThinkExit>): boolean {
  if (turn.scanner.position < turn.draftsUntil) return exit.reserved && strands.swallow(text)
  if (strands.awaitsToken && !exit.reserved) return false
  turn.signal?.('reasoning-closed')
  const isStray = !strands.isThinking && !strands.guessed && !exit.reserved && (strands.hasThought || strands.hasCall)
  if (isStray) turn.report('bent-markup', `Dropped the stray marker ${text}`, turn.placeOf(text))
  if (exit.bent)
    turn.report('bent-markup', `Read the malformed marker ${text} as the end of reasoning.`, turn.placeOf(text))
  if (!strands.isThinking && strands.guessed) {
    if (strands.hasCall)
      turn.report('call-in-reasoning', 'The calls so far were made inside reasoning.', turn.placeOf(text))
    strands.relabel('reasoning')
  }
  if (strands.isJoined && !exit.reserved) strands.writer.write(text)
  else {
    if (strands.isThinking) strands.endThought()
    else if (!strands.writer.begun) strands.writer.discard()
    strands.swallow(text)
  }
  strands.settle('content')
  strands.hasThought = strands.mayOpen = !strands.isJoined
  return true
}

/** The answer's own marker comes inside reasoning. If it is the closer, the model has answered there. */
export function leaveThoughtUnclosed({ strands, turn }: ProseMode, wasAnswer: boolean): void {
  turn.signal?.('reasoning-closed')
  if (strands.writer.begun && !strands.guessed) turn.report('bent-markup', 'Reasoning lacks its closer.')
  if (wasAnswer) strands.relabel('content')
  else strands.endThought()
}
