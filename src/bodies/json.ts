import { literal } from '../scan/index.ts'
import type { BodyKind } from './body.ts'
import { JsonExits } from './json-exits.ts'
import { MembersReader } from './members.ts'
import { notate, SPACED_JSON } from './text.ts'

/** Arguments as one JSON object. */
export const jsonKind: BodyKind<object> = {
  options: {},
  syntax: () => ({
    lead: () => literal('{'),
    spellings: [],
    render: (call) => notate(call.arguments, SPACED_JSON),
    compile(around) {
      const exits = new JsonExits(around)
      return (call) => MembersReader.bare(call, exits)
    },
  }),
}
