/** Runs transcripts as tests, one for each case: node examples/replay.mjs [PATH] */
import { test } from 'node:test' // or 'vitest'
import { loadTests } from 'unbraid/replay'

for (const { name, run } of await loadTests(process.argv[2] ?? 'fixtures/harmony')) test(name, run)
