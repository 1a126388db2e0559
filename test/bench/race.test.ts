import { expect, test } from 'vitest'
import { race, verdict } from '../../bench/peers/race.mjs'

const format = { id: 'made-up' }
const deliveryIn = (spelling) => ({ options: { format: spelling }, expect: { content: 'yes' } })
const said = (content, ns) => ({ outcome: { reasoning: '', content, toolCalls: [] }, size: 3, ns })

/** A driver whose ways of reading the format give these answers. */
function driver(name, ...ways) {
  let loaded: { ns: number; size: number }
  return {
    peer: { name, parsers: { 'made-up': ways } },
    check: (_, way) => {
      loaded = way
      return way
    },
    time: () => loaded,
  }
}

test('a peer is credited with its fastest right parser, and only a right one is timed', async () => {
  const drivers = [
    driver('unbraid', said('yes', 100)),
    driver('several', said('no', 1), said('yes', 300), said('yes', 900)),
    driver('mistaken', said('no', 1)),
    driver('throws', { error: 'oops' }),
    driver('quadratic', { overCap: true }),
  ]
  expect(await race(drivers, format, deliveryIn, 2)).toEqual({
    unbraid: 100,
    several: 300,
    mistaken: 'wrong',
    throws: 'wrong',
    quadratic: 'slow',
  })
})

test('a peer that cannot read a turn is given it in the spelling that it knows', async () => {
  const older = { id: 'made-up', isOlder: true }
  const picky = driver('picky', said('yes', 200))
  const check = (delivery, way) => (delivery.options.format.isOlder ? picky.check(delivery, way) : said('no', 1))
  const peer = { ...picky.peer, spellings: { 'made-up': older } }
  expect(await race([{ ...picky, peer, check }], format, deliveryIn, 1)).toEqual({ picky: 200 })
})

test('a parser may not do less when timed than when checked', async () => {
  const shirker = { ...driver('shirker', said('yes', 100)), time: () => ({ ns: 1, size: 0 }) }
  await expect(race([shirker], format, deliveryIn, 1)).rejects.toThrow('shirker gave other output')
})

test.each([
  [{ unbraid: 100, a: 200, b: 900 }, 'won'],
  [{ unbraid: 100, a: 900, b: 199 }, 'lost'],
  [{ unbraid: 100, a: 'wrong', b: 'slow' }, 'uncontested'],
  [{ unbraid: 'wrong', a: 'wrong' }, 'lost'],
])('%j is %s', (times, result) => {
  expect(verdict({ times }).result).toBe(result)
})
