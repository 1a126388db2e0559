/** The second half of the build, after tsc: the two things that must be single files. */
import { copyFile, readFile } from 'node:fs/promises'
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

/** Importing one of Node's modules loads all that it can export. This loads only what is used, when it is. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'builtin' }))
    onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `const load = () => process.getBuiltinModule('${path}')
        const lazy = new Proxy({}, { get: (_, key) => load()[key] })
        module.exports = Object.create(lazy)`,
    }))
  },
}

/** Finding and loading the modules of the parser and of commander takes longer than Node itself takes to start. */
async function bundleCommand() {
  const licence = await readFile(new URL('LICENSE', import.meta.resolve('commander')), 'utf8')
  await build({
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/src/cli/main.js',
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    footer: { js: `/* This file includes commander.\n${licence}*/` },
    plugins: [otherCommandsStayApart, lazyBuiltins],
  })
}

async function bundlePage(page) {
  await build({ entryPoints: [`${page}/main.ts`], outfile: `dist/${page}/bundle.js`, bundle: true, minify: true })
  await build({ entryPoints: [`${page}/style.css`], outfile: `dist/${page}/bundle.css`, minify: true })
  await copyFile(`${page}/body.html`, `dist/${page}/body.html`)
}

await Promise.all([bundleCommand(), bundlePage('src/replay/inspect/page')])
