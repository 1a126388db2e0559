// Text that no model wrote, from the installed packages, must come through as it is.
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { spellings } from '../../src/catalog/detect.ts'
import { collect } from '../../src/index.ts'
import { eventsOf, tool } from './support.ts'

const root = fileURLToPath(new URL('../../node_modules/', import.meta.url))
const KINDS = { prose: /LICEN[SC]E[^/]*$|\.txt$/i, Markdown: /\.md$/, JSON: /\.json$/, code: /\.[cm]?[jt]s$/ }
const SIZES = { prose: 2e5, Markdown: 2e6, JSON: 1e6, code: 2e6 }
const paths = readdirSync(root, { recursive: true })
  .filter((path) => !path.startsWith('.'))
  .sort()

/** Files from all over the tree, until there is enough. One with a model's markup in it is no ordinary text. */
function* textsOf(kind) {
  const all = paths.filter((path) => KINDS[kind].test(path))
  let size = 0
  for (let step = 0; step < all.length && size < SIZES[kind]; step++) {
    const path = join(root, all[(step * 7919) % all.length])
    if (!statSync(path).isFile()) continue
    const text = readFileSync(path, 'utf8').slice(0, 20_000).trim()
    if (text === '' || spellings.some(({ markers }) => markers.some((marker) => text.includes(marker)))) continue
    size += text.length
    yield text
  }
  expect(size).toBeGreaterThanOrEqual(SIZES[kind])
}

/** Tools under the names that stand where a tool's would, with the keys that stand where its arguments' would. */
function toolsIn(text) {
  const found = (pattern) => [...new Set(text.match(pattern))].slice(0, 30)
  const properties = Object.fromEntries(found(/(?<=[(,] ?)\w+(?==)/g).map((key) => [key, {}]))
  return ['run', ...found(/(?<="name": ?")[^"]+|(?<=<)\w+|\b\w+(?=[({])/g)].map((name) => tool(name, properties))
}

const formats = spellings.filter(({ call }) => call)
const bare = formats.filter(
  ({ id, variant }) => ['llama-3', 'xlam'].includes(id) || ['qwen2.5-coder', 'llama4'].includes(variant),
)

it.each(Object.keys(KINDS))(
  'real %s gives no call and no changed text',
  (kind) => {
    let turn = 0
    for (const text of textsOf(kind)) {
      const tools = toolsIn(text)
      for (const format of [formats[turn % formats.length], bare[turn++ % bare.length]]) {
        const { content, toolCalls, cutCall } = collect(eventsOf(format, text.match(/.{1,61}/gs), { tools }))
        const isSame = content === text && toolCalls.length === 0 && cutCall === undefined
        if (!isSame)
          expect.soft([toolCalls, content], `${format.variant ?? format.id}: ${text.slice(0, 80)}`).toEqual([[], text])
      }
    }
  },
  120_000,
)
