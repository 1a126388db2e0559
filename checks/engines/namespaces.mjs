/** Each setup runs in namespaces of its own, with a network of nothing but loopback. It stays up until `down`. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, openSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { folderOf, LAB, SHARED } from './paths.mjs'

/** The id of the process that holds a setup's namespaces, if it is up. Its folder tells it from a reuse of that id. */
export function holderOf(name) {
  try {
    const pid = Number(readFileSync(join(folderOf(name), 'pid'), 'utf8'))
    return readlinkSync(`/proc/${pid}/cwd`) === folderOf(name) ? pid : undefined
  } catch {
    return undefined
  }
}

function begin(name) {
  const cwd = folderOf(name)
  rmSync(cwd, { recursive: true, force: true })
  mkdirSync(cwd, { recursive: true })
  const log = openSync(join(cwd, 'log'), 'a')
  const isolation = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child']
  const host = [process.execPath, join(import.meta.dirname, 'host.mjs'), name]
  const options = { cwd, env: { ...process.env, SHARED }, detached: true, stdio: ['ignore', log, log] }
  const holder = spawn('nice', ['unshare', ...isolation, ...host], options)
  holder.unref()
  writeFileSync(join(cwd, 'pid'), String(holder.pid))
}

/** Starts a setup unless it is up, and waits until it is ready. */
export async function up(name) {
  if (!existsSync(join(LAB, 'models'))) throw new Error('Install the engines first: bash checks/engines/install.sh')
  if (!holderOf(name)) begin(name)
  while (!existsSync(join(folderOf(name), 'ready'))) {
    if (!holderOf(name)) throw new Error(`${name} did not start. See ${join(folderOf(name), 'log')}`)
    await sleep(100)
  }
}

export function down(name) {
  const pid = holderOf(name)
  if (pid) process.kill(pid, 'SIGKILL')
}

/** Runs a command on a setup's network, and gives its exit status. Commands take turns, as the model has one script. */
async function inside(name, command) {
  const enter = ['nsenter', '--target', String(holderOf(name)), '--user', '--net', '--preserve-credentials']
  const child = spawn('flock', [join(folderOf(name), 'lock'), ...enter, ...command], { stdio: 'inherit' })
  return (await once(child, 'exit'))[0] ?? 1
}

/** Setups that were started only for this command. */
const borrowed = new Set()
process.on('exit', () => borrowed.forEach(down))
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

/** Runs a command on a setup's network, and leaves the setup up or down, as it was. */
export async function visit(name, command) {
  if (!holderOf(name)) borrowed.add(name)
  await up(name)
  const status = await inside(name, command)
  if (borrowed.delete(name)) down(name)
  return status
}
