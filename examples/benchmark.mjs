/**
 * Times the parser on transcripts in your own process, as a start for a comparison of your own:
 * node examples/benchmark.mjs [PATH]. For careful figures, use `unbraid bench PATH`.
 */
import { createParser } from 'unbraid'
import { readCases } from 'unbraid/replay'

const ROUNDS = 200

const turns = []
for await (const { options, text, chunks, finishReason } of readCases(process.argv[2] ?? 'fixtures/qwen3')) {
  turns.push({ options, finishReason, deltas: chunks ?? text.match(/.{1,4}/gsu) ?? [] })
}

function timeRound() {
  const start = process.hrtime.bigint()
  for (const { options, deltas, finishReason } of turns) {
    const parser = createParser(options)
    for (const delta of deltas) parser.push(delta)
    parser.end(finishReason)
  }
  return Number(process.hrtime.bigint() - start)
}

const best = Math.min(...Array.from({ length: ROUNDS }, timeRound))
const count = turns.flatMap(({ deltas }) => deltas).length
console.log(
  `${turns.length} turns, ${count} deltas: ${Math.round(best / count)} ns a delta in the best of ${ROUNDS} rounds`,
)
