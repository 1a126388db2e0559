import { Shape, WRAPPER_KEYS } from '../bodies/schema.ts'
import type { Place } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import * as automaton from '../scan/automaton.ts'
import { ANY_TEXT, CALL_SIGN, LINE_SIGN, type Markers, SIGN_FLAGS, type State } from '../scan/index.ts'
import { callShapes } from './call-shapes.ts'
import type { Turn } from './turn.ts'

const { accepts, isOpen } = automaton
const { codeAt, endOfRun, findOrEnd, lengthOf, sliceOf } = strings

const BRACE = 0x7b
const ANGLE = 0x3c

/** Past this much of an answer, a call must begin with `{` or `<`. The other signs are too common. */
const HEAD = 512
const NO_SIGNS = /[^{<\n`[\]]*/y
const LONGEST_SHAPE = 1024
/** From this length on, a search finds a sign sooner than a loop does. */
const LONG_TEXT = 24
/** More would tell nothing new. */
const MAX_SIGHTINGS = 16

interface Sighting extends Place {
  name: string
  /** Where the text ends that showed it. */
  shownBy: number
}

/**
 * Looks through prose for what reads as a call to one of the tools, in any syntax. It holds no text back from the
 * client, and is shown only the deltas that may begin such a call or go on with one.
 */
export class CallWatch {
  /** The flow's flags of the deltas that it must see. */
  wants = 0
  private readonly shapes: Markers<null> | undefined
  /** The text of a shape that has begun, and the state after it. It is 0 if none has. */
  private held = ''
  state: State = 0
  /** Another shape may begin inside that text. */
  private heldHasSign = false
  private headEnd = 0
  /** Where the prose so far ends, or -1 before any. */
  private reached = -1
  /** Text that is read only when more comes, since it may prove to be a thought that ends. */
  private waiting = ''
  private sightings: Sighting[] | undefined = undefined

  constructor(private readonly turn: Turn) {
    const { tools } = turn.options
    const isOn = !turn.isDryRun && (tools === undefined ? turn.compiled.hasBareCalls : tools.length > 0)
    this.shapes = isOn ? callShapes() : undefined
  }

  /** Gets ready for the text that begins here. After a gap, that is another stretch of prose. */
  goOnAt(position: number, isAnswer: boolean): void {
    const { shapes } = this
    if (shapes === undefined) return
    this.catchUp()
    if (position === this.reached) return
    this.endShape()
    this.reached = position
    this.headEnd = isAnswer ? position + HEAD : 0
    this.wants = isAnswer ? ANY_TEXT : CALL_SIGN
    // An answer begins as a line does.
    if (isAnswer) this.read('\n', position - 1)
  }

  /** Takes the text that `goOnAt` announced. */
  add(text: string): void {
    if (this.shapes === undefined) return
    this.reached += lengthOf(text)
    this.waiting = text
  }

  /** The prose has gone on to here, and `read` has had all of it that was wanted. */
  skipTo(position: number): void {
    this.reached = position
  }

  forget(): void {
    this.waiting = this.held = ''
    this.state = 0
    this.reached = -1
    this.sightings = undefined
  }

  /** Reports what was seen, unless that has been done where it stands. */
  report(): void {
    const { turn } = this
    this.catchUp()
    this.endShape()
    if (this.sightings === undefined) return
    for (const { name, start, end, shownBy } of this.sightings) {
      const isReported = turn.reported?.some((place) => place.start < shownBy && start < place.end)
      if (!isReported) turn.reportCallAsText(name, { start, end })
    }
  }

  /** Reads text that stands at `position`. A shape that comes to nothing may hold the start of another, so it is read again. */
  read(text: string, position: number): void {
    const length = lengthOf(text)
    const { held } = this
    if (this.state === 0) this.search(text, position)
    else {
      const end = this.follow(text, 0, LONGEST_SHAPE - lengthOf(held))
      if (isOpen(this.state) && end === length) {
        this.held = held + text
        this.heldHasSign ||= hasSign(text, 0)
      } else if (accepts(this.state) && this.judge(held + sliceOf(text, 0, end), position - lengthOf(held)))
        this.search(text, position, end)
      else if (this.heldHasSign) this.search(held + text, position - lengthOf(held), 1)
      else this.search(text, position)
    }
    this.wants = this.state !== 0 ? ANY_TEXT : position + length < this.headEnd ? CALL_SIGN | LINE_SIGN : CALL_SIGN
  }

  private catchUp(): void {
    const { waiting } = this
    this.waiting = ''
    if (lengthOf(waiting) > 0) this.read(waiting, this.reached - lengthOf(waiting))
  }

  /** Tries the shapes at each sign. One that is still open at the end of the text is held. */
  private search(text: string, position: number, from = 0): void {
    const shapes = this.shapes as Markers<null>
    const length = lengthOf(text)
    const head = this.headEnd - position
    let brace = -1
    let tag = -1
    for (let at = from; at < length; at++) {
      if (length - at > LONG_TEXT && at < head)
        at = Math.min(head, endOfRun(NO_SIGNS, sliceOf(text, 0, Math.min(length, head)), at))
      if (at >= head && length - at > LONG_TEXT) {
        if (brace < at) brace = findOrEnd(text, '{', at)
        if (tag < at) tag = findOrEnd(text, '<', at)
        at = Math.min(brace, tag)
      }
      if (at === length) break
      const code = codeAt(text, at)
      if (code !== BRACE && code !== ANGLE && !(at < head && isSign(code))) continue
      this.state = shapes.start
      const end = this.follow(text, at, LONGEST_SHAPE)
      if (isOpen(this.state) && end === length) {
        this.held = sliceOf(text, at, length)
        this.heldHasSign = hasSign(text, at + 1)
        return
      }
      if (accepts(this.state) && this.judge(sliceOf(text, at, end), position + at)) at = end - 1
    }
    this.state = 0
  }

  /** Moves the state on by at most `room` characters, and returns where it stopped. */
  private follow(text: string, from: number, room: number): number {
    const shapes = this.shapes as Markers<null>
    const limit = Math.min(lengthOf(text), from + room)
    let at = from
    while (at < limit && isOpen(this.state)) {
      at = shapes.readPlain(this, text, at, limit)
      if (at < limit) this.state = shapes.step(this.state, codeAt(text, at++))
    }
    return at
  }

  /** The stretch of prose is over. */
  private endShape(): void {
    while (this.state !== 0) {
      const { held } = this
      const position = this.reached - lengthOf(held)
      this.state = (this.shapes as Markers<null>).stepEnd(this.state)
      if (accepts(this.state) && this.judge(held, position)) this.state = 0
      else this.search(held, position, 1)
    }
  }

  /** Notes a text that has just matched a shape, if it names a tool. */
  private judge(text: string, position: number): boolean {
    const { turn } = this
    const { type, name = type as string, key } = (this.shapes as Markers<null>).matched(this.state, text).holes
    // Any HTML has tags in a row, so only the very name counts as one.
    const tool = turn.tool(type ?? turn.nameFor(name.replace(/:\d+$/, '')))
    const { parameters } = tool ?? {}
    if (key !== undefined && !WRAPPER_KEYS.includes(key) && !Shape.ofArguments(parameters).declares(key)) return false
    // With no list of tools, only the surest shapes count.
    if (turn.options.tools === undefined ? key === undefined && !/^\[.*=$/s.test(text) : tool === undefined)
      return false
    const start = position + text.lastIndexOf(name, key === undefined ? text.length : text.lastIndexOf(','))
    this.sightings ??= []
    if (this.sightings.push({ name, start, end: start + name.length, shownBy: position + text.length }) > MAX_SIGHTINGS)
      this.sightings.shift()
    return true
  }
}

function isSign(code: number): boolean {
  return code <= 0xff && ((SIGN_FLAGS[code] as number) & (CALL_SIGN | LINE_SIGN)) !== 0
}

function hasSign(text: string, from: number): boolean {
  for (let at = from; at < lengthOf(text); at++) if (isSign(codeAt(text, at))) return true
  return false
}
