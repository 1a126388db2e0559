// Serves the protocol of ../driver.mjs for a parser that runs on Node.
import { createInterface } from 'node:readline'
import { cpuTime } from '../../measure.mjs'

/** A turn of a new kind can make V8 compile anew, which would otherwise fall into the samples. */
const WARM_UP_NS = 100e6

/** Thrown by a driver whose checking run has used up its time. */
export class OverCap extends Error {}

/** `prepare(turn)` returns `{ run, read }`: one gives the size of the output, the other `(capNs)` its message too. */
export async function serve(prepare) {
  let loaded

  async function answer({ turn, capNs, runs }) {
    if (turn) loaded = prepare(turn)
    const start = cpuTime()
    if (turn) {
      const checked = { ...(await loaded.read(capNs)), ns: cpuTime() - start }
      while (cpuTime() - start < WARM_UP_NS) await loaded.run()
      return checked
    }
    let size
    for (let run = 0; run < runs; run++) {
      size = loaded.run()
      if (size instanceof Promise) size = await size
    }
    return { size, ns: (cpuTime() - start) / runs }
  }

  const failure = (error) => (error instanceof OverCap ? { overCap: true } : { error: String(error) })
  console.log(JSON.stringify({ ready: true }))
  for await (const line of createInterface(process.stdin)) {
    console.log(JSON.stringify(await answer(JSON.parse(line)).catch(failure)))
  }
}
