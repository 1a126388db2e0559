import * as strings from '../common/strings.ts'

const { sliceOf, find, lengthOf } = strings

/** Characters that are seldom met in prose and code, the rarest first. All beyond ASCII count as rarer still. */
const RARE = '~|_qjzxk:vwbygfpm'
/** Needles are taken from this many of a marker's first characters. */
export const BEGINNING = 16
const NEEDLE_LENGTH = 4
/** With more, one RegExp is faster. One that begins with a small letter is slower to seek, and counts as four. */
const MAX_NEEDLES = 16
const FIRST_WINDOW = 32
/** A false find costs as much as a RegExp needs for this many characters. */
const FALSE_FIND = 160
const FREE_FALSE_FINDS = 3

/** A short piece of a marker, which `indexOf` finds many times as fast as a RegExp would, if it is rare. */
export type Needle = readonly [text: string, offsetInMarker: number]

/**
 * The needles to try for markers that begin in these ways: first their opening punctuation, which prose lacks,
 * then their rarest characters, for a text such as HTML.
 */
export function needleSets(beginnings: string[]): Needle[][] {
  if (beginnings.includes('')) return []
  return [beginnings.map((text) => punctuationIn(text) ?? rarestIn(text)), beginnings.map(rarestIn)]
    .map((needles) => [...new Map(needles.map((needle) => [needle.join(), needle])).values()])
    .filter((needles) => needles.reduce((count, [text]) => count + (/^[a-z]/.test(text) ? 4 : 1), 0) <= MAX_NEEDLES)
}

/**
 * Passes over text that holds no marker: up to a possible one, to near the end, or to where the needles prove too common.
 * It searches growing windows, lest a needle that is not there be sought far and often.
 */
export function findByNeedles(
  text: string,
  from: number,
  needles: Needle[],
  markers: { mayBegin(text: string, at: number): boolean },
): number {
  const last = lengthOf(text) - BEGINNING
  let falseFinds = -FREE_FALSE_FINDS
  for (let start = from, size = FIRST_WINDOW; start < last; start += size, size *= 4) {
    const limit = Math.min(last, start + size)
    let end = limit
    for (const [needle, offset] of needles) {
      const window = sliceOf(text, 0, end + BEGINNING)
      for (let at = start; at < end; at++) {
        at = find(window, needle, at + offset) - offset
        if (at < start || at >= end) break
        if (markers.mayBegin(text, at)) end = at
        else if (++falseFinds * FALSE_FIND > limit - from) return start
      }
    }
    if (end < limit) return end
  }
  return Math.max(from, last)
}

function punctuationIn(beginning: string): Needle | undefined {
  const found = /^\s*[^\w\s]/.exec(beginning)?.[0]
  return found === undefined ? undefined : [found.slice(-1), found.length - 1]
}

function rarestIn(beginning: string): Needle {
  const wide = beginning.search(/[\u0080-\uffff]/)
  if (wide >= 0) return [beginning.charAt(wide), wide]
  const starts = beginning.slice(0, BEGINNING - NEEDLE_LENGTH + 1)
  const offset = [...RARE].map((character) => starts.indexOf(character)).find((at) => at >= 0) ?? 0
  return [beginning.slice(offset, offset + NEEDLE_LENGTH), offset]
}

/** The place of the character that prose is least likely to hold. */
export function rarestOffset(text: string): number {
  const unusual = text.search(/[^a-z\s.,]/)
  return unusual >= 0 ? unusual : rarestIn(text)[1]
}
