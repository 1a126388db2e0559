/** The second half of the build, after tsc: the two things that must be single files, and the inspector's advice. */
import { copyFile, readFile, writeFile } from 'node:fs/promises'
import { build } from 'esbuild'

/** Leaves each `import()` to load tsc's output, so that the bundle holds only what `unbraid parse` needs. */
const otherCommandsStayApart = {
  name: 'other-commands-stay-apart',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path }) => {
      if (kind === 'dynamic-import') return { path: path.replace(/ts$/, 'js'), external: true }
    })
  },
}

// To find and load the modules of the parser and of commander one by one takes longer than to start Node.
const licence = await readFile(new URL('LICENSE', import.meta.resolve('commander')), 'utf8')
await build({
  entryPoints: ['src/cli/main.ts'],
  outfile: 'dist/src/cli/unbraid.cjs',
  bundle: true,
  minify: true,
  footer: { js: `/* Includes commander.\n${licence}*/` },
  platform: 'node',
  define: { 'import.meta.url': '__filename' },
  plugins: [otherCommandsStayApart],
})

const page = 'src/inspect/page'
await build({ entryPoints: [`${page}/main.ts`], outfile: `dist/${page}/bundle.js`, bundle: true, minify: true })
await build({ entryPoints: [`${page}/style.css`], outfile: `dist/${page}/bundle.css`, bundle: true, minify: true })
await copyFile(`${page}/body.html`, `dist/${page}/body.html`)

// What each diagnostic means, and what to do about it, is written only in the manual.
const [diagnostics] = (await readFile('docs/diagnostics.md', 'utf8')).match(/^## Diagnostics\r?$.*?^## /ms)
const rows = diagnostics.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1').matchAll(/^\| (`.+?`) \| (.+?) \| (.+) \|/gm)
const advice = [...rows].flatMap(([, codes, meaning, remedy]) =>
  codes.match(/[\w-]+/g).map((code) => [code, { meaning, remedy }]),
)
await writeFile('dist/src/inspect/advice.json', JSON.stringify(Object.fromEntries(advice)))
