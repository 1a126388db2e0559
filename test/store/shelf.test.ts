import fc from 'fast-check'
import { expect, test } from 'vitest'
import { writeJson } from '../../src/common/index.ts'
import { chat } from '../../src/store/chat.ts'
import { Keeper } from '../../src/store/keeper.ts'
import { Shelf } from '../../src/store/shelf.ts'

const room = { reserve: async () => {} }

function shelfOnMap() {
  const entries = new Map<string, string>()
  const backend = {
    read: async (keys) => keys.map((key) => (entries.has(key) ? Buffer.from(entries.get(key)) : undefined)),
    renew: async (keys) => keys.map((key) => entries.has(key)),
    write: async (written) => {
      for (const [key, text] of written) entries.set(key, text)
    },
  }
  return { entries, shelf: new Shelf(backend, ['secret-key']) }
}

const messages = (count, from = 0) =>
  Array.from({ length: count }, (_, at) => ({ role: 'user', content: `${from + at} `.padEnd(500, 'x') }))

test('any lists come back as they were put', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(fc.oneof(fc.nat(2), fc.jsonValue({ maxDepth: 1 })), { maxLength: 600, size: 'max' }), {
        maxLength: 3,
      }),
      async (lists) => {
        const { shelf } = shelfOnMap()
        await shelf.put(new Map(lists.map((list, at) => [`list ${at}`, list])))
        const found = await shelf.get(['missing', ...lists.map((_, at) => `list ${at}`)], room)
        expect(writeJson(found)).toBe(JSON.stringify([undefined, ...lists]))
      },
    ),
    { seed: 1, numRuns: 15 },
  ))

test('a list that has lost any entry is not found, and is mended when it is put again', async () => {
  const { shelf, entries } = shelfOnMap()
  const lists = new Map([['talk', messages(40)]])
  await shelf.put(lists)
  for (const key of [...entries.keys()]) {
    expect(key).not.toContain('secret-key')
    entries.delete(key)
    expect(await shelf.get(['talk'], room)).toEqual([undefined])
    await shelf.put(lists)
  }
  expect(await shelf.get(['talk'], room)).toEqual([messages(40)])
})

test.each([
  ['grows at its end', (turn) => messages(2 * turn)],
  ['also changes at its start', (turn) => [`It is minute ${turn}.`, ...messages(2 * turn)]],
  ['loses its oldest messages', (turn) => messages(turn, turn)],
])('a conversation that %s takes space in step with its length', async (_, conversationAt) => {
  const { shelf, entries } = shelfOnMap()
  const turns = 200
  for (let turn = 1; turn <= turns; turn++) await shelf.put(new Map([[`turn ${turn}`, conversationAt(turn)]]))
  // To keep every turn whole would take 50 to 100 times the size of the messages.
  expect([...entries].flat().join('').length).toBeLessThan(4 * JSON.stringify(messages(2 * turns)).length)
})

test('a chat stream shows no finish reason until its reply is kept', async () => {
  const frame = (choices) => `data: ${JSON.stringify({ choices })}\n\n`
  const [text, finish, usage] = [frame([{ delta: { content: 'Hi' } }]), frame([{ finish_reason: 'stop' }]), frame([])]
  const other = frame([{ index: 1, delta: { content: 'Ho' } }])
  const steps = []
  const keep = async () => void steps.push(await new Promise((resolve) => setImmediate(resolve, 'kept')))
  const keeper = new Keeper(chat.reader(), keep, (error) => steps.push(error))
  steps.push(keeper.pass(text + finish + other + usage))
  steps.push(await keeper.end('data: [DONE]\n\n', false))
  expect(steps).toEqual([text + other, 'kept', `${finish + usage}data: [DONE]\n\n`])
})
