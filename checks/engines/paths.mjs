/** Where things are, on disk and on a setup's own loopback. */
import { mkdirSync, readFileSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'

export const ROOT = resolve(import.meta.dirname, '../..')
export const BIN = join(ROOT, JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8')).bin.unbraid)
export const SHARED = resolve(process.env.SHARED ?? join(ROOT, '../shared'))

mkdirSync(join(ROOT, '.cache'), { recursive: true })
export const CACHE = realpathSync(join(ROOT, '.cache'))
export const LAB = join(CACHE, 'engines')

/** A setup's log, script and other files. */
export const folderOf = (name) => join(LAB, 'setups', name)

export const ENGINE_PORT = 8000
export const ENGINE = `http://127.0.0.1:${ENGINE_PORT}`
export const HOST_PORT = 7999
export const HOST = `http://127.0.0.1:${HOST_PORT}`
