import { resolve } from 'node:path'
import { API, SymbolFlags } from 'typescript/sync'
import { afterAll, expect, test } from 'vitest'
import * as root from '../../src/index.ts'
import { pages, read } from './pages.ts'

const entries = Object.values(JSON.parse(read('package.json')).exports)
  .flatMap(({ types }) => types ?? [])
  .flatMap((path) => (path.includes('*') ? root.formats.map(({ id }) => path.replace('*', id)) : path))

const api = new API()
afterAll(() => api.close())

// The built declarations are what an editor shows.
const program = api.createProgram(
  entries.map((path) => resolve(path)),
  { noEmit: true },
)
const { checker } = program.getProject()

test.each(entries)('every name in %s has a doc comment', (path) => {
  const names = checker.getExportsOfModule(checker.getSymbolOfSourceFile(resolve(path)))
  const declared = (symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
  const bare = names.filter((symbol) => !declared(symbol).getDocumentationComment(checker))
  expect(names).not.toEqual([])
  expect(bare.map(({ name }) => name)).toEqual([])
})

test('the manual names every value that the root entry exports', () => {
  const manual = pages.map(read).join()
  expect(Object.keys(root).filter((name) => !new RegExp(`\\b${name}\\b`).test(manual))).toEqual([])
})
