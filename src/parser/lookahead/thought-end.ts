import type { Format } from '../../format/index.ts'
import { allSpellings, escapeRegExp, isMarkup } from '../../scan/index.ts'
import type { Turn } from '../turn.ts'
import { Lookahead } from './lookahead.ts'

/** More than any marker's length, so that one which is cut between two pieces is found. */
const OVERLAP = 128

const searches = new WeakMap<Format, RegExp>()

/** Searches raw text, piece by piece, for the closer of reasoning, or for a turn or message that begins first. */
export class ThoughtEndSearch {
  /** Where the search has ended, or how far it has got. */
  at = 0
  closes = false
  private readonly search: RegExp
  private tail = ''

  constructor(format: Format) {
    this.search = searches.get(format) ?? searchFor(format)
    searches.set(format, this.search)
  }

  /** Returns whether the search is over. */
  read(piece: string): boolean {
    const text = this.tail === '' ? piece : this.tail + piece
    const found = this.search.exec(text)
    this.at += (found?.index ?? text.length) - this.tail.length
    this.closes = found?.[1] !== undefined
    this.tail = text.slice(-OVERLAP)
    return found !== null
  }
}

function searchFor({ reasoning, messages, turn }: Format): RegExp {
  const anyOf = (markers: readonly string[]): string => markers.map((marker) => escapeRegExp(marker.trim())).join('|')
  // A turn's header that a space or punctuation follows is only mentioned.
  const next = messages
    ? anyOf([messages.open, ...messages.terminators.filter(isMarkup)])
    : `(?:${anyOf([turn].flat())})[^ .,;:)"'\`]`
  return new RegExp(`(${anyOf(allSpellings(reasoning, 'close')) || '(?!)'})|${next}`)
}

/**
 * Finds out whether reasoning is closed later. If it is, a call or stop marker in it is only talked about.
 *    <think>No need for [CALLS] this time.</think>
 *                       ^ held from here  ^ so it stays as written
 */
export class ThoughtEndLookahead extends Lookahead {
  private readonly search: ThoughtEndSearch

  constructor(turn: Turn, marker: string) {
    super(turn, marker, 0)
    this.search = new ThoughtEndSearch(turn.format)
  }

  protected readAhead(text: string): void {
    this.isDecided = this.search.read(text)
  }

  protected conclude(): void {
    const { at, closes } = this.search
    this.turn.thoughtEnd = { at: this.start + Math.max(1, at), closes }
  }
}
