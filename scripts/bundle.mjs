/** The second half of the build, after tsc: the two things that must be single files. */
import { copyFile } from 'node:fs/promises'
import { build } from 'esbuild'

const page = 'src/replay/inspect/page'

/** Leaves each `import()` to load tsc's output, except that of `unbraid parse`, whose start-up time counts. */
const otherCommandsStayApart = {
  name: 'other-commands-stay-apart',
  setup({ onResolve }) {
    onResolve({ filter: /^\..*\.ts$/ }, ({ kind, path }) =>
      kind === 'dynamic-import' && path !== './parse.ts'
        ? { path: path.replace(/ts$/, 'js'), external: true }
        : undefined,
    )
  },
}

await Promise.all([
  // Node takes longer to load the parser's many small modules than `unbraid parse` takes to run.
  build({
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/src/cli/main.js',
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    plugins: [otherCommandsStayApart],
  }),
  build({ entryPoints: [`${page}/main.ts`], outfile: `dist/${page}/bundle.js`, bundle: true, minify: true }),
  build({ entryPoints: [`${page}/style.css`], outfile: `dist/${page}/bundle.css`, minify: true }),
])
await copyFile(`${page}/body.html`, `dist/${page}/body.html`)
