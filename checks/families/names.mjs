// Every name that vLLM and SGLang give to a parser is that of a format, or is refused with a reason.
// Usage: node checks/families/names.mjs [VLLM_ENVIRONMENT SGLANG_ENVIRONMENT], which are folders in .cache/
import { resolveFormat } from 'unbraid'
import { report, run } from '../request/common.mjs'

const [vllm = 'vllm-requests', sglang = 'sglang-requests'] = process.argv.slice(2)

function faultIn(name) {
  try {
    resolveFormat({ format: name })
  } catch ({ message }) {
    if (!message.includes("is an engine's parser, but no format.")) return message
    console.log(message)
  }
  return undefined
}

const tables = {
  ...run(vllm, '../families/names.py', null, 'vllm'),
  ...run(sglang, '../families/names.py', null, 'sglang'),
}
report(
  Object.entries(tables).flatMap(([group, names]) => names.map((name) => ({ group, fault: faultIn(name) }))),
  'names known',
)
