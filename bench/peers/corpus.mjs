// Scores the parsers on a corpus of transcripts, through the drivers that time them.
import { isRight } from '../../dist/src/cli/bench/time.js'
import { cutIntoTokens } from '../../dist/src/cli/bench/tokens.js'
import { deliver, splitStop } from '../../dist/src/cli/bench/workloads.js'
import { readCases } from '../../dist/src/transcripts/read.js'
import { CAP_NS } from './race.mjs'

/** Most peers parse no call unless its tool is declared, so a case that declares none is given the ones it calls. */
function toolsOf({ options, expect }) {
  const names = new Set(['unused', ...(expect.toolCalls ?? []).map(({ name }) => name)])
  const tools = options.tools ?? [...names].map((name) => ({ function: { name } }))
  return tools.map((tool) => ({ type: 'function', function: { parameters: { type: 'object' }, ...tool.function } }))
}

/** The protocol carries a start state and tools, and every turn ends with `stop`. */
function fitsProtocol({ options: { format, tools, startsIn, ...rest }, finishReason, expect }) {
  return expect && finishReason === 'stop' && Object.keys(rest).length === 0
}

async function passes(driver, delivery) {
  for (const parsers of driver.peer.parsers[delivery.options.format.id]) {
    const { outcome } = await driver.check(delivery, parsers, CAP_NS)
    if (outcome && isRight(delivery, outcome)) return true
  }
  return false
}

/** For each driver, the cases in formats that it reads, and how many it passes a token at a time and whole. */
export async function score(drivers, path, formats, onFailure) {
  const scores = Object.fromEntries(drivers.map(({ peer }) => [peer.name, { cases: 0, token: 0, whole: 0 }]))
  let leftOut = 0
  for await (const one of readCases(path)) {
    const { format } = one.options
    if (!formats.includes(format)) continue
    if (!fitsProtocol(one)) {
      leftOut++
      continue
    }
    const [sent, stop] = splitStop(format, one.text)
    const tokens = cutIntoTokens(format, sent)
    const turn = { options: { ...one.options, tools: toolsOf(one) }, stop, expect: one.expect }
    for (const driver of drivers.filter(({ peer }) => peer.parsers[format.id])) {
      const tally = scores[driver.peer.name]
      tally.cases++
      for (const size of ['token', 'whole']) {
        if (await passes(driver, { ...turn, ...deliver(tokens.length > 0 ? tokens : [''], size) })) tally[size]++
        else onFailure?.(driver.peer.name, one.id, size)
      }
    }
  }
  return { scores, leftOut }
}
