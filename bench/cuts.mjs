// Stores how Qwen3's tokenizer cuts the words of the workloads. Run it after changing their texts or a format's markup.
import { writeFileSync } from 'node:fs'
import { mainFormats } from '../dist/parsers/index.js'
import { textSets } from '../dist/src/cli/bench/texts.js'
import { splitAtMarkers, wordsOf } from '../dist/src/cli/bench/tokens.js'
import { spell, workloads } from '../dist/src/cli/bench/workloads.js'
import { realDeltas } from './tokenizer.mjs'

const words = new Set()
for (const format of mainFormats) {
  for (const texts of Object.values(textSets)) {
    for (const workload of workloads) {
      const parts = splitAtMarkers(format, spell(format, workload, texts).text)
      for (const word of parts.filter((_, place) => place % 2 === 0).flatMap(wordsOf)) words.add(word)
    }
  }
}

const cuts = [...words].sort().map(realDeltas)
const lines = cuts.filter((tokens) => tokens.length > 1).map((tokens) => JSON.stringify(tokens))
writeFileSync(new URL('../src/cli/bench/cuts.json', import.meta.url), `[\n${lines.join(',\n')}\n]\n`)
console.log(`${lines.length} of ${words.size} words take more than one delta. Now format and build.`)
