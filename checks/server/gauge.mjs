/** Loaded into a process under test, so that it reports its own use of the machine. */
import { monitorEventLoopDelay } from 'node:perf_hooks'

const delays = monitorEventLoopDelay({ resolution: 1 })

/** With `watch`, the next report has the longest stall since this one. */
process.on('message', ({ collect, watch }) => {
  const stallMs = delays.max / 1e6
  delays.disable()
  if (collect) globalThis.gc()
  const { user, system } = process.cpuUsage()
  const { rss, heapUsed, external } = process.memoryUsage()
  const sockets = process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length
  const peak = process.resourceUsage().maxRSS * 1024
  process.send({ cpuSeconds: (user + system) / 1e6, rss, peak, live: heapUsed + external, sockets, stallMs })
  delays.reset()
  if (watch) delays.enable()
})
process.channel.unref()
