import { describe, expect, test } from 'vitest'
import { collect, parse } from '../../src/index.ts'
import { readCases } from '../../src/replay/index.ts'
import { realModel } from './models.ts'

const fixtures = []
for await (const fixture of readCases('fixtures')) fixtures.push(fixture)

/** Ids are minted anew on each run. */
const withoutIds = (message) => JSON.parse(JSON.stringify(message, (key, value) => (key === 'id' ? undefined : value)))

describe.each(['qwen3', 'gptoss'])('with the real %s vocabulary', (name) => {
  const model = realModel(name)

  test.each(fixtures)('$id reads the same as ids and as text', ({ options, text, finishReason }) => {
    const expected = withoutIds(parse(text, { ...options, finishReason }))
    const ids = model.encode(text)
    const promptIds = options.prompt && model.encode(options.prompt)
    for (const batches of [[ids], ids.map((id) => [id])]) {
      const parser = model.createParser({ ...options, prompt: undefined, promptIds })
      const events = [...batches.flatMap((batch) => parser.push(batch)), ...parser.end(finishReason)]
      expect(withoutIds(collect(events))).toEqual(expected)
    }
  })
})
