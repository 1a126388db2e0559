import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { unbraid } from '../cli/run.ts'
import { filesIn, pages, proseOf, read, rowsOf } from './pages.ts'

const quoted = (text) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code)

describe('codes', () => {
  const source = filesIn('src', '.ts').map(read).join('\n')
  const unions = source.match(/type \w+Code =(\s*\|? '[\w-]+')+/g).join()
  const uses = /(?:\bcode(?::| =) |StreamError\((?:\w+, )?|\b(?:add|warn|report)\()\s*'([a-z-]+)'/g
  const found = [...unions.matchAll(/'([\w-]+)'/g), ...source.matchAll(uses)]
  const codes = [...new Set(found.map(([, code]) => code))]
  const indexed = quoted(proseOf('docs/diagnostics.md'))

  test('are found in every layer', () => {
    const samples = ['cut-call', 'json-fallback', 'resent', 'unreadable', 'engine-parses', 'request-too-large']
    expect(codes).toEqual(expect.arrayContaining(samples))
  })

  test('are all in docs/diagnostics.md', () => {
    expect(codes.filter((code) => !indexed.includes(code))).toEqual([])
  })

  test('each have a row that says what to do', () => {
    const rows = pages.flatMap(rowsOf).filter((cells) => cells.at(-1) !== '')
    const explained = rows.flatMap((cells) => cells.slice(0, -1).flatMap(quoted))
    expect(codes.filter((code) => !explained.includes(code))).toEqual([])
  })

  test('leave docs/diagnostics.md when they leave the source', () => {
    const listed = indexed.filter((name) => /^[a-z]+(-[a-z]+)+$/.test(name))
    expect(listed.filter((code) => !source.includes(`'${code}'`))).toEqual([])
  })
})

test('the table of formats is that of the catalog', () => {
  const rows = rowsOf('docs/formats.md').filter(([id]) => id.startsWith('`'))
  expect(rows.map(([id, models, aliases]) => [quoted(id), models, quoted(aliases)])).toEqual(
    JSON.parse(unbraid(['formats', '--json']).stdout).map(({ id, models, aliases }) => [
      [id],
      models.join('; '),
      aliases,
    ]),
  )
})

test('docs/server.md has the flags of `unbraid serve`, and no others', () => {
  const flagsIn = (text) => new Set(text.match(/--[a-z-]+/g).filter((flag) => !/^--(help|no-|config)/.test(flag)))
  const listed = rowsOf('docs/server.md').flatMap(([first]) => quoted(first))
  expect(flagsIn(listed.join())).toEqual(flagsIn(unbraid(['help', 'serve']).stdout))
})

test.each([...pages, 'CHANGELOG.md'])('%s has no marks of a merge', (page) => {
  expect(read(page)).not.toMatch(/^(<{7}|={7}|>{7})/m)
})

test('the README lists every page', () => {
  expect(filesIn('docs', '.md').filter((page) => !read('README.md').includes(`](${page})`))).toEqual([])
})

test.each(pages)('every link in %s leads somewhere', (page) => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/^#+ |[^\w -]/g, '')
      .replaceAll(' ', '-')
  const links = [...proseOf(page).matchAll(/(?:\]\(|\bsrc(?:set)?=")(?!https?:)([^)"\s]+)/g)].map(([, link]) => link)
  const broken = links.filter((link) => {
    const [path, anchor] = link.split('#')
    const target = path ? join(dirname(page), path) : page
    if (!existsSync(target)) return true
    return (
      anchor &&
      !proseOf(target)
        .match(/^#+ .*/gm)
        .map(anchorOf)
        .includes(anchor)
    )
  })
  expect(broken).toEqual([])
})
