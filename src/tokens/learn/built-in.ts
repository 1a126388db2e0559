/** Offers the built-in formats that may be a template's, each fitted to that template's turns. */
import { detectFormat, spellings } from '../../catalog/detect.ts'
import { callSyntaxes, type Format, type FormatDeclaration, type OtherCalls, renderTurn } from '../../format/index.ts'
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
  const expected = [detectFormat({ model, chatTemplate }), detectFormat({ model })]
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

/** The format itself if it already says all that was learned. Else a copy with the template's own turns and reasoning. */
export function fitted(format: Format, learned: FormatDeclaration, survey: Survey): FormatDeclaration {
  const changes = { ...turnChanges(format, learned, survey), ...proseChanges(format, learned) }
  return Object.keys(changes).length > 0 ? { ...format, ...changes } : format
}

function turnChanges(format: Format, learned: FormatDeclaration, survey: Survey): Partial<FormatDeclaration> {
  const [header = ''] = [learned.turn].flat()
  if (format.messages || sharesHeader(format, header)) {
    const isKnown = (stop: string) =>
      [...format.stops, ...(format.newTurn ?? []), ...(format.messages?.close ?? [])].includes(stop) ||
      format.markers.includes(stop)
    const unknown = learned.stops.filter(
      (stop) => !isKnown(stop) || (stop === survey.eos_token && !format.stops.includes(stop) && !format.messages),
    )
    return unknown.length > 0 ? { stops: [...unknown, ...format.stops] } : {}
  }
  // Another family's tokens are ordinary text to this model.
  const seen = [survey.chatTemplate, survey.instructions, ...Object.values(survey.turns)].join('\n')
  const isSeen = (marker: string) => seen.includes(literalsOf(marker)[0] as string)
  const ownStops = learned.stops.filter((stop) => format.stops.includes(stop) || !format.markers.includes(stop))
  return {
    turn: learned.turn,
    stops: distinct([...ownStops, ...format.stops.filter(isSeen)]),
    newTurn: learned.newTurn,
    controls: distinct([...(learned.controls ?? []), ...format.controls.filter(isSeen)]),
    request: { ...format.request, stops: learned.request?.stops },
  }
}

function proseChanges(format: Format, learned: FormatDeclaration): Partial<FormatDeclaration> {
  if (format.messages) return {}
  const { reasoning, thinking, startsIn = 'content', content, end } = learned
  const changes: Partial<FormatDeclaration> = {}
  if (content && !format.content) changes.content = content
  if (end && !format.end && !format.content) changes.end = end
  if (startsIn !== (format.startsIn ?? 'content')) changes.startsIn = startsIn
  if (reasoning === undefined) return changes

  const isSpelled = (side: 'open' | 'close') =>
    allSpellings(format.reasoning, side).some((spelling) => spelling.trim() === reasoning[side].trim())
  if (!isSpelled('open') || !isSpelled('close')) changes.reasoning = reasoning
  const [toggle] = Object.keys(thinking?.toggles ?? {})
  const own = format.thinking ?? {}
  if (toggle === undefined) return changes
  if (toggle !== Object.keys(own.toggles ?? {})[0]) changes.thinking = thinking
  else if (
    own.byDefault !== 'varies' &&
    (own.byDefault !== thinking?.byDefault || `${own.opensAfter}` !== `${thinking?.opensAfter}`)
  )
    changes.thinking = { ...own, byDefault: thinking?.byDefault, opensAfter: thinking?.opensAfter }
  return changes
}
