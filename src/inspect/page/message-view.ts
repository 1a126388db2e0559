import type { ParseEvent, Place } from '../../common/index.ts'
import { type Field, fieldsOf, type Heading } from '../fields.ts'
import { countUpTo, type Timeline } from '../timeline.ts'
import { abridged } from '../words.ts'
import { block, blocksOf, Follower } from './blocks.ts'
import { byId, element, fill } from './dom.ts'

/** Fields are laid out in groups of this many, as text is in blocks. */
const GROUP = 32
const MAX_EVENTS = 40
const MAX_VALUE = 200

const follower = new Follower(byId('message'))

/** The message as a client holds it at a step, and the events that this step gave. */
export class MessageView {
  private readonly groups: Group[] = []

  constructor(private readonly timeline: Timeline) {
    const fields = fieldsOf(timeline)
    for (let first = 0; first < fields.length; first += GROUP)
      this.groups.push(new Group(fields.slice(first, first + GROUP)))
    fill(
      byId('message'),
      this.groups.map(({ node }) => node),
    )
  }

  /** With `follows`, it scrolls to what has changed last, and otherwise to the start. */
  show(step: number, follows: boolean): void {
    for (const group of this.groups) group.show(step)
    follower.follow(follows ? newestOf(this.groups)?.last : undefined, 'bottom')
    const events = this.timeline.steps[step] ?? []
    const more = events.length > MAX_EVENTS && element('li', '', `and ${events.length - MAX_EVENTS} more`)
    fill(byId('events'), [...events.slice(0, MAX_EVENTS).map(eventLine), more])
  }
}

/** A part of the pane, as it stands at the step that is shown. */
interface Part {
  /** The last step that changed it. */
  changedAt: number
  /** Where its newest text ends, unless it is hidden. */
  last: HTMLElement | undefined
}

function newestOf(parts: Part[]): Part | undefined {
  let newest: Part | undefined
  for (const part of parts) if (part.last && part.changedAt >= (newest?.changedAt ?? 0)) newest = part
  return newest
}

/** A step passes over a group that it does not change, so its cost does not grow with the number of calls. */
class Group implements Part {
  readonly node: HTMLElement
  changedAt = Number.NaN
  last: HTMLElement | undefined
  private readonly views: FieldView[]
  private readonly changes: number[]

  constructor(fields: Field[]) {
    this.views = fields.map((field) => new FieldView(field))
    this.changes = fields.flatMap(({ changes }) => changes).sort((a, b) => a - b)
    this.node = element('div', 'group', ...this.views.map(({ node }) => node))
  }

  show(step: number): void {
    const changedAt = lastUpTo(this.changes, step)
    if (changedAt === this.changedAt) return
    this.changedAt = changedAt
    for (const view of this.views) view.show(step)
    this.last = newestOf(this.views)?.last
    this.node.toggleAttribute('hidden', !this.last)
  }
}

const lastUpTo = (steps: number[], step: number): number => steps[countUpTo(steps, step) - 1] ?? -1

class FieldView implements Part {
  readonly node: HTMLElement
  changedAt = Number.NaN
  last: HTMLElement | undefined
  private heading: Heading | undefined
  private readonly title = element('h3', '')
  private readonly blocks: (Place & { node: HTMLElement })[]
  private length: number

  constructor(private readonly field: Field) {
    const places = blocksOf(field.text)
    const nodeOf = (text: string) => (places.length > 1 ? block(text) : element('div', '', text))
    this.blocks = places.map((place) => ({ ...place, node: nodeOf(field.text.slice(place.start, place.end)) }))
    this.length = field.text.length
    this.node = element(
      'article',
      '',
      this.title,
      fill(
        element('pre', ''),
        this.blocks.map(({ node }) => node),
      ),
    )
  }

  show(step: number): void {
    const { field, node } = this
    const changedAt = lastUpTo(field.changes, step)
    if (changedAt === this.changedAt) return
    this.changedAt = changedAt
    const heading = field.headingAt(step)
    node.toggleAttribute('hidden', !heading)
    if (heading !== this.heading) {
      node.className = heading?.kind ?? ''
      fill(this.title, [
        heading && abridged(heading.title, MAX_VALUE),
        heading?.note && element('small', '', heading.note),
      ])
    }
    this.heading = heading
    this.cutTo(heading ? field.lengthAt(step) : 0)
  }

  private cutTo(length: number): void {
    const [low, high] = [Math.min(length, this.length), Math.max(length, this.length)]
    this.length = length
    this.last = this.heading && this.node
    for (const { start, end, node } of this.blocks) {
      if (start < length) this.last = node
      if (end <= low || start >= high) continue
      node.toggleAttribute('hidden', start >= length)
      fill(node, [this.field.text.slice(start, Math.min(end, length))])
    }
  }
}

function eventLine(event: ParseEvent): HTMLElement {
  // A minted id is not the one that the client got, and a diagnostic is shown whole above.
  const { type, id, message, at, ...details } = event as ParseEvent & Record<'id' | 'message' | 'at', unknown>
  const values = Object.values(details).map((value) => abridged(JSON.stringify(value) ?? '', MAX_VALUE))
  return element('li', '', element('b', '', type), ` ${values.join(' ')}`)
}
