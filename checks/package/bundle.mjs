// In the current project, a bundle of the core and one format works, and holds no other family.
import assert from 'node:assert/strict'
import { basename } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'esbuild'

const contents = `
  import { parse } from 'unbraid/core'
  import { qwen3 } from 'unbraid/formats/qwen3'
  export default parse('<think>Easy.</think>408', { format: qwen3 }).content`

const { outputFiles, metafile } = await build({
  stdin: { contents, resolveDir: process.cwd() },
  bundle: true,
  minify: true,
  format: 'esm',
  write: false,
  metafile: true,
})
const [bundle] = outputFiles
const declarations = Object.keys(metafile.inputs).filter((path) => path.includes('/parsers/'))

assert.deepEqual(declarations.map((path) => basename(path)).sort(), ['qwen3.js', 'shared.js', 'siblings.js'])
assert.equal((await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`)).default, '408')
console.log(`The core with one format: ${gzipSync(bundle.contents, { level: 9 }).length} bytes, gzipped`)
