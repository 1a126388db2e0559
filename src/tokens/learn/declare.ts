/** Puts what was found together as declarations. */
import type { FormatDeclaration, RequestNeeds } from '../../format/index.ts'
import type { Layout } from './blocks.ts'
import type { Frame } from './frame.ts'
import { distinct, looksReserved, markersIn } from './markup.ts'
import { TYPED_CALL } from './probes.ts'
import { findThinking } from './reasoning.ts'
import type { Survey } from './survey.ts'

const LEARNED = 'learned'

/** A word in angle brackets may be HTML that the model writes. */
const PLAIN_TAG = /^<\/?[a-z_]+>$/i

export function declare(survey: Survey, frame: Frame, layout: Layout): FormatDeclaration {
  const { header, resumes, borrowedStops } = frame
  const { reasoning, content, section, call, messages } = layout
  const markersOf = (...spellings: (string | undefined)[]) =>
    distinct(spellings.flatMap((spelling = '') => spelling.split(/\{\w+\}/).flatMap(markersIn)))
  // A token that also ends reasoning cannot be where the model stops.
  const inner = frame.stops.filter((stop) => reasoning?.close.includes(stop))
  const stops = frame.stops.filter((stop) => !inner.includes(stop))
  const repeatsHeader = messages !== undefined || reasoning?.close.includes(header)
  const newTurn = distinct([...(repeatsHeader ? frame.authors : frame.newTurn), survey.bos_token])

  const ofTurns = markersOf(header, ...frame.newTurn, survey.bos_token).filter((marker) => !PLAIN_TAG.test(marker))
  const ofProse = markersOf(reasoning?.open, reasoning?.close, content?.open, content?.close).filter(looksReserved)
  const ofHeaders = messages ? [...(messages.fields ?? []), ...messages.terminators, ...messages.close] : []
  return {
    id: LEARNED,
    turn: resumes ? [header, resumes] : header,
    stops,
    newTurn,
    controls: distinct([...ofTurns, ...ofProse, ...ofHeaders, ...inner]).filter((marker) => !stops.includes(marker)),
    reserved: markersOf(section?.open, call?.open).filter((marker) => looksReserved(marker) && !stops.includes(marker)),
    ...layout,
    ...(reasoning && findThinking(survey, frame, reasoning)),
    callId: survey.callId,
    // A template does not say which markers are special tokens, and to assume that they are is always safe.
    request: {
      specialMarkers: true,
      stops: borrowedStops.length > 0 ? borrowedStops : undefined,
      sortsKeys: sortingIn(survey.turns.typedValues),
    },
  }
}

function sortingIn(typed: string): RequestNeeds['sortsKeys'] {
  const [first, second, third] = Object.keys(TYPED_CALL.arguments).map((key) => typed.indexOf(key)) as [
    number,
    number,
    number,
  ]
  return second < first ? 'by-code' : second > third ? 'ignoring-case' : undefined
}
