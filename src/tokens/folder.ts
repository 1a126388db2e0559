/** The part of loading that needs Node. package.json has bundlers for browsers leave it out. */
import { readFile, stat } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { ModelError } from './errors.ts'
import { FILES, isHubId, type Place } from './place.ts'

/** A folder, that of a tokenizer's file or, where there is neither, that of a Hub model in the cache. */
export async function folderOf(source: string, revision: string): Promise<Place> {
  const found = await stat(source).catch(() => undefined)
  if (!found && !isHubId(source)) {
    throw new ModelError(`${source} is neither a folder that holds tokenizer.json nor a Hub id such as owner/model`)
  }
  const isFile = found?.isFile() ?? false
  const local = isFile ? dirname(source) : source
  const folder = found ? local : await (await import('./hub.ts')).snapshot(source, revision, Object.values(FILES))
  return {
    name: found ? resolve(folder) : source,
    pathOf: (file) => (isFile && file === FILES.tokenizer ? source : join(folder, file)),
    read: (path) =>
      readFile(path).catch((error) => {
        if (error.code !== 'ENOENT') throw error
        return undefined
      }),
  }
}
