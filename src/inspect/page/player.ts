import type { Timeline } from '../timeline.ts'
import { positionOf } from '../words.ts'
import { byId } from './dom.ts'

const TICK_MS = 120
/** A long turn is played several deltas at a time, so that it takes no more ticks than this. */
const MAX_TICKS = 400
const MAX_BARS = 300

/** The slider, its buttons, and its chart of held text and diagnostics. */
export class Player {
  private readonly slider = byId<HTMLInputElement>('step')
  private timeline: Timeline | undefined
  private playing: ReturnType<typeof setInterval> | undefined

  /** `go` is to show a step. */
  constructor(private readonly go: (step: number) => void) {
    const { slider } = this
    slider.oninput = () => this.stopAt(slider.valueAsNumber)
    byId('first').onclick = () => this.stopAt(0)
    byId('back').onclick = () => this.stopAt(this.step - 1)
    byId('next').onclick = () => this.stopAt(this.step + 1)
    byId('last').onclick = () => this.stopAt(this.end)
    byId('play').onclick = () => (this.playing ? this.pause() : this.play())
    addEventListener('keydown', (event) => this.press(event))
  }

  get step(): number {
    return this.slider.valueAsNumber
  }

  private get end(): number {
    return Number(this.slider.max)
  }

  load(timeline: Timeline | undefined): void {
    this.pause()
    this.timeline = timeline
    if (!timeline) return
    this.slider.max = String(timeline.steps.length - 1)
    drawChart(timeline)
  }

  show(step: number): void {
    const [place, held] = positionOf(this.timeline as Timeline, step)
    this.slider.valueAsNumber = step
    this.slider.ariaValueText = place
    byId('position').textContent = `${place}\n${held}`
  }

  stopAt(step: number): void {
    this.pause()
    this.go(Math.max(0, Math.min(step, this.end)))
  }

  private pause(): void {
    if (this.playing === undefined) return
    clearInterval(this.playing)
    this.playing = undefined
    byId('play').textContent = 'Play'
  }

  private play(): void {
    const stride = Math.ceil(this.end / MAX_TICKS)
    if (this.step === this.end) this.go(0)
    const tick = () => (this.step === this.end ? this.pause() : this.go(Math.min(this.end, this.step + stride)))
    this.playing = setInterval(tick, TICK_MS)
    byId('play').textContent = 'Pause'
  }

  /** The arrow keys step, except in a control that has its own use for them. */
  private press(event: KeyboardEvent): void {
    const { key, target, altKey, ctrlKey, metaKey, shiftKey } = event
    const by = key === 'ArrowLeft' ? -1 : Number(key === 'ArrowRight')
    const isTaken = altKey || ctrlKey || metaKey || shiftKey || (target as Element).matches('input, select, textarea')
    if (by === 0 || isTaken || !this.timeline) return
    event.preventDefault()
    this.stopAt(this.step + by)
  }
}

function drawChart({ received, settled, findings }: Timeline): void {
  const last = Math.max(1, received.length - 1)
  const width = Math.min(last, MAX_BARS)
  const barOf = (step: number) => Math.round((step * width) / last)
  const heights = new Array<number>(width + 1).fill(0)
  for (const [step, length] of received.entries())
    heights[barOf(step)] = Math.max(heights[barOf(step)] as number, length - (settled[step] as number))
  const peak = Math.max(1, ...heights)
  const bars = heights.map((held, bar) => (held > 0 ? `M${bar - 0.4} 1v-${Math.max(0.06, held / peak)}h.8V1z` : ''))
  const flagged = new Set(findings.map(({ step }) => barOf(step)))
  byId('chart').setAttribute('viewBox', `0 0 ${width} 1`)
  byId('holds').setAttribute('d', bars.join(''))
  byId('flags').setAttribute('d', [...flagged].map((bar) => `M${bar} 0v1`).join(''))
}
