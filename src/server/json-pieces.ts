/** Cuts a value's JSON into pieces of a bounded size, and writes none of them. */
import { type Json, LONG_TEXT, writeJson } from '../common/index.ts'
import { keptJson } from '../grammar/kept-tools.ts'
import type { Sources } from './read-bytes.ts'

/** About the most characters that are written at once. */
const PIECE = 2 ** 14
/** About what a number takes, or a pair of brackets. */
const VALUE_SIZE = 8
/** A value is measured once for each that holds it, so below this depth all are cut up unmeasured. */
const MAX_MEASURED_DEPTH = 16

/** JSON as it is already known, or what writes it when its turn comes. */
type Piece = string | Buffer | (() => string)

export const isOnePiece = (value: unknown): boolean => roomAfter(value, PIECE, PIECE) >= 0

export const piecesOf = (value: unknown, sources: Sources | undefined): Piece[] => new Cutter(value, sources).pieces

/** What a value leaves of `room`, in characters. Less than nothing also if it holds a text of over `longest`. */
function roomAfter(value: unknown, room: number, longest: number): number {
  if (typeof value === 'string') return value.length > longest ? -1 : room - value.length - VALUE_SIZE
  let left = room - VALUE_SIZE
  if (Array.isArray(value))
    for (let at = 0; at < value.length && left >= 0; at++) left = roomAfter(value[at], left, longest)
  else if (typeof value === 'object')
    for (const key in value) if (left >= 0) left = roomAfter((value as Json)[key], left - key.length, longest)
  return left
}

const isHolder = (value: unknown): value is Json => typeof value === 'object' && value !== null && !('toJSON' in value)

/** The members of a list or an object, by their places. */
interface Members {
  roomAfter(at: number, room: number): number
  cut(at: number): void
  /** A list or an object that has only these. */
  run(start: number, end: number): object
}

class Cutter {
  readonly pieces: Piece[] = []
  /** A longer text is a piece of its own. */
  readonly #longest: number

  constructor(
    value: unknown,
    private readonly sources: Sources | undefined,
  ) {
    this.#longest = sources ? LONG_TEXT : PIECE
    this.#cut(value, 0)
  }

  #cut(value: unknown, depth: number): void {
    const isLongText = typeof value === 'string' && value.length > this.#longest
    const known = isLongText ? this.sources?.get(value) : keptJson(value)
    if (known) this.pieces.push(known)
    else if (isLongText) this.#cutText(value)
    else if (!isHolder(value) || this.#roomAfter(value, PIECE, depth) >= 0)
      this.pieces.push(() => writeJson(value) ?? 'null')
    else if (Array.isArray(value)) this.#cutList(value, depth + 1)
    else this.#cutObject(value, depth + 1)
  }

  #cutText(text: string): void {
    this.pieces.push('"')
    for (let at = 0; at < text.length; ) {
      const start = at
      const splitsPair = (text.codePointAt(at + PIECE - 1) ?? 0) > 0xffff
      const end = at + PIECE + Number(splitsPair)
      this.pieces.push(() => JSON.stringify(text.slice(start, end)).slice(1, -1))
      at = end
    }
    this.pieces.push('"')
  }

  #cutList(list: unknown[], depth: number): void {
    this.pieces.push('[')
    this.#inRuns(list.length, {
      roomAfter: (at, room) => this.#roomAfter(list[at], room, depth),
      cut: (at) => this.#cut(list[at], depth),
      run: (start, end) => list.slice(start, end),
    })
    this.pieces.push(']')
  }

  #cutObject(object: Json, depth: number): void {
    const keys = Object.keys(object).filter((key) => object[key] !== undefined)
    const keyAt = (at: number) => keys[at] as string
    this.pieces.push('{')
    this.#inRuns(keys.length, {
      roomAfter: (at, room) => this.#roomAfter(object[keyAt(at)], room - keyAt(at).length, depth),
      cut: (at) => {
        this.#cut(keyAt(at), depth)
        this.pieces.push(':')
        this.#cut(object[keyAt(at)], depth)
      },
      run: (start, end) => Object.fromEntries(keys.slice(start, end).map((key) => [key, object[key]])),
    })
    this.pieces.push('}')
  }

  /** Small members are written together, and each of the others is cut by itself. */
  #inRuns(count: number, { roomAfter, cut, run }: Members): void {
    for (let at = 0; at < count; ) {
      const start = at
      let end = start
      for (let room = roomAfter(end, PIECE); room >= 0 && ++end < count; ) room = roomAfter(end, room)
      if (start > 0) this.pieces.push(',')
      if (end > start) this.pieces.push(() => writeJson(run(start, end)).slice(1, -1))
      else cut(start)
      at = Math.max(end, start + 1)
    }
  }

  #roomAfter(value: unknown, room: number, depth: number): number {
    return depth >= MAX_MEASURED_DEPTH && isHolder(value) ? -1 : roomAfter(value, room, this.#longest)
  }
}
