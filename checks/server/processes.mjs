/** Starts the programs that the checks and the benchmark need, on loopback, and ends them with this process. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

export const BIN = new URL('../../dist/src/cli/unbraid.cjs', import.meta.url).pathname
const running = new Set()
process.on('exit', () => {
  for (const child of running) child.kill(child.spawnfile.endsWith('nginx') ? 'SIGTERM' : 'SIGKILL')
})

for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

/** A port that nothing listens on. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** Starts a program, and waits until `route` answers on its port. `log` has the end of what it has written. */
export async function start(command, args, port, { ipc = false, route = '/health', seconds = 60, onLog } = {}) {
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'pipe', ...(ipc ? ['ipc'] : [])] })
  running.add(child)
  const exited = once(child, 'exit').finally(() => running.delete(child))
  const program = {
    child,
    port,
    url: `http://127.0.0.1:${port}`,
    log: '',
    /** Gives the exit status. */
    async stop() {
      if (child.connected) child.disconnect()
      child.kill('SIGTERM')
      return (await exited)[0]
    },
  }
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      program.log = (program.log + text).slice(-100_000)
      onLog?.(text)
    })
  }
  for (let tries = 0; tries < seconds * 20 && running.has(child); tries++) {
    const response = await fetch(program.url + route).catch(() => undefined)
    await response?.text()
    if (response?.ok) return program
    await sleep(50)
  }
  throw new Error(`${command} did not start:\n${program.log}`)
}

/** Starts a Node program that takes `--port`. Its `gauge()` gives its CPU time, memory and sockets. */
export async function startNode(args, port = undefined) {
  port ??= await freePort()
  const gauge = new URL('gauge.mjs', import.meta.url).href
  const flags = ['--expose-gc', '--import', gauge]
  const program = await start(process.execPath, [...flags, ...args, '--port', String(port)], port, { ipc: true })
  program.gauge = async (asked = {}) => {
    program.child.send(asked)
    return (await once(program.child, 'message'))[0]
  }
  return program
}

/** Starts `unbraid serve`. */
export function startProxy(upstream, flags = [], port = undefined) {
  return startNode([BIN, 'serve', '--upstream', upstream, ...flags], port)
}
