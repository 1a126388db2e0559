import { readdirSync, readFileSync } from 'node:fs'

export const read = (path) => readFileSync(path, 'utf8')

export const filesIn = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`)

export const pages = ['README.md', 'CONTRIBUTING.md', ...filesIn('docs', '.md')]

const FENCED = /^( *)```(.*)\n([\s\S]*?)^\1```$/gm

export function blocksOf(page) {
  const text = read(page)
  return [...text.matchAll(FENCED)].map(({ 2: info, 3: code, index }) => ({
    place: `${page}:${text.slice(0, index).split('\n').length}`,
    info,
    code,
  }))
}

export const proseOf = (page) => read(page).replace(FENCED, '')

/** Every row of every table, as its cells. */
export function rowsOf(page) {
  const rows = proseOf(page).match(/^\|.*\|$/gm) ?? []
  return rows.map((row) =>
    row
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map((cell) => cell.trim()),
  )
}
