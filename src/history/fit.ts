/** The one pass that fits a history to a chat template. */
import { type Json, type TemplateGap, without } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import { callsOf, isBlank, isCalling, isSystem, joined, runsOf } from './message.ts'
import { type Exchange, exchangesIn, resultAsText } from './results.ts'
import { isShape, isUnusual } from './samples.ts'

/** What only the caller can put into words. */
export interface Wording {
  /** Goes after the opening system messages. */
  preface?: string | undefined
  /** The text and calls of a message as one text, for a template that writes no calls. */
  spellCalls?: ((message: Json) => string) | undefined
  warn?: Warn
}

interface Fitting extends Omit<Wording, 'warn'> {
  lacks(gap: TemplateGap): boolean
  /** Gives the words for a place that must not be empty, and notes that they were added. */
  filler(kind: keyof typeof FILLERS): string
  note(message: string): void
}

const FILLERS = {
  user: ['Continue.', "The chat template needs a user's message where the history has none"],
  assistant: ['Understood.', "The chat template needs an assistant's message between a result and a user's"],
  result: ['No result was given.', 'A call in the history has no result'],
} as const

const DIALOGUE_ROLES: unknown[] = ['user', 'assistant', 'tool']

const ORPHAN = "A result does not follow its call, so it is put into a user's message."

/**
 * The history in a shape that a template with these gaps writes whole. A message that needs no change is not copied.
 * What a turn becomes depends on nothing after the model's next one, so each prompt begins as the one before it did.
 * Only a result that comes late changes an earlier turn, as it takes its place at its call.
 */
export function fitHistory(messages: Json[], gaps: readonly TemplateGap[], wording: Wording = {}): Json[] {
  const notes = new Set<string>()
  const fitting: Fitting = {
    preface: wording.preface,
    spellCalls: wording.spellCalls,
    lacks: (gap) => gaps.includes(gap),
    note: (message) => notes.add(message),
    filler(kind) {
      const [words, why] = FILLERS[kind]
      notes.add(`${why}, so "${words}" is put there.`)
      return words
    },
  }
  const steps = [placeResults, placeSystem, openWithUser, alternate]
  const fitted = steps.reduce((history, step) => step(history, fitting), messages)
  for (const message of notes) wording.warn?.('words-added', message)
  return fitted
}

/** For a request that no one has checked, and whose tools and calls are the server's own to write. */
export function fitShapes(request: Json, gaps: readonly TemplateGap[], warn: Warn): Json {
  const { messages } = request
  return isUnusual(messages) ? { ...request, messages: fitHistory(messages, gaps.filter(isShape), { warn }) } : request
}

function placeResults(messages: Json[], fitting: Fitting): Json[] {
  const names = new Map<unknown, string>()
  const placed: Json[] = []
  for (const exchange of exchangesIn(messages)) {
    for (const message of exchange.said) for (const call of callsOf(message)) names.set(call.id, call.function.name)
    for (const message of writeTurn(exchange, fitting)) placed.push(message)
    // Beside other results, it would be taken for the answer to one of their calls.
    const keepsOrphans = !fitting.lacks('orphaned-result') && !fitting.lacks('results') && exchange.results.length === 0
    for (const message of exchange.told) {
      const isKept = message.role !== 'tool' || keepsOrphans
      if (!isKept && !fitting.lacks('results')) fitting.note(ORPHAN)
      placed.push(isKept ? message : resultAsText(message, names.get(message.tool_call_id) ?? message.name))
    }
  }
  return placed
}

