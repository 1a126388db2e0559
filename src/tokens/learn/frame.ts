/** Finds where the model's turn begins and ends. */
import {
  after,
  before,
  between,
  distinct,
  isMarker,
  leadingSpace,
  markersIn,
  mirrorOf,
  piecesOf,
  sharedStart,
  withoutEnd,
} from './markup.ts'
import { ANSWER, FIRST_CALL, FOLLOW_UP, IDS, RESULT, SECOND_CALL, THOUGHT } from './probes.ts'
import type { Survey } from './survey.ts'

export interface Frame {
  /** What stands before the model's text. */
  header: string
  /** The whitespace that every prompt has after it. */
  space: string
  /** What stands before the model's text after a tool's result, where that is no header. */
  resumes: string | undefined
  stops: string[]
  /** What a user's turn and a tool's result begin with. */
  newTurn: string[]
  /** The same with the author's name, for a turn in which the header's own marker recurs. */
  authors: string[]
  /** The stops that are really the start of another's turn, so that an engine does not know them. */
  borrowedStops: string[]
}

const MODES = ['off', 'on'] as const
const MAX_HEADER_PIECES = 16

export function findFrame(survey: Survey): Frame | undefined {
  const header = findHeader(survey)
  if (header === '') return undefined
  const ending = (text: string) => withoutPrompt(text, survey, header)
  const toUser = between(survey.followedUp, ANSWER, FOLLOW_UP)
  const answerStops = stopsAfterAnswer(ending(after(survey.turns.answer, ANSWER)), toUser, survey.eos_token)
  const known = distinct([...answerStops, survey.eos_token])
  const own = distinct([...answerStops, answerStops[0] && stopAfterCall(survey, header, known), survey.eos_token])

  const callEnd = ending(afterArguments(survey.turns.call))
  const afterCall = before(afterArguments(survey.withResult), RESULT)
  const toResult = survey.withResult.includes(RESULT) ? afterCall.slice(sharedStart(afterCall, callEnd).length) : ''
  const openers = [toUser, toResult].map((text) => openerIn(text, own))
  const newTurn = distinct(openers.map(([opener]) => opener))
  const borrowedStops = answerStops.length > 0 ? [] : newTurn.filter((opener) => isMarker(opener))
  const resumed = after(survey.withResult, RESULT)
  return {
    header,
    space: sharedStart(leadingSpace(after(survey.prompts.off, header)), after(survey.prompts.on, header)),
    resumes: resumed.includes(header) ? undefined : lastOwnMarker(resumed, after(survey.prompts.on, header)),
    stops: distinct([...own, ...borrowedStops]),
    newTurn,
    authors: distinct(openers.map(([opener, author]) => author && opener + author)),
    borrowedStops,
  }
}

/** Some templates end even a finished conversation with the prompt for another turn, or with a part of it. */
export function withoutPrompt(text: string, { prompts }: Survey, header: string): string {
  const prefill = after(prompts.off, header).trim()
  return withoutEnd(withoutEnd(text.trimEnd(), prefill).trimEnd(), header)
}

/** What every turn of the model begins with, as far as the prompt has it too. */
function findHeader({ prompts, asked, turns, followedUp, eos_token }: Survey): string {
  const questionEnd = (mode: 'off' | 'on') => sharedStart(asked[mode], prompts[mode])
  const own = (text: string, mode: 'off' | 'on') => text.slice(sharedStart(questionEnd(mode), text).length).trimStart()
  const shown = [own(turns.answer, 'off'), own(followedUp, 'off')].filter((text) => text.includes(ANSWER))
  if (turns.call.includes(FIRST_CALL.name)) shown.push(own(turns.call, 'off'))
  if (turns.thought.includes(THOUGHT)) shown.push(own(turns.thought, 'on'))
  const [first, ...others] = shown.map((text) => before(before(text, ANSWER), THOUGHT))
  if (first === undefined) return ''

  const pieces = piecesOf(sharedStart(first, ...others)).slice(0, emptyPairIn(piecesOf(first)))
  const prompted = longestRun(pieces, (run) => MODES.every((mode) => own(prompts[mode], mode).includes(run)))
  // A prompt may leave the header to the model, whose every message then begins with it.
  const found = prompted || longestRun(pieces, (run) => between(turns.thought, THOUGHT, ANSWER).includes(run))
  const header = withoutThoughtOpener(found, turns.thought, prompts.on)
  if (header !== '') return header

  // The template ends every question with the header. What the switch changes after its first marker is no part of it.
  const whenOff = sharedStart(questionEnd('off'), turns.answer)
  const always = sharedStart(whenOff, questionEnd('on'))
  const end = markersIn(always).length > 0 ? always : whenOff
  const ends = piecesOf(end)
    .slice(0, emptyPairIn(piecesOf(end)))
    .join('')
  const closers = [...markersIn(after(turns.answer, ANSWER)), eos_token ?? '']
  const closer = closers.find((marker) => marker && ends.trimStart().startsWith(marker))
  return ((closer && after(ends, closer).trim()) || ends).trim()
}

