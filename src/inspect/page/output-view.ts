import type { Place } from '../../common/index.ts'
import { type Stretch, stateAt, stretchesOf, wholeAt } from '../stretches.ts'
import { countUpTo, type Finding, type Timeline } from '../timeline.ts'
import { counted } from '../words.ts'
import { block, blocksOf, Follower } from './blocks.ts'
import { byId, element, fill, withLineEnds } from './dom.ts'

const HINT = 'Point at the text to see how long it was held; click it to go to its delta.'

/** A block is plain text until it comes near the screen. Then it gets `parts`: a span for each stretch, and the labels. */
interface Block extends Place {
  node: HTMLElement
  parts?: Map<HTMLElement, Stretch | Finding>
}

const pane = byId('output')
const follower = new Follower(pane)

/** The raw output, as the parser saw it at a step. */
export class OutputView {
  private readonly blocks: Block[]
  private readonly starts: number[]
  private readonly drawn: Block[] = []
  private readonly observer: IntersectionObserver
  private step: number

  constructor(
    private readonly timeline: Timeline,
    onPick: (step: number) => void,
  ) {
    const { text, steps, received } = timeline
    this.step = steps.length - 1
    this.blocks = blocksOf(text).map((place) => ({ ...place, node: block(text.slice(place.start, place.end)) }))
    this.starts = this.blocks.map(({ start }) => start)
    const byNode = new Map<Element | null, Block>(this.blocks.map((each) => [each.node, each]))
    const stretchAt = (target: EventTarget | null) => {
      const span = (target as Element).closest('span')
      return span ? (byNode.get(span.parentElement)?.parts?.get(span) as Stretch) : undefined
    }
    this.observer = new IntersectionObserver(
      (entries) => {
        for (const { target, isIntersecting } of entries) if (isIntersecting) this.draw(byNode.get(target) as Block)
      },
      { root: pane, rootMargin: '50%' },
    )
    for (const { node } of this.blocks) this.observer.observe(node)
    fill(
      pane,
      this.blocks.map(({ node }) => node),
    )
    pane.onclick = ({ target }) => {
      const stretch = stretchAt(target)
      if (stretch && getSelection()?.isCollapsed) onPick(countUpTo(received, stretch.start))
    }
    pane.onpointerover = ({ target }) => this.explain(stretchAt(target))
    pane.onpointerleave = () => this.explain(undefined)
    this.explain(undefined)
  }

  close(): void {
    this.observer.disconnect()
  }

  show(step: number): void {
    this.step = step
    for (const each of this.drawn) this.restyle(each)
  }

  /** Scrolls to the character at `offset`. */
  reveal(offset: number, edge: 'top' | 'bottom'): void {
    const holder = this.blocks[countUpTo(this.starts, Math.max(0, offset)) - 1] as Block
    const [span] = [...this.draw(holder)].findLast(([, part]) => 'span' in part && part.start <= offset) ?? []
    follower.follow(span, edge)
  }

  private draw(holder: Block): NonNullable<Block['parts']> {
    if (holder.parts) return holder.parts
    const { text, received, settled } = this.timeline
    const within = (offsets: number[]) =>
      offsets.slice(countUpTo(offsets, holder.start), countUpTo(offsets, holder.end))
    const parts = stretchesOf(this.timeline, holder, [...within(received), ...within(settled)])
    const nodeOf = (part: Stretch | Finding) =>
      'span' in part ? fill(element('span', ''), withLineEnds(text.slice(part.start, part.end))) : label(part)
    holder.parts = new Map(parts.map((part) => [nodeOf(part), part]))
    this.restyle(holder)
    fill(holder.node, holder.parts.keys())
    this.drawn.push(holder)
    this.observer.unobserve(holder.node)
    return holder.parts
  }

  private restyle({ parts = new Map() }: Block): void {
    for (const [node, part] of parts) {
      const className = 'span' in part ? this.classOf(part) : this.step < part.step ? 'ahead' : 'problem'
      if (node.className !== className) node.className = className
    }
  }

  private classOf(stretch: Stretch): string {
    const { timeline, step } = this
    const { start, blamedAt } = stretch
    const state = stateAt(timeline, stretch, step)
    const arrived = countUpTo(timeline.received, start)
    const isEdge = arrived > 0 && wholeAt(timeline.text, timeline.received[arrived - 1] as number) === start
    const hasWaited = state !== 'held' && state !== 'ahead' && (timeline.settled[arrived] as number) <= start
    return `${state}${isEdge ? ' edge' : ''}${hasWaited ? ' waited' : ''}${blamedAt <= step ? ' cause' : ''}`
  }

  private explain(stretch: Stretch | undefined): void {
    byId('detail').textContent = stretch ? this.describe(stretch) : HINT
  }

  private describe({ start, span }: Stretch): string {
    const { received, settled, steps } = this.timeline
    const [arrived, decided] = [countUpTo(received, start), countUpTo(settled, start)]
    const wait = decided === steps.length - 1 ? 'until the end' : `for ${counted(decided - arrived, 'delta')}`
    const guess = span.was ? `, first taken for ${span.was.kind}` : ''
    return `Delta ${arrived + 1}, ${span.kind}${guess}: ${decided === arrived ? 'settled at once' : `held ${wait}`}.`
  }
}

/** The style sheet writes the code, so that it is not copied with the text. */
function label({ code, at }: Finding): HTMLElement {
  const mark = element('mark', '')
  mark.dataset.code = code
  mark.toggleAttribute('data-missing', at.start === at.end)
  return mark
}
