/** Runs the scenario suite as each real chat template spells it: node checks/replay/templates.mjs FOLDER */
import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { checkFormat, scenarioCases } from 'unbraid/replay'

const folder = process.argv[2]
const names = readdirSync(folder).filter((name) => name.endsWith('.jinja'))
assert.ok(names.length > 0, `${folder} holds no templates`)

for (const name of names) {
  const [format] = name.split('--')
  const chatTemplate = readFileSync(join(folder, name), 'utf8')
  const spelled = (await scenarioCases(format, { chatTemplate })).length - (await scenarioCases(format)).length
  assert.ok(spelled >= 30, `${name} spelled only ${spelled} scenarios`)
  await checkFormat(format, { chatTemplate })
  console.log(`${name}: ${spelled} scenarios pass`)
}
