import { toolThatFits } from '../bodies/schema.ts'
import { longestPrefix } from '../common/index.ts'
import type { Identity } from '../format/index.ts'
import { escapeRegExp, fill, type Holes, type Match, unescapeAttribute } from '../scan/index.ts'
import { OpenCall } from './call.ts'
import type { Opener } from './opener-rules.ts'
import type { TurnMode } from './scanner.ts'
import type { Turn } from './turn.ts'

/** Begins the call that an opener stands for. */
export function startCall(turn: Turn, match: Match<Opener>, after: TurnMode): void {
  const identity = identify(turn, match)
  const { problem } = identity
  const call = new OpenCall(turn, match.exit.rules, after, identity, match.text)
  call.noteText(match.text)
  if (match.exit.bent || problem) {
    const opener = match.text.trim() || (match.holes.ahead ?? '')
    call.mended(problem ?? `Read a call from the malformed opener ${opener}`, turn.placeOf(match.text))
  }
  if (match.exit.closesItself) call.endWhole(true)
}

function identify(turn: Turn, match: Match<Opener>): Identity {
  const { call, body } = match.exit.rules
  const { callId } = turn.format
  const { name, id, ahead = '' } = match.holes
  if (call.identify) return call.identify(match.holes, () => turn.tools)
  if (typeof callId === 'string' && call.open.includes(callId)) return identifyById(turn, callId, match.holes)
  if (name === undefined) return { name: body.spellsName ? undefined : turn.chosenTool }
  const glued = ahead !== '' && match.text.endsWith(name) && /^[\w.-]+/.exec(ahead)?.[0]
  return glued ? separateName(turn, match, name, glued) : { name: unescapeAttribute(name, turn.format.escapes), id }
}

/** Where the id is all that names the tool, a history with foreign ids teaches the model to mangle it. */
function identifyById({ tools }: Turn, callId: string, holes: Holes): Identity {
  const { name, id = '' } = holes
  if (name !== undefined) return { name, id: fill(callId, holes) }
  const [before = '', after = ''] = callId
    .split('{name}')
    .map((half) => escapeRegExp(half).replace('\\{index\\}', '\\d+'))
  const plain = id.replace(new RegExp(`^${before}`), '').replace(new RegExp(`${after}$`), '')
  const names = tools.map((tool) => tool.name)
  if (names.includes(plain) || /[:.]/.test(id)) return { name: plain, id }
  const [inside] = names.filter((tool) => id.includes(tool)).sort((a, b) => b.length - a.length)
  const nameLater = (json: string): string => toolThatFits(tools, json) ?? plain
  return { name: inside, id, nameLater, problem: `The call's id ${id} does not spell out its tool.` }
}

/**
 * Where the marker between a name and the first key is forgotten, only the declared names can part them.
 * The match is cut back to the name, so that the body reads the key.
 *    <call>grep_toolpattern</key>
 *          ^^^^^^^^^
 */
function separateName(turn: Turn, match: Match<Opener>, matched: string, glued: string): Identity {
  const word = matched + glued
  const name = longestPrefix(word, turn.toolNames) ?? word
  match.text = match.text.slice(0, -matched.length) + name
  return { name }
}
