// The flags by which the parser's benchmarks are narrowed.
import { Command, Option } from 'commander'
import { mainFormats } from '../dist/parsers/index.js'
import { resolveFormat } from '../dist/src/catalog/index.js'
import { textSets } from '../dist/src/cli/bench/texts.js'
import { deltaSizes, workloads } from '../dist/src/cli/bench/workloads.js'

export const sizeNames = Object.keys(deltaSizes)

/** A command that takes the shared flags. */
export function benchCommand(description) {
  return new Command()
    .description(description)
    .option('-f, --format <ids...>', 'only these formats')
    .addOption(new Option('-w, --workload <names...>', 'only these').choices(workloads.map(({ name }) => name)))
    .addOption(new Option('-s, --size <names...>', 'only these sizes of delta').choices(sizeNames))
    .addOption(new Option('--texts <set>', 'held-out, or with --quick tuning').choices(Object.keys(textSets)))
    .option('-q, --quick', 'fewer rounds, and no 2 MB file')
}

/** What the shared flags select. */
export function selection({ format, workload, size, quick, texts = quick ? 'tuning' : 'held-out' }) {
  return {
    formats: format?.map((id) => resolveFormat({ format: id })) ?? mainFormats,
    workloads: workloads.filter(({ name }) => workload?.includes(name) ?? !(quick && name === 'file-2m')),
    sizes: size ?? sizeNames,
    textSet: texts,
    texts: textSets[texts],
  }
}
