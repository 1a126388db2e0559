/** Starts a Valkey on loopback, which keeps nothing on disk and ends with this process. */
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { freePort } from '../server/processes.mjs'

/** It has characters that an address must escape. */
export const PASSWORD = 'open/sesame#42'

/** `programs` is the folder of valkey-server and valkey-cli. */
export async function startValkey(programs, port = undefined) {
  port ??= await freePort()
  const settings = ['--port', port, '--bind', '127.0.0.1', '--save', '', '--requirepass', PASSWORD]
  const child = spawn(join(programs, 'valkey-server'), settings, { stdio: 'ignore' })
  process.on('exit', () => child.kill('SIGKILL'))
  const login = ['-p', port, '--pass', PASSWORD, '--no-auth-warning']
  const cli = async (...words) =>
    (await promisify(execFile)(join(programs, 'valkey-cli'), [...login, ...words])).stdout.trim()
  while ((await cli('ping').catch(() => '')) !== 'PONG') {
    if (child.exitCode !== null) throw new Error('Valkey did not start.')
    await sleep(20)
  }
  const stop = () => once(child.kill('SIGKILL') && child, 'exit')
  return { child, port, cli, stop, url: `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}` }
}
