import { readdirSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { formats } from '../../src/index.ts'
import { loadTests } from '../../src/replay/index.ts'

const tests = await loadTests('fixtures', { allSplits: true })

test('every format has a folder of fixtures', () => {
  expect(readdirSync('fixtures').sort()).toEqual([...formats.map(({ id }) => id), 'README.md'].sort())
})

describe('reads the same at every split', () => {
  for (const { name, run } of tests) test(name, run)
})
