import { readFile } from 'node:fs/promises'

/** What a code means, and what to do about it. Names from code stand between backticks. */
export interface Advice {
  meaning: string
  remedy: string
}

/** The advice for each code. The build takes it from docs/diagnostics.md, which is the only place where it is written. */
export async function readAdvice(): Promise<Record<string, Advice>> {
  return JSON.parse(await readFile(new URL('./advice.json', import.meta.url), 'utf8'))
}
