import { siblings } from '../../parsers/siblings.ts'
import type { BodyReader, CallSink, Surroundings } from '../bodies/body.ts'
import { syntaxOf } from '../bodies/index.ts'
import { ahead, Markers, type Match, type Rule, spelled } from '../scan/index.ts'

export type OtherBody = (call: CallSink) => BodyReader

/** How the siblings' arguments begin, each with its reader. */
export function otherBodies(around: Surroundings): Markers<OtherBody> {
  const bodies = [...new Set(siblings.map(({ body }) => body))]
    .map((body) => syntaxOf(body))
    .filter(({ spellsName }) => !spellsName)
  return new Markers(
    bodies.map((body): Rule<OtherBody> => {
      const [opener] = body.spellings
      const lead = body.bareLead ?? (opener?.includes('{key}') ? spelled(opener) : body.lead())
      return [ahead(lead), body.compile(around)]
    }),
  )
}

/** Where a call's arguments do not begin as they should, and may be in a sibling's syntax. */
export class OtherBodies implements BodyReader<OtherBody> {
  constructor(
    private readonly call: CallSink,
    readonly markers: Markers<OtherBody>,
    private readonly otherwise: () => void,
  ) {}

  take({ exit, holes }: Match<OtherBody>): boolean {
    const { call } = this
    call.mended("Read arguments in another family's syntax.", call.causeOf(holes.ahead ?? ''))
    call.enter(exit(call))
    return true
  }

  read(_text: string, at: number): number {
    this.otherwise()
    return at
  }

  end(): boolean {
    return false
  }
}
