/** The page's script: it picks a turn, from the file or from the box, and steps through it. */
import { type FormatChoice, formats } from '../../catalog/index.ts'
import type { Strand } from '../../common/index.ts'
import type { PageTurn } from '../html.ts'
import { timelineOf } from '../timeline.ts'
import { byId, counted, fill } from './dom.ts'
import { showMessage } from './message-view.ts'
import { OutputView } from './output-view.ts'

const STEP_MS = 120

const turns: PageTurn[] = JSON.parse(byId('turns').textContent ?? '[]')
const labelOf = (format: FormatChoice['format']) =>
  typeof format === 'object' ? `${format.id} (your own)` : `${format}`
const keyOf = (format: FormatChoice['format']) => (typeof format === 'object' ? JSON.stringify(format) : `${format}`)
const ofTurns = turns.filter(({ timeline }) => !timeline).map(({ options }) => options.format)
/** The formats of the paste box, by their option's value. */
const choices = new Map([...formats.map(({ id }) => id), ...ofTurns].map((format) => [keyOf(format), format]))
const picker = byId<HTMLSelectElement>('turn')
const slider = byId<HTMLInputElement>('step')
const inputOf = (id: string) => byId<HTMLInputElement>(id)
let showStep: (step: number) => void
let playing: ReturnType<typeof setInterval> | undefined

function open(turn: PageTurn): void {
  const timeline = turn.timeline ?? timelineOf(turn)
  const deltas = timeline.steps.length - 1
  const view = new OutputView(timeline, (step) => showStep(step))
  showStep = (step) => {
    slider.valueAsNumber = step
    view.show(step)
    showMessage(timeline, step)
    const place = step === deltas ? 'End of the stream' : `Delta ${step + 1} of ${deltas}`
    byId('position').textContent = `${place}\n${counted(view.held[step] ?? 0, 'character')} held`
  }
  const size = `${counted(turn.text.length, 'character')} in ${counted(deltas, turn.chunks ? 'delta' : 'simulated delta')}`
  byId('facts').textContent = `${labelOf(turn.options.format)} · ${size}`
  pause()
  slider.max = String(deltas)
  showStep(deltas)
}

function pause(): void {
  clearInterval(playing)
  playing = undefined
  byId('play').textContent = 'Play'
}

function play(): void {
  const atEnd = () => slider.value === slider.max
  if (atEnd()) showStep(0)
  playing = setInterval(() => (atEnd() ? pause() : showStep(slider.valueAsNumber + 1)), STEP_MS)
  byId('play').textContent = 'Pause'
}

function openOwn(): void {
  picker.selectedIndex = turns.length
  byId('error').textContent = ''
  try {
    const tools = inputOf('tools').value.trim()
    const options = {
      format: choices.get(inputOf('format').value),
      startsIn: (inputOf('starts-in').value || undefined) as Strand | undefined,
      tools: tools ? JSON.parse(tools) : undefined,
    }
    open({ id: 'own', options, text: inputOf('text').value, finishReason: inputOf('finish').value })
  } catch (error) {
    byId('error').textContent = `Tools: ${(error as Error).message}`
  }
}

function openPicked(): void {
  const turn = turns[picker.selectedIndex]
  if (turn && !turn.timeline && inputOf('text').value === '') inputOf('format').value = keyOf(turn.options.format)
  if (turn) open(turn)
  else openOwn()
}

fill(picker, [...turns.map(({ id }) => new Option(id)), new Option('Your own output')])
fill(
  byId('format'),
  [...choices].map(([key, format]) => new Option(labelOf(format), key)),
)
picker.onchange = openPicked
byId('own').oninput = openOwn
byId('play').onclick = () => (playing ? pause() : play())
slider.oninput = () => {
  pause()
  showStep(slider.valueAsNumber)
}
openPicked()
