// The corpus passes with each format saved as JSON and read again: node checks/replay/as-json.mjs CORPUS
import assert from 'node:assert/strict'
import { defineFormat, formats } from 'unbraid'
import { replay } from 'unbraid/replay'

const copies = formats.map((format) => defineFormat(JSON.parse(JSON.stringify(format))))
const onResult = ({ case: { options } }) =>
  assert(copies.includes(options.format), 'A case ran in the built-in format.')
const { passed, failed } = await replay([process.argv[2]], { formats: copies, onResult })
console.log(`As JSON: ${passed} passed, ${failed} failed`)
assert(passed > 0 && failed === 0)
