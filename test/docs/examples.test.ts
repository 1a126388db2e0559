import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { transform } from 'esbuild'
import { expect, test } from 'vitest'
import { blocksOf, filesIn, pages, read } from './pages.ts'

const node = (...args) => promisify(execFile)(process.execPath, args, { timeout: 50_000 })

/** `expression // → value`, with the comment on the same line or the next. */
const CLAIM = /^ *(?:console\.log\((.+)\)|([^\s/].*?))\s+\/\/ → (.+)$/gm

function isExpression(code) {
  try {
    return Boolean(new Function(`return async () => (${code})`))
  } catch {
    return false
  }
}

/** Runs a block as a module of the repository's root. A claim is checked if its value is code, not prose. */
async function run(code, loader = 'js') {
  const checked = code.replace(CLAIM, (line, logged, bare, value) =>
    [logged ?? bare, value].every(isExpression) ? `checkClaim(${logged ?? bare}, ${value})` : line,
  )
  const source = `import { deepStrictEqual as checkClaim } from 'node:assert'\n${checked}`
  await node('--input-type=module', '--eval', (await transform(source, { loader })).code)
}

const blocks = pages.flatMap(blocksOf).filter(({ info }) => info === 'js' || info === 'ts')

test.concurrent.each(blocks)('the code at $place runs', ({ code, info }) => run(code, info))

test.concurrent.each(filesIn('examples', '.mjs'))('%s runs', (path) => node(path))

test.concurrent.each(['1 + 1 // → 3', 'console.log([1]) // → [2]', 'await 1\n// → 2'])(
  'a false claim fails: %j',
  (code) => expect(run(code)).rejects.toThrow('AssertionError'),
)

test('the page on your own format shows the example as it is', () => {
  const shown = blocksOf('docs/own-format.md').map(({ code }) => code)
  expect(shown).toContain(read('examples/own-format.mjs').replace(/^\/\*\*.*\n/, ''))
})
