import type { Identity } from '../format/index.ts'
import { type Match, unescapeAttribute } from '../scan/index.ts'
import { OpenCall } from './call.ts'
import type { Opener } from './call-rules.ts'
import type { TurnMode } from './scanner.ts'
import type { Turn } from './turn.ts'

/** Begins the call that an opener stands for. */
export function openCall(turn: Turn, match: Match<Opener>, after: TurnMode): void {
  const identity = identify(turn, match)
  const { problem } = identity
  const call = new OpenCall(turn, match.exit.rules, after, identity)
  call.account(match.text)
  if (match.exit.bent || problem)
    call.report('bent-markup', problem ?? `Read a call from the bent opener ${match.text.trim()}`)
}

function identify(turn: Turn, match: Match<Opener>): Identity {
  const { call } = match.exit.rules
  const { name, id, ahead = '' } = match.holes
  if (call.identify) return call.identify(match.holes, () => turn.tools)
  if (name === undefined) return { name: call.body.holdsName ? undefined : turn.chosenTool }
  const glued = ahead !== '' && match.text.endsWith(name) && /^[\w.-]+/.exec(ahead)?.[0]
  return glued ? separateName(turn, match, name, glued) : { name: unescapeAttribute(name, turn.format.escapes), id }
}

/**
 * Where the marker between a name and the first key is forgotten, only the declared names can part them.
 * The match is cut back to the name, so that the body reads the key.
 *    <call>grep_toolpattern</key>
 *          ^^^^^^^^^
 */
function separateName(turn: Turn, match: Match<Opener>, matched: string, glued: string): Identity {
  const word = matched + glued
  const [name = word] = turn.tools
    .map(({ name }) => name)
    .filter((name) => word.startsWith(name))
    .sort((a, b) => b.length - a.length)
  match.text = match.text.slice(0, -matched.length) + name
  return { name }
}