/** The longest text of neighbouring pieces that passes a test, which any part of it would pass too. */
function longestRun(pieces: string[], test: (run: string) => boolean): string {
  const runs = pieces.slice(0, MAX_HEADER_PIECES).map((_, from) => {
    let to = from
    while (
      to < pieces.length &&
      test(
        pieces
          .slice(from, to + 1)
          .join('')
          .trim(),
      )
    )
      to++
    return pieces.slice(from, to).join('').trim()
  })
  return runs.reduce((longest, run) => (run.length > longest.length ? run : longest), '')
}

/** Where a block of reasoning with nothing in it begins. */
function emptyPairIn(pieces: string[]): number | undefined {
  const next = (at: number) => pieces.slice(at + 1).find((piece) => piece.trim() !== '')
  const at = pieces.findIndex((piece, index) => isMarker(piece) && next(index) === (mirrorOf(piece) ?? ''))
  return at < 0 ? undefined : at
}

/** Where every turn opens reasoning, the opener has passed for part of the header. */
function withoutThoughtOpener(header: string, thought: string, prompt: string): string {
  const opensThought = after(thought, header).trimStart().startsWith(THOUGHT) && after(prompt, header).trim() === ''
  return opensThought ? header.slice(0, header.lastIndexOf(markersIn(header).at(-1) ?? '')).trim() : header
}

/** The markers before the one that ends both the last turn and an earlier one belong to the answer. */
function stopsAfterAnswer(last: string, earlier: string, eos: string | undefined): string[] {
  const [final, next] = [markersIn(last), markersIn(earlier)]
  const shared = markersIn(sharedStart(last.trim(), earlier.trim()))
  if (eos && shared.includes(eos)) return [eos]
  if (shared.length > 0) return final.slice(shared.length - 1)
  const closesEarlier = final.length > 0 ? next.length > 1 : next[0] === eos
  return distinct([...final, closesEarlier ? next[0] : undefined])
}

/** A call may have a stop token of its own: a last marker that closes nothing, and that two calls have only once. */
function stopAfterCall(survey: Survey, header: string, known: string[]): string | undefined {
  const { turns } = survey
  const end = withoutPrompt(afterArguments(turns.call), survey, header)
  const last = markersIn(end).at(-1)
  if (last === undefined || known.some((stop) => end.includes(stop))) return undefined
  const isCloser = turns.call.includes((mirrorOf(last) ?? last).slice(0, -1)) && last.includes('/')
  const gap = between(turns.twoCalls, FIRST_CALL.arguments.qzb, SECOND_CALL.arguments.qza)
  // A header shows that the second call was given a turn of its own.
  const closesEach = gap.includes(last) && !gap.includes(header)
  return isCloser || closesEach ? undefined : last
}

function afterArguments(text: string): string {
  return after(text, FIRST_CALL.arguments.qzb).replace(/^[^\s<[]*?["')}]+/, '')
}

/** The marker that begins another's turn, and the word after it. A plain tag says too little without the role that it holds. */
function openerIn(text: string, stops: string[]): [opener: string, author?: string] {
  const rest = stops.reduce((left, stop) => (left.includes(stop) ? after(left, stop) : left), text).trim()
  const [first = '', role = '', closer] = piecesOf(before(before(rest, IDS[0]), FIRST_CALL.name))
  if (closer && closer === mirrorOf(first)) return [first + role + closer]
  return isMarker(first) || first.endsWith(':') ? [first, /^\w+/.exec(role)?.[0]] : ['']
}

function lastOwnMarker(resumed: string, prefill: string): string | undefined {
  return markersIn(resumed).findLast((marker) => !prefill.includes(marker))
}
