import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'

test("the openai SDK's objects are accepted with no casts", () => {
  const flags =
    '--ignoreConfig --noEmit --strict --skipLibCheck --allowImportingTsExtensions --target es2023 --types node'
  const tsc = spawnSync(process.execPath, [
    'node_modules/typescript/bin/tsc',
    ...flags.split(' '),
    'test/stream/sdk-types.ts',
  ])
  expect([String(tsc.stdout), tsc.status]).toEqual(['', 0])
})
