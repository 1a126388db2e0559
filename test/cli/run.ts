import { spawn, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'

const BIN = 'dist/src/cli/unbraid.cjs'
const { FORCE_COLOR, NO_COLOR, ...plainEnv } = process.env

/** Runs the built command to its end. */
export function unbraid(args: string[], input: string | Buffer = '', env = {}) {
  return spawnSync(process.execPath, [BIN, ...args], { input, encoding: 'utf8', env: { ...plainEnv, ...env } })
}

/** Starts the built command, and ends it with the test. */
export function start(args: string[]) {
  const child = spawn(process.execPath, [BIN, ...args], { env: plainEnv })
  child.stdout.setEncoding('utf8')
  onTestFinished(() => void child.kill())
  return child
}

/** A folder that lasts for one test. */
export function scratch(files: Record<string, string | Buffer> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'unbraid-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return folder
}

/** A file that lasts for one test. */
export const saved = (name: string, content: string | Buffer) => join(scratch({ [name]: content }), name)

/** JSON Lines. */
export const lines = (...values: unknown[]) => values.map((value) => `${JSON.stringify(value)}\n`).join('')
