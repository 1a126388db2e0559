import type { ParseEvent, Place } from '../../common/index.ts'
import { type Field, fieldsOf, type Heading } from '../fields.ts'
import type { Timeline } from '../timeline.ts'
import { abridged } from '../words.ts'
import { block, blocksOf, Follower } from './blocks.ts'
import { byId, element, fill } from './dom.ts'

/** Fields are laid out in groups of this many, as text is in blocks. */
const GROUP = 16
const MAX_EVENTS = 40
const MAX_VALUE = 200

const follower = new Follower(byId('message'))

/** The message as a client holds it at a step, and the events that this step gave. */
export class MessageView {
  private readonly groups: { node: HTMLElement; views: FieldView[] }[] = []

  constructor(private readonly timeline: Timeline) {
    const all = fieldsOf(timeline).map((field) => new FieldView(field))
    for (let first = 0; first < all.length; first += GROUP) {
      const views = all.slice(first, first + GROUP)
      this.groups.push({ views, node: element('div', first > 0 ? 'group' : '', ...views.map(({ node }) => node)) })
    }
    fill(
      byId('message'),
      this.groups.map(({ node }) => node),
    )
  }

  /** With `follows`, it scrolls to what has changed last, and otherwise to the start. */
  show(step: number, follows: boolean): void {
    let newest: FieldView | undefined
    for (const { node, views } of this.groups) {
      for (const view of views) view.show(step)
      const present = views.filter(({ heading }) => heading)
      node.toggleAttribute('hidden', present.length === 0)
      for (const view of present) if (!newest || view.changedAt >= newest.changedAt) newest = view
    }
    follower.follow(follows ? newest?.last : undefined, 'bottom')
    const events = this.timeline.steps[step] ?? []
    const more = events.length > MAX_EVENTS && element('li', '', `and ${events.length - MAX_EVENTS} more`)
    fill(byId('events'), [...events.slice(0, MAX_EVENTS).map(eventLine), more])
  }
}

class FieldView {
  readonly node: HTMLElement
  heading: Heading | undefined
  changedAt = Number.NaN
  /** Where its text ends for now. */
  last: HTMLElement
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
    this.last = this.node
  }

  show(step: number): void {
    const { field, node } = this
    const changedAt = field.changedAt(step)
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
    this.last = this.node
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
