/** `unbraid bench`: how fast the parser runs here, on built-in workloads or on your own transcripts. */
import { type Command, Option } from 'commander'
import { mainFormats } from '../../parsers/index.ts'
import { resolveFormat } from '../catalog/index.ts'
import type { Case } from '../transcripts/case.ts'
import { readCases } from '../transcripts/read.ts'
import type { ReadOptions } from '../transcripts/read-options.ts'
import { textSets } from './bench/texts.ts'
import { type Cell, cellsOf, type Timing, timeCells, warmUpEveryFormat } from './bench/time.ts'
import { cutIntoTokens } from './bench/tokens.ts'
import { type Delivery, type DeltaSize, deliver, deltaSizes, workloads } from './bench/workloads.ts'
import { wholeNumber, withFormatFlags } from './flags.ts'
import { inert, print, printJson, table, warn } from './terminal.ts'
import { type SelectFlags, selection } from './transcript-flags.ts'

interface Flags extends SelectFlags {
  workload?: string[]
  size?: DeltaSize
  rounds: number
  json?: boolean
}

/** Adds the command's flags and action. */
export function define(command: Command): void {
  const names = workloads.map(({ name }) => name)
  withFormatFlags(command)
    .description('Measures the CPU time of parsing, beside that of one JSON.stringify(delta) per delta.')
    .argument('[path...]', 'transcripts, or folders of them, to time in place of the built-in workloads')
    .addOption(new Option('-w, --workload <name...>', 'time only these built-in workloads').choices(names))
    .addOption(
      new Option('-s, --size <size>', "the size of a delta (default: a transcript's own, or token)").choices(
        Object.keys(deltaSizes),
      ),
    )
    .option('--rounds <count>', 'samples of which the best counts', wholeNumber(1, 1000), 3)
    .option('--json', 'print the measurements as JSON')
    .action(run)
}

async function run(paths: string[], flags: Flags): Promise<void> {
  if (paths.length > 0 && flags.workload) throw new Error('give transcripts or --workload, not both')
  const chosen = await selection(flags)
  const groups = paths.length > 0 ? [await transcriptCells(paths, chosen, flags.size)] : builtInCells(chosen, flags)
  warmUpEveryFormat()
  // Transcripts may take paths that the warm-up did not.
  const effort = { rounds: flags.rounds, sampleMs: 10, warmUpMs: paths.length > 0 ? 400 : 10 }
  const timings = []
  for (const cells of groups) timings.push(...(await timeCells(cells, effort)))
  await (flags.json ? printJson(timings) : print(table([heading, ...timings.map(row)])))
  for (const { format, workload, wrong, turns } of timings.filter((timing) => timing.wrong > 0)) {
    warn(`${format}, ${workload}: ${wrong} of ${turns} turns did not give the expected message`)
    process.exitCode = 1
  }
}

/** One format's cells at a time, since they are large. */
function* builtInCells({ formats: named = [], model }: ReadOptions, { workload, size = 'token' }: Flags) {
  const chosen = workloads.filter(({ name, tenTimes }) => workload?.includes(name) ?? !tenTimes)
  const wanted = named.length > 0 ? named : model === undefined ? mainFormats : [resolveFormat({ model })]
  for (const format of wanted) yield cellsOf(format, chosen, [size], textSets['held-out'])
}

/** One cell for each format that the transcripts hold. */
async function transcriptCells(paths: string[], options: ReadOptions, size?: DeltaSize): Promise<Cell[]> {
  const cells = new Map<string, Cell>()
  for await (const turn of readCases(paths, options)) {
    const format = turn.options.format.id
    const cell = cells.get(format) ?? { format, workload: 'transcripts', size: size ?? 'recorded', turns: [] }
    cells.set(format, cell)
    cell.turns.push(deliveryOf(turn, size))
  }
  if (cells.size === 0) throw new Error(`no turns to time in ${paths.join(', ')}`)
  return [...cells.values()]
}

function deliveryOf({ options, text, chunks, finishReason, expect }: Case, size?: DeltaSize): Delivery {
  const pieces = (size ? undefined : chunks) ?? cutIntoTokens(options.format, text)
  return { options, ...deliver(pieces, size ?? 'token'), finishReason, expect }
}

const heading = ['format', 'workload', 'deltas', 'µs/turn', 'ns/delta', 'MB/s', 'x baseline']

function row({ format, workload, turns, deltas, bytes, ns, baselineNs }: Timing): string[] {
  const perDelta = (figure: string) => (deltas > 0 ? figure : '-')
  return [
    inert(format),
    workload,
    String(deltas),
    (ns / turns / 1000).toFixed(1),
    perDelta((ns / deltas).toFixed(0)),
    ((bytes / ns) * 1000).toFixed(0),
    perDelta((ns / baselineNs).toFixed(2)),
  ]
}
