import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import {
  downloadFile,
  getHFHubCachePath,
  getRepoFolderName,
  HUB_URL,
  HubApiError,
  listFiles,
  modelInfo,
} from '@huggingface/hub'
import { ModelError, messageOf } from './errors.ts'

/**
 * The folder in the Hub's cache that holds those of `files` that a model has. With `HF_HUB_OFFLINE`, or when the Hub
 * cannot be reached, it is the folder that an earlier run, or Python's client, left there.
 */
export async function snapshot(name: string, revision: string, files: string[]): Promise<string> {
  const cache = join(getHFHubCachePath(), getRepoFolderName({ name, type: 'model' }))
  const ref = join(cache, 'refs', revision)
  try {
    if (/^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? '')) throw new Error('HF_HUB_OFFLINE is set')
    const commit = await download(name, revision, files, cache)
    await save(ref, commit)
    return join(cache, 'snapshots', commit)
  } catch (cause) {
    const cached = join(cache, 'snapshots', (await readText(ref)) ?? revision)
    if (existsSync(cached)) return cached
    const refused = cause instanceof HubApiError && cause.statusCode < 500
    const hint = refused ? ' Check the name; a gated or private model needs HF_TOKEN.' : ''
    const message = `${name} is not a folder, is not cached, and cannot be fetched from the Hub (${messageOf(cause)}).`
    throw new ModelError(message + hint, { cause })
  }
}

/** The client's own `downloadFileToCacheDir` prints to standard output, and leaves nothing that is found offline. */
async function download(name: string, revision: string, files: string[], cache: string): Promise<string> {
  const hub = { hubUrl: (process.env.HF_ENDPOINT || HUB_URL).replace(/\/$/, ''), accessToken: await accessToken() }
  const { sha } = await modelInfo({ ...hub, name, revision, additionalFields: ['sha'] })
  if (!/^[\da-f]{40}$/.test(sha)) throw new Error('the Hub named no commit')
  const repo = { ...hub, repo: name, revision: sha }
  for await (const { path, size, oid = '' } of listFiles(repo)) {
    const target = join(cache, 'snapshots', sha, path)
    if (!files.includes(path) || existsSync(target)) continue
    const downloadInfo = { url: `${hub.hubUrl}/${name}/resolve/${sha}/${path}`, size, etag: oid }
    const bytes = await (await downloadFile({ ...repo, path, downloadInfo }))?.arrayBuffer()
    if (bytes?.byteLength !== size) throw new Error(`${path} did not arrive whole`)
    await save(target, new Uint8Array(bytes))
  }
  return sha
}

/** `HF_TOKEN`, else the token that `hf auth login` keeps beside the cache. */
async function accessToken(): Promise<string | undefined> {
  const { HF_TOKEN, HF_TOKEN_PATH, HF_HOME = dirname(getHFHubCachePath()) } = process.env
  return HF_TOKEN || (await readText(HF_TOKEN_PATH ?? join(HF_HOME, 'token')))
}

async function readText(path: string): Promise<string | undefined> {
  return (await readFile(path, 'utf8').catch(() => '')).trim() || undefined
}

/** Replicas that share a cache never see half a file. */
async function save(path: string, data: string | Uint8Array): Promise<void> {
  const partial = `${path}.${randomUUID()}.incomplete`
  await mkdir(dirname(path), { recursive: true })
  await writeFile(partial, data)
  await rename(partial, path)
}
