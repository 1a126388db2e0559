/** Each parser that a cure names is one that the installed engine has. */
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { engineParsers } from '../../../dist/parsers/engine-parsers.js'
import { LAB } from '../paths.mjs'

const source = (engine, path) => readFileSync(join(LAB, engine, 'lib/python3.12/site-packages', engine, path), 'utf8')
const ofDynamo = (kind) =>
  execFileSync(join(LAB, 'vllm/bin/python'), [
    '-Bc',
    `import json, dynamo._core as core; print(json.dumps(core.get_${kind}_parser_names()))`,
  ]).toString()

/** Texts that quote each name of a parser for calls, and for reasoning. Ollama keeps no such list. */
const lists = {
  vllm: [source('vllm', 'tool_parsers/__init__.py'), source('vllm', 'reasoning/__init__.py')],
  sglang: ['function_call/parser_names.py', 'parser/reasoning_parser_names.py'].map((at) =>
    source('sglang', `srt/${at}`),
  ),
  dynamo: [ofDynamo('tool'), ofDynamo('reasoning')],
}

const named = Object.values(engineParsers).flatMap((byEngine) =>
  Object.keys(lists).flatMap((engine) => (byEngine[engine] ?? []).map((name, kind) => ({ engine, kind, name }))),
)
assert.deepEqual(
  named.filter(({ engine, kind, name }) => !lists[engine][kind].includes(`"${name}"`)),
  [],
)
console.log(`The engines have all ${named.length} parsers that cures name.`)
