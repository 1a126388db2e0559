import { Shape, WRAPPER_KEYS } from '../bodies/schema.ts'
import { lengthOf, type Place } from '../common/index.ts'
import { Attempt, type Match } from '../scan/index.ts'
import { callShapes, mayHoldShape, ShapeStarts } from './call-shapes.ts'
import type { Turn } from './turn.ts'

/** Past this much of an answer, a call must begin with `{` or `<`. The other signs are too common. */
const HEAD = 512
const LONGEST_SHAPE = 1024
/** Prose is searched in batches of this length, so that an open shape is not read again for every delta. */
const BATCH = 2 * LONGEST_SHAPE
/** More would tell nothing new. */
const MAX_SIGHTINGS = 16

interface Sighting extends Place {
  name: string
  /** Where the text ends that showed it. */
  shownBy: number
}

/**
 * Looks through prose for what reads as a call to one of the tools, in any syntax. It holds no text back from the
 * client, and reads as late as it can, since a thought that ends need not be read at all.
 */
export class CallWatch {
  private readonly isOn: boolean
  private unread = ''
  /** An answer begins as a line does. */
  private beginsLine = false
  private headEnd = 0
  /** Where the prose so far ends, or -1 before any. */
  private reached = -1
  private sightings: Sighting[] | undefined = undefined

  constructor(private readonly turn: Turn) {
    const { tools } = turn.options
    this.isOn = !turn.isDryRun && (tools === undefined ? turn.compiled.hasBareCalls : tools.length > 0)
  }

  /** Takes prose that stands at `position`. After a gap, it is another stretch. */
  add(text: string, position: number, isAnswer: boolean): void {
    if (!this.isOn) return
    if (position !== this.reached) {
      this.search(true)
      this.beginsLine = isAnswer
      this.headEnd = isAnswer ? position + HEAD : 0
    } else if (lengthOf(this.unread) >= BATCH) this.search(false)
    this.unread += text
    this.reached = position + lengthOf(text)
  }

  /** Reads all that it has. Returns whether it may now be spared the text that has no `{` and no `<`. */
  catchUp(): boolean {
    this.search(false)
    return !this.isOn || (this.unread === '' && this.reached >= this.headEnd)
  }

  /** It has been spared the prose as far as this. */
  skipTo(position: number): void {
    this.reached = position
  }

  forget(): void {
    this.unread = ''
    this.reached = -1
    this.sightings = undefined
  }

  /** Reports what was seen, unless that has been done where it stands. */
  report(): void {
    const { turn } = this
    this.search(true)
    if (this.sightings === undefined) return
    for (const { name, start, end, shownBy } of this.sightings) {
      const isReported = turn.reported?.some((place) => place.start < shownBy && start < place.end)
      if (!isReported) turn.reportCallAsText(name, { start, end })
    }
  }

  /** Tries the shapes wherever one may begin. Unless the stretch `isOver`, one that is open at its end stays unread. */
  private search(isOver: boolean): void {
    const { unread: text, beginsLine } = this
    const length = lengthOf(text)
    if (length === 0) return
    this.unread = ''
    this.beginsLine = false
    if (isOver && !mayHoldShape(text)) return
    const position = this.reached - length
    const starts = new ShapeStarts(text, this.headEnd - position)
    const attempt = new Attempt()
    for (let at = beginsLine ? -1 : starts.next(0); at < length; at = starts.next(at)) {
      const rest = at < 0 ? `\n${text.slice(0, LONGEST_SHAPE - 1)}` : text.slice(at, at + LONGEST_SHAPE)
      attempt.begin(callShapes())
      attempt.feed(rest, 0)
      if (attempt.isOpen && lengthOf(rest) < LONGEST_SHAPE) {
        if (isOver) attempt.end('stop')
        else {
          this.unread = rest
          return
        }
      }
      const match = attempt.match(rest, 0)
      at += match !== undefined && this.judge(match, position + at) ? lengthOf(match.text) : 1
    }
  }

  /** Notes a text that has matched a shape, if it names a tool. */
  private judge({ text, holes }: Match<unknown>, position: number): boolean {
    const { turn } = this
    const { type, name = type as string, key } = holes
    // Any HTML has tags in a row, so only the very name counts as one.
    const tool = turn.tool(type ?? turn.nameFor(name.replace(/:\d+$/, '')))
    const { parameters } = tool ?? {}
    if (
      key !== undefined &&
      !WRAPPER_KEYS.includes(key.replace(/^(tool|action)_/, '')) &&
      !Shape.ofArguments(parameters).declares(key)
    )
      return false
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
