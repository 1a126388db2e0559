/** The CPU time and memory of a program with all its processes and threads, less those that are its engine. */
import { spawn } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { LAB } from '../../checks/engines/paths.mjs'

const read = (pid, file) => readFileSync(`/proc/${pid}/${file}`, 'utf8')
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)

function familyOf(root) {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name))
  const childrenOf = Object.fromEntries(pids.map((pid) => [pid, []]))
  for (const pid of pids) childrenOf[/PPid:\s+(\d+)/.exec(read(pid, 'status'))[1]]?.push(pid)
  const withChildren = (pid) => [pid, ...childrenOf[pid].flatMap(withChildren)]
  return withChildren(root)
}

/** Linux has a clock for each process, which counts threads that have ended too. Node cannot read it. */
const CLOCKS = `import sys, time
for _ in sys.stdin: print(sum(time.clock_gettime_ns(~int(pid) << 3 | 2) for pid in sys.argv[1:]), flush=True)`

/** For a program that has started all its processes. `engine` matches the command line of those that do not count. */
export function usageOf(root, engine) {
  const counted = familyOf(root).filter((pid) => !engine?.test(read(pid, 'cmdline')))
  const clocks = spawn(join(LAB, 'tools/bin/python'), ['-c', CLOCKS, ...counted], {
    stdio: ['pipe', 'pipe', 'inherit'],
  })
  const readings = createInterface(clocks.stdout)[Symbol.asyncIterator]()
  return {
    async cpuMs() {
      clocks.stdin.write('\n')
      return (await readings.next()).value / 1e6
    },
    residentKb: () => sum(counted.map((pid) => Number(/RssAnon:\s+(\d+)/.exec(read(pid, 'status'))[1]))),
  }
}