/** The model's messages and the results of their calls. */
function writeTurn({ said, results: given }: Exchange, { lacks, filler, spellCalls }: Fitting): Json[] {
  const calling = said.at(-1)
  if (!calling || !said.some(isCalling)) return said
  const calls = callsOf(calling)
  const results = given.map((found, n) => {
    const result = found ?? { role: 'tool', tool_call_id: calls[n]?.id, content: filler('result') }
    return lacks('results') ? resultAsText(result, calls[n]?.function.name) : result
  })
  if (spellCalls) {
    const spelled = (message: Json) => ({ ...without(message, ['tool_calls']), content: spellCalls(message) })
    return [...said.map((message) => (isCalling(message) ? spelled(message) : message)), ...results]
  }

  const isApart = lacks('text-beside-calls') && results.length > 0 && !isBlank(calling)
  const before = [...said.slice(0, -1), ...(isApart ? [{ role: 'assistant', content: calling.content }] : [])]
  const lead = isApart ? { ...calling, content: '' } : calling
  if (!lacks('parallel-calls') || calls.length < 2) return [...before, lead, ...results]
  const oneATurn = calls.flatMap((call, n) => [
    { ...(n === 0 ? lead : { role: 'assistant' }), tool_calls: [call] },
    ...results.slice(n, n + 1),
  ])
  return [...before, ...oneATurn]
}

/** A late system message stays in its place as the user's, since moving it to the top would change the prompt's start. */
function placeSystem(messages: Json[], { lacks, preface }: Fitting): Json[] {
  const inRole = (message: Json, isLate: boolean): Json => {
    if (!isSystem(message)) return message
    if (lacks('system') || (isLate && lacks('late-system'))) return { ...message, role: 'user' }
    return message.role === 'developer' && lacks('developer') ? { ...message, role: 'system' } : message
  }
  const count = openingLength(messages)
  const opening = messages.slice(0, count).map((message) => inRole(message, false))
  // A system message of ours would displace the template's default one, or be refused, so none is made.
  if (preface) opening.push({ role: opening.at(-1)?.role ?? 'user', content: preface })
  const isOne = opening.length > 1 && (preface || lacks('second-system'))
  return [...(isOne ? [joined(opening)] : opening), ...messages.slice(count).map((message) => inRole(message, true))]
}

function openingLength(messages: Json[]): number {
  const other = messages.findIndex((message) => !isSystem(message))
  return other < 0 ? messages.length : other
}

function openWithUser(messages: Json[], { lacks, filler }: Fitting): Json[] {
  const at = openingLength(messages)
  // A template's own roles, as for documents, may well come before the user's.
  const dialogue = messages.slice(at).filter(({ role }) => DIALOGUE_ROLES.includes(role))
  if (messages.length === 0 || dialogue[0]?.role === 'user') return messages
  // A user who speaks only after a call does not count, as the prompt of that call's turn had none.
  const afterGreeting = dialogue.find((message) => message.role !== 'assistant' || isCalling(message))
  const needsUser = lacks('assistant-first') || (lacks('no-user') && afterGreeting?.role !== 'user')
  return needsUser ? messages.toSpliced(at, 0, { role: 'user', content: filler('user') }) : messages
}

function alternate(messages: Json[], { lacks, filler }: Fitting): Json[] {
  if (!lacks('empty-answer') && !lacks('repeated-role') && !lacks('user-after-result')) return messages
  const isEmptyAnswer = (message: Json, at: number) =>
    message.role === 'assistant' && at < messages.length - 1 && !isCalling(message) && isBlank(message)
  const kept = lacks('empty-answer') ? messages.filter((message, at) => !isEmptyAnswer(message, at)) : messages
  const repeats = (earlier: Json, next: Json) =>
    lacks('repeated-role') && earlier.role === next.role && next.role !== 'tool' && !isCalling(earlier)
  const canJoin = (earlier: Json, next: Json) =>
    repeats(earlier, next) && !(isCalling(next) && lacks('text-beside-calls'))
  const turns = runsOf(kept, canJoin).map(joined)
  return turns.flatMap((message, at) => {
    const earlier = turns[at - 1]
    if (earlier && repeats(earlier, message)) return [{ role: 'user', content: filler('user') }, message]
    // Within the result, a user's words would have no more weight than a web page's.
    const isAfterResult = earlier?.role === 'tool' && message.role === 'user' && lacks('user-after-result')
    return isAfterResult ? [{ role: 'assistant', content: filler('assistant') }, message] : [message]
  })
}
