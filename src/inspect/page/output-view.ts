import type { Stretch, Timeline } from '../timeline.ts'
import { byId, counted, element, fill } from './dom.ts'

/** The raw output, a span for each stretch, with each diagnostic where it arose. */
export class OutputView {
  /** The characters held after each step. */
  readonly held: number[]
  private readonly spans: Map<EventTarget | null, Stretch> = new Map()
  private readonly restyle: ((step: number) => void)[] = []

  constructor(
    private readonly timeline: Timeline,
    onPick: (step: number) => void,
  ) {
    this.held = heldAfterEachStep(timeline)
    const output = byId('output')
    fill(output, this.nodes())
    output.onclick = ({ target }) => {
      const stretch = this.spans.get(target)
      if (stretch && getSelection()?.isCollapsed) onPick(stretch.arrived)
    }
    output.onpointerover = ({ target }) => this.explain(this.spans.get(target))
    output.onpointerleave = () => this.explain(undefined)
    this.explain(undefined)
    this.drawHolds()
  }

  /** Shows the output as the parser saw it after `step`. */
  show(step: number): void {
    for (const restyle of this.restyle) restyle(step)
  }

  private *nodes(): Generator<HTMLElement> {
    const { stretches, diagnostics } = this.timeline
    let placed = 0
    for (const [index, stretch] of stretches.entries()) {
      const span = element('span', '', stretch.text.replaceAll('\n', '↵\n'))
      const edge = index > 0 && stretches[index - 1]?.arrived !== stretch.arrived ? ' edge' : ''
      const settled = stretch.decided > stretch.arrived ? `${stretch.kind} waited` : stretch.kind
      this.spans.set(span, stretch)
      yield this.styled(
        span,
        (step) => (step < stretch.arrived ? 'ahead' : step < stretch.decided ? 'held' : settled) + edge,
      )
      for (
        let next = diagnostics[placed];
        next && next.at <= stretch.start + stretch.text.length;
        next = diagnostics[++placed]
      ) {
        const { code, message, step: given } = next
        const mark = Object.assign(element('mark', '', code), { title: message })
        yield this.styled(mark, (step) => (step < given ? 'ahead' : 'problem'))
      }
    }
  }

  private styled(node: HTMLElement, classAt: (step: number) => string): HTMLElement {
    this.restyle.push((step) => {
      const className = classAt(step)
      if (node.className !== className) node.className = className
    })
    return node
  }

  private explain(stretch: Stretch | undefined): void {
    const hint = 'Point at the text to see how long it was held; click to go to its delta.'
    byId('detail').textContent = stretch ? this.describe(stretch) : hint
  }

  private describe({ kind, arrived, decided }: Stretch): string {
    const wait =
      decided === this.timeline.steps.length - 1 ? 'until the end' : `for ${counted(decided - arrived, 'delta')}`
    return `Delta ${arrived + 1}, ${kind}: ${decided === arrived ? 'settled at once' : `held ${wait}`}.`
  }

  private drawHolds(): void {
    const peak = this.held.reduce((most, count) => Math.max(most, count), 1)
    const bars = this.held.map((count, step) => (count > 0 ? `M${step - 0.4} ${peak}v${-count}h.8v${count}z` : ''))
    byId('holds').setAttribute('viewBox', `0 0 ${Math.max(this.held.length - 1, 1)} ${peak}`)
    byId('holds').firstElementChild?.setAttribute('d', bars.join(''))
  }
}

function heldAfterEachStep({ stretches, steps }: Timeline): number[] {
  const changes = steps.map(() => 0)
  for (const { text, arrived, decided } of stretches) {
    changes[arrived] = (changes[arrived] ?? 0) + text.length
    changes[decided] = (changes[decided] ?? 0) - text.length
  }
  let held = 0
  return changes.map((change) => (held += change))
}
