/** Times the parser on deliveries, beside the baseline. */

import { mainFormats } from '../../../parsers/index.ts'
import { collect, createParser, parse } from '../../catalog/index.ts'
import { lengthOf, type Message, type ParseEvent } from '../../common/index.ts'
import type { Format } from '../../format/index.ts'
import { compare, type Outcome } from '../../replay/compare.ts'
import { type MeasureOptions, measure, type Task } from './measure.ts'
import { type Texts, textSets } from './texts.ts'
import { type Delivery, type DeltaSize, deltaSizes, prepare, type Workload, workloads } from './workloads.ts'

/** Turns that are timed as one. */
export interface Cell {
  format: string
  workload: string
  size: DeltaSize | 'recorded'
  turns: Delivery[]
}

/** What a cell cost. */
export interface Timing extends Omit<Cell, 'turns'> {
  turns: number
  deltas: number
  bytes: number
  /** CPU nanoseconds for all its turns, each from `createParser` to `end`. */
  ns: number
  /** The same for one `JSON.stringify(delta)` per delta. */
  baselineNs: number
  /** The turns whose message is not the one expected. */
  wrong: number
}

/** Parses a turn and reads every event, as a gateway would. Returns the length of all that came out. */
export function consume({ options, deltas, whole, finishReason }: Delivery): number {
  if (whole)
    return messageLength(parse(deltas[0] ?? '', finishReason === 'stop' ? options : { ...options, finishReason }))
  const parser = createParser(options)
  let length = 0
  // V8's iterators would add a tenth to the time of a token.
  for (let at = 0; at < deltas.length; at++) length += textLength(parser.push(deltas[at] as string))
  return length + textLength(parser.end(finishReason))
}

function textLength(events: readonly ParseEvent[]): number {
  let length = 0
  for (const event of events) {
    switch (event.type) {
      case 'reasoning':
      case 'content':
      case 'call-arguments':
        length += lengthOf(event.text)
    }
  }
  return length
}

function messageLength({ reasoning, content, toolCalls }: Message): number {
  return toolCalls.reduce((length, call) => length + call.arguments.length, reasoning.length + content.length)
}

/** The least that a gateway does with a delta. */
export function baseline({ deltas }: Delivery): number {
  let length = 0
  for (let at = 0; at < deltas.length; at++) length += JSON.stringify(deltas[at]).length
  return length
}

/** The message that the turn's deltas give. */
export function messageOf({ options, deltas, finishReason }: Delivery): Message {
  const parser = createParser(options)
  return collect([...deltas.flatMap((delta) => parser.push(delta)), ...parser.end(finishReason)])
}

/** Whether a parser's message is the one expected, up to outer whitespace and the spelling of JSON. */
export function isRight({ expect = {} }: Delivery, outcome: Outcome): boolean {
  return compare(expect, outcome, { text: '', exact: false }).length === 0
}

/** The cells of one format. */
export function cellsOf(format: Format, chosen: Workload[], sizes: DeltaSize[], texts: Texts): Cell[] {
  return chosen.flatMap((workload) => {
    if (!format.call && workload.say(texts).toolCalls) return []
    const delivery = prepare(format, workload, texts)
    return sizes.map((size) => ({ format: format.id, workload: workload.name, size, turns: [delivery(size)] }))
  })
}

/** Runs all the main formats, since code that has met only one is faster than it would be in a gateway. */
export function warmUpEveryFormat(): void {
  const sizes = Object.keys(deltaSizes) as DeltaSize[]
  const turnsOf = (chosen: Workload[]) =>
    mainFormats.flatMap((format) => cellsOf(format, chosen, sizes, textSets.tuning)).flatMap((cell) => cell.turns)
  const brief = turnsOf(workloads.filter(({ bulk }) => bulk === 'markup'))
  const long = turnsOf(workloads.filter(({ bulk, tenTimes }) => bulk !== 'markup' && !tenTimes))
  // Code that runs once a turn is optimised only after thousands of turns.
  for (const turn of long) for (const each of [turn, ...brief]) consume(each)
}

const sum = <T>(items: T[], value: (item: T) => number) => items.reduce((total, item) => total + value(item), 0)

/** Times the cells in turns, so that their times can be compared. */
export async function timeCells(cells: Cell[], options?: MeasureOptions): Promise<Timing[]> {
  const tasks: Record<string, Task> = {}
  for (const [index, { turns }] of cells.entries()) {
    tasks[`parser ${index}`] = () => sum(turns, consume)
    tasks[`baseline ${index}`] = () => sum(turns, baseline)
  }
  const ns = await measure(tasks, options)
  return cells.map(({ turns, ...cell }, index) => ({
    ...cell,
    turns: turns.length,
    deltas: sum(turns, ({ deltas }) => deltas.length),
    bytes: sum(turns, ({ deltas }) => Buffer.byteLength(deltas.join(''))),
    ns: ns[`parser ${index}`] ?? Number.NaN,
    baselineNs: ns[`baseline ${index}`] ?? Number.NaN,
    wrong: turns.filter((turn) => !isRight(turn, messageOf(turn))).length,
  }))
}
