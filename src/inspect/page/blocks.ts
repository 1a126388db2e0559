/** Long text is shown in blocks, so that the browser lays out only those on the screen, and only those that change. */
import type { Place } from '../../common/index.ts'
import { wholeAt } from '../stretches.ts'
import { element } from './dom.ts'

const MAX_LENGTH = 1200
const MAX_LINES = 24
/** For the height of a block that has not been laid out yet. */
const COLUMNS = 72

/** Cuts a text into blocks. Empty text is one block. */
export function blocksOf(text: string): Place[] {
  const blocks: Place[] = []
  let end = 0
  do {
    const start = end
    end = endOfBlock(text, start)
    blocks.push({ start, end })
  } while (end < text.length)
  return blocks
}

/** After a line if there is one, or else after a word. */
function endOfBlock(text: string, start: number): number {
  const most = text
    .slice(start, start + MAX_LENGTH)
    .split('\n', MAX_LINES + 1)
    .join('\n')
  if (start + most.length === text.length) return text.length
  return wholeAt(text, start + (most.lastIndexOf('\n') + 1 || most.lastIndexOf(' ') + 1 || most.length))
}

/** About how many rows a text takes. */
export function rowsOf(text: string): number {
  const lines = text.replace(/\n$/, '').split('\n')
  return lines.reduce((rows, line) => rows + (Math.ceil(line.length / COLUMNS) || 1), 0)
}

/** A block that holds `text`. */
export function block(text: string): HTMLElement {
  const created = element('div', 'block', text)
  created.style.setProperty('--rows', String(rowsOf(text)))
  return created
}

/** Scrolls a pane, and never the page, so that a place in it can be seen. */
export class Follower {
  private frame = 0

  constructor(private readonly pane: HTMLElement) {}

  /** Keeps the `top` or `bottom` edge of `target` in view. With no target, it goes back to the start. */
  follow(target: Element | undefined, edge: 'top' | 'bottom', tries = 4): void {
    cancelAnimationFrame(this.frame)
    this.frame = requestAnimationFrame(() => {
      if (!target) return this.pane.scrollTo(0, 0)
      const { top, bottom, height } = this.pane.getBoundingClientRect()
      const at = target.getBoundingClientRect()[edge]
      const margin = Math.min(32, height / 4)
      const isSeen = edge === 'top' ? at >= top && at <= bottom - margin : at >= top + margin / 2 && at <= bottom + 1
      if (!isSeen) this.pane.scrollTop += at - top - height / 2
      // Blocks that come into view get their true height only then, which moves what follows them.
      if (tries > 1) this.follow(target, edge, tries - 1)
    })
  }
}
