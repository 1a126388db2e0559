import { build } from 'esbuild'
import { expect, test } from 'vitest'

/** The packages, by default Hugging Face's, that a module reaches through imports of these kinds. */
async function reached(entry, kinds, prefix = '@huggingface/') {
  const options = { entryPoints: [entry], bundle: true, write: false, metafile: true, packages: 'external' }
  const { inputs } = (await build({ ...options, format: 'esm', platform: 'node' })).metafile
  const files = new Set([entry])
  for (const file of files) {
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kinds.includes(kind)) files.add(path)
  }
  return [...files].filter((file) => file.startsWith(prefix)).sort()
}

test('importing unbraid loads no Hugging Face package', async () => {
  expect(await reached('src/index.ts', ['import-statement', 'dynamic-import'])).toEqual([])
})

test("importing unbraid/tokens leaves the Hub's client until it is needed", async () => {
  expect(await reached('src/tokens/index.ts', ['import-statement'])).toEqual(['@huggingface/tokenizers'])
})

test('unbraid/in-process and unbraid/tokens need nothing of Node until a folder is read', async () => {
  expect(await reached('src/adapters/index.ts', ['import-statement'], 'node:')).toEqual([])
  expect(await reached('src/adapters/index.ts', ['import-statement', 'dynamic-import'], 'node:')).not.toEqual([])
})
