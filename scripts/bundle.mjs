/** The second half of the build, after tsc: the two things that must be single files. */
import { copyFile, readFile, rename, writeFile } from 'node:fs/promises'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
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

/** To find, load and compile the modules of the parser and of commander takes twice as long as to start Node. */
async function bundleCommand(folder) {
  const licence = await readFile(new URL('LICENSE', import.meta.resolve('commander')), 'utf8')
  const { outputFiles } = await build({
    entryPoints: ['src/cli/main.ts'],
    write: false,
    bundle: true,
    minify: true,
    platform: 'node',
    format: 'esm',
    define: { 'import.meta.url': 'launcherPath' },
    plugins: [otherCommandsStayApart, lazyBuiltins],
  })
  // Only a script can be given bytecode, and a script has no `import`, so the launcher lends its own.
  const body = outputFiles[0].text.replace(/\bimport\(/g, 'importModule(')
  const source = `(function (launcherPath, importModule) {'use strict';${body}})\n/* Includes commander.\n${licence}*/`
  await replace(`${folder}/main.bundle.js`, source)
  await replace(`${folder}/main.bytecode`, bytecodeOf(source))
  await replace(`${folder}/unbraid.cjs`, await readFile(new URL('unbraid.cjs', import.meta.url)), 0o755)
}

/** V8 would otherwise compile each function only when it is first called. */
function bytecodeOf(source) {
  setFlagsFromString('--no-lazy')
  const script = new Script(source)
  setFlagsFromString('--lazy')
  return script.createCachedData()
}

/** In one step, since V8 trusts bytecode not to be half written. */
async function replace(path, content, mode) {
  await writeFile(`${path}.${process.pid}`, content, { mode })
  await rename(`${path}.${process.pid}`, path)
}

async function bundlePage(page) {
  await build({ entryPoints: [`${page}/main.ts`], outfile: `dist/${page}/bundle.js`, bundle: true, minify: true })
  await build({ entryPoints: [`${page}/style.css`], outfile: `dist/${page}/bundle.css`, minify: true })
  await copyFile(`${page}/body.html`, `dist/${page}/body.html`)
}

await Promise.all([bundleCommand('dist/src/cli'), bundlePage('src/inspect/page')])
