// What call markup does in prose. Each function returns `false` for markup that is only text.

import { isReserved } from '../format/index.ts'
import type { Ending, Match } from '../scan/index.ts'
import { BetweenCalls } from './between-calls.ts'
import { DraftLookahead } from './lookahead/draft.ts'
import { OpenerLookahead } from './lookahead/opener.ts'
import { StartLookahead } from './lookahead/start.ts'
import type { Opener } from './opener-rules.ts'
import { startCall } from './start-call.ts'
import type { ProseMode } from './strands.ts'

export function takeOpener(prose: ProseMode, match: Match<Opener>): boolean {
  const { strands, turn } = prose
  const { position } = turn.scanner
  const { rules, needsProof } = match.exit
  if (isMention(prose, match)) return false
  // A thought does not begin with a call, so the better guess is that this is the answer.
  if (strands.isThinking && strands.guessed && !strands.writer.begun) strands.guess('content')
  const isRejected = position < turn.rejectedUntil
  const { thoughtCalls } = turn
  if (strands.isThinking && !(thoughtCalls && position >= thoughtCalls.realFrom))
    return !isRejected && turn.enter(new DraftLookahead(prose, match.text))
  if (needsProof !== undefined && position >= turn.provenUntil)
    return !isRejected && turn.enter(new OpenerLookahead(prose, match, needsProof))
  if (strands.guessed && !strands.isThinking && turn.options.holdDrafts)
    return turn.enter(new StartLookahead(prose, match.text))

  if (strands.isThinking) {
    if (!strands.hasCall && !turn.format.reasoning?.endsAtCall)
      turn.report('call-in-reasoning', 'The model made a call inside its reasoning.', turn.placeOf(match.text))
    if (!thoughtCalls?.reasoningCloses) strands.abandonThought()
  }
  strands.beginCall()
  startCall(turn, match, new BetweenCalls(turn, rules, (next) => takeOpener(prose, next)))
  return true
}

/** Where only a marker stands before the name, prose may look like a call: `between <call> and </call>`. */
function isMention({ turn }: ProseMode, { exit, text, holes: { name = '', ahead } }: Match<Opener>): boolean {
  const isLoose = name !== '' && ahead?.trim() === exit.rules.closerLines[0] && text.endsWith(name)
  return isLoose && (text.endsWith(` ${name}`) || !/[\p{L}\d]/u.test(name)) && !text.includes('\n') && !turn.tool(name)
}

/** In plain text a closer is a mention, unless it follows a call or comes in a run. */
export function takeStray({ strands, turn }: ProseMode, { text, holes }: Match<unknown>, reserved: boolean): boolean {
  const isStray = reserved || strands.hasCall || holes.ahead === undefined || holes.ahead.trim() === text
  if (!isStray || turn.scanner.position < turn.rejectedUntil || (strands.isThinking && !strands.hasCall)) return false
  strands.beginCall()
  turn.output.traceAs('problem', text)
  turn.report('bent-markup', `Dropped the stray marker ${text}`, turn.placeOf(text))
  return true
}

/** An opener that the output ends in is a cut call, unless it could as well be the end of a sentence. */
export function cutOpener({ strands, turn }: ProseMode, text: string, ending: Ending): boolean {
  const { compiled } = turn
  // A limit may fall just after a reserved token inside a marker.
  const isCut = ending === 'cut' && turn.format.reserved?.some((token) => text.includes(token))
  const isPartial = (trigger: string): boolean => isCut === true && trigger.startsWith(text)
  const trigger = compiled.triggers.find((trigger) => text.startsWith(trigger) || isPartial(trigger))
  if (trigger === undefined || strands.isThinking || turn.format.messages) {
    // A limit may fall between the tokens of one marker.
    return ending === 'cut' && /^\S{1,32}$/.test(text) && compiled.leadingControl(text) !== '' && strands.swallow(text)
  }
  const rest = text.slice(trigger.length).trim()
  if (ending === 'stop' && (rest === '' || (/^\w/.test(rest) && !isReserved(turn.format, trigger)))) return false
  strands.beginCall()
  turn.reportCutOpener(text)
  return true
}
