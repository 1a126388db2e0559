import type { Cell, Timeline } from '../timeline.ts'
import { byId, counted, element, fill } from './dom.ts'

/** The raw output, a span for each cell, with each diagnostic where it arose. */
export class OutputView {
  /** The characters held after each step. */
  readonly held: number[]
  private readonly spans: Map<EventTarget | null, Cell> = new Map()
  private readonly restyle: ((step: number) => void)[] = []

  constructor(
    private readonly timeline: Timeline,
    onPick: (step: number) => void,
  ) {
    this.held = heldAfterEachStep(timeline)
    const output = byId('output')
    fill(output, this.nodes())
    output.onclick = ({ target }) => {
      const cell = this.spans.get(target)
      if (cell && getSelection()?.isCollapsed) onPick(cell.arrived)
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
    const { cells, notes } = this.timeline
    let placed = 0
    for (const [index, cell] of cells.entries()) {
      const span = element('span', '', cell.text.replaceAll('\n', '↵\n'))
      const edge = index > 0 && cells[index - 1]?.arrived !== cell.arrived ? ' edge' : ''
      const settled = cell.decided > cell.arrived ? `${cell.kind} waited` : cell.kind
      this.spans.set(span, cell)
      yield this.styled(span, (step) => (step < cell.arrived ? 'ahead' : step < cell.decided ? 'held' : settled) + edge)
      for (let note = notes[placed]; note && note.at <= cell.start + cell.text.length; note = notes[++placed]) {
        const { code, message, step: given } = note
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

  private explain(cell: Cell | undefined): void {
    byId('detail').textContent = cell
      ? this.storyOf(cell)
      : 'Point at the text to see how long it was held; click to go to its delta.'
  }

  private storyOf({ kind, arrived, decided }: Cell): string {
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

function heldAfterEachStep({ cells, steps }: Timeline): number[] {
  const changes = steps.map(() => 0)
  for (const { text, arrived, decided } of cells) {
    changes[arrived] = (changes[arrived] ?? 0) + text.length
    changes[decided] = (changes[decided] ?? 0) - text.length
  }
  let held = 0
  return changes.map((change) => (held += change))
}
