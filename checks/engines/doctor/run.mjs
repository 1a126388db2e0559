/** run.mjs [PATTERN...] [-v]: runs `unbraid doctor` on real engines, healthy and broken, and checks what it blames. */
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { visit } from '../namespaces.mjs'
import { LAB } from '../paths.mjs'
import { judge } from './judge.mjs'
import { pick } from './pick.mjs'
import { doctorSetups } from './setups.mjs'

const { names, verbose } = pick(Object.keys(doctorSetups))
mkdirSync(join(LAB, 'results'), { recursive: true })

for (const name of names) {
  const began = Date.now()
  const out = join(LAB, 'results', `${name}.json`)
  const status = await visit(name, [process.execPath, join(import.meta.dirname, 'visit.mjs'), name, out, '--json'])
  const report = JSON.parse(readFileSync(out, 'utf8') || 'null')
  judge(name, { status: 0, ...doctorSetups[name] }, { report, status, began }, { verbose })
}
