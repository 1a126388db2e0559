/** Loaded into a process under test, so that it reports its own use of the machine. */
process.on('message', ({ collect }) => {
  if (collect) globalThis.gc()
  const { user, system } = process.cpuUsage()
  const { rss, heapUsed, external } = process.memoryUsage()
  const sockets = process.getActiveResourcesInfo().filter((kind) => kind === 'TCPSocketWrap').length
  process.send({ cpuSeconds: (user + system) / 1e6, rss, live: heapUsed + external, sockets })
})
process.channel.unref()
