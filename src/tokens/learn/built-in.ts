/** Offers the built-in formats that may be a template's, each fitted to that template's turns. */
import { byTemplate, detectFormat, spellings } from '../../catalog/detect.ts'
import {
  callSyntaxes,
  type Format,
  type FormatDeclaration,
  type OtherCalls,
  renderTurn,
  type Thinking,
} from '../../format/index.ts'
import { allSpellings, literalsOf } from '../../scan/index.ts'
import { distinct, squeezed } from './markup.ts'
import { TURNS } from './probes.ts'
import type { Samples } from './samples.ts'
import type { Survey } from './survey.ts'

/** A built-in format to try. One that the name or the template's source points to is `isExpected`. */
export interface Offer {
  format: Format
  isExpected: boolean
}

/** The likeliest come first. Where the template writes no call, only a clue speaks for a format. */
export function offersFor({ model, chatTemplate }: Survey, { call }: Samples, header: string): Offer[] {
  const expected = [
    detectFormat({ model, chatTemplate }),
    byTemplate(chatTemplate ?? '')?.format,
    detectFormat({ model }),
  ]
  const isWritten = (syntax: OtherCalls) => {
    const literals = [syntax.section?.open ?? '', syntax.call.open].flatMap(literalsOf).map(squeezed)
    return call !== undefined && !syntax.readOnly && literals.every((literal) => squeezed(call.text).includes(literal))
  }
  const likeness = (format: Format) =>
    2 * Number(call?.text.includes(renderTurn(format, TURNS.call).trim())) + Number(sharesHeader(format, header))
  const others = spellings
    .filter((format) => callSyntaxes(format).some(isWritten))
    .sort((a, b) => likeness(b) - likeness(a))
  return [...new Set([...expected, ...others])].flatMap((format) =>
    format ? { format, isExpected: expected.includes(format) } : [],
  )
}

function sharesHeader({ turn }: Format, header: string): boolean {
  return [turn].flat().some((marker) => header.endsWith(marker.trim()))
}

type Changes = Partial<FormatDeclaration>

/** The format itself if it already says all that was learned. Else a copy with the template's own turns and reasoning. */
export function fitted(format: Format, learned: FormatDeclaration, survey: Survey): FormatDeclaration {
  const [header = ''] = [learned.turn].flat()
  const isKin = format.messages !== undefined || sharesHeader(format, header)
  const changes = {
    ...(isKin ? furtherStops(format, learned, survey) : otherTurns(format, learned, survey)),
    ...(format.messages ? {} : otherProse(format, learned)),
  }
  return Object.keys(changes).length > 0 ? { ...format, ...changes } : format
}

function furtherStops(format: Format, learned: FormatDeclaration, { eos_token }: Survey): Changes {
  const known = [...format.markers, ...format.stops, ...(format.newTurn ?? [])]
  const isNew = (stop: string) =>
    stop === eos_token && !format.messages ? !format.stops.includes(stop) : !known.includes(stop)
  const stops = learned.stops.filter(isNew)
  return stops.length > 0 ? { stops: [...stops, ...format.stops] } : {}
}

/** This model has only borrowed the format's calls. Tokens that its template never spells are ordinary text to it. */
function otherTurns(format: Format, learned: FormatDeclaration, survey: Survey): Changes {
  const seen = [survey.chatTemplate, survey.instructions, ...Object.values(survey.turns)].join('\n')
  const isSeen = (marker: string) => seen.includes(literalsOf(marker)[0] as string)
  const ownStops = learned.stops.filter((stop) => format.stops.includes(stop) || !format.markers.includes(stop))
  const { turn, newTurn, startsIn, request } = learned
  return {
    turn,
    newTurn,
    startsIn,
    stops: distinct([...ownStops, ...format.stops.filter(isSeen)]),
    controls: distinct([...(learned.controls ?? []), ...format.controls.filter(isSeen)]),
    content: format.content && isSeen(format.content.open.trim()) ? format.content : learned.content,
    thinking: learned.thinking ?? {},
    callId: learned.callId ?? format.callId,
    request: { ...request, alwaysTagged: format.request?.alwaysTagged },
  }
}

function otherProse(format: Format, { reasoning, thinking, startsIn, content, end }: FormatDeclaration): Changes {
  const changes: Changes = {}
  if (content && !format.content) changes.content = content
  if (end && !format.end && !format.content) changes.end = end
  if (reasoning === undefined) return changes

  const isSpelled = (side: 'open' | 'close') =>
    allSpellings(format.reasoning, side).some((spelling) => spelling.trim() === reasoning[side].trim())
  if (!isSpelled('open') || !isSpelled('close')) changes.reasoning = reasoning
  if (startsIn !== (format.startsIn ?? 'content')) changes.startsIn = startsIn
  return { ...changes, ...otherSwitch(format.thinking ?? {}, thinking ?? {}) }
}

/** Where the format knows the template's switch, it may know more of it than the template shows. */
function otherSwitch(own: Thinking, learned: Thinking): Changes {
  const [toggle] = Object.keys(learned.toggles ?? {})
  if (toggle === undefined) return {}
  if (toggle !== Object.keys(own.toggles ?? {})[0]) return { thinking: learned }
  const { byDefault, opensAfter } = learned
  const agrees = own.byDefault === 'varies' || (own.byDefault === byDefault && `${own.opensAfter}` === `${opensAfter}`)
  return agrees ? {} : { thinking: { ...own, byDefault, opensAfter } }
}
