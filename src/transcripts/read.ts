import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { checkOptions } from '../options/index.ts'
import type { Case } from './case.ts'
import { complain, READ_OPTIONS, type ReadOptions } from './read-options.ts'
import { casesIn, readSegments } from './segments.ts'

/** Whether a file's name says that it holds cases. */
export function isTranscriptFile(name: string): boolean {
  return /\.(?:jsonl|ndjson|json|sse)$/i.test(name)
}

/**
 * The cases in files, folders and standard input (`-`), one at a time.
 * A file holds JSON Lines, a JSON array of cases, or an event stream as `curl -N` saves it.
 */
export function readCases(paths: string | readonly string[], options?: ReadOptions): AsyncGenerator<Case> {
  return casesAt(paths, checkOptions(options, READ_OPTIONS))
}

/** `readCases`, for options that have been checked. */
export async function* casesAt(paths: string | readonly string[], options: ReadOptions): AsyncGenerator<Case> {
  for (const path of await listFiles(paths, options)) {
    try {
      for await (const segment of readSegments(path)) yield* casesIn(segment, path, options)
    } catch (error) {
      complain(path, error, options)
    }
  }
}

/** `paths`, with each folder replaced by the transcript files under it, in order of name. */
export async function listFiles(paths: string | readonly string[], options: ReadOptions = {}): Promise<string[]> {
  const found = new Set<string>()
  async function addUnder(folder: string): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true })
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue
      if (entry.isDirectory()) await addUnder(join(folder, entry.name))
      else if (isTranscriptFile(entry.name)) found.add(join(folder, entry.name))
    }
  }
  for (const path of [paths].flat()) {
    try {
      if (path !== '-' && (await stat(path)).isDirectory()) await addUnder(path)
      else found.add(path)
    } catch (error) {
      complain(path, error, options)
    }
  }
  return [...found]
}
