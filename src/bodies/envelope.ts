import { FLAG, TEXT } from '../options/index.ts'
import { either, GAP, literal, oneOf, sequence } from '../scan/index.ts'
import type { BodyKind, BodySyntax } from './body.ts'
import { JsonExits, OPEN_OBJECT, USUAL_KEYS } from './json-exits.ts'
import { MembersReader } from './members.ts'
import { COMPACT_JSON, notate, SPACED_JSON } from './text.ts'

/** How the envelope is spelled. */
export interface EnvelopeOptions {
  /** The key of the tool's name. Default: `'name'`. */
  name?: string
  /** The key of the arguments. Default: `'arguments'`. The usual other keys are read too. */
  arguments?: string
  /** The key of the call's id, where the model writes one. Default: `'id'`. */
  id?: string
  /** The template writes JSON with no spaces. */
  compact?: boolean
  /** It may spread the JSON over several lines. */
  indented?: boolean
}

/** The name and the arguments together in a JSON object. */
export const envelopeKind: BodyKind<EnvelopeOptions> = {
  options: { name: TEXT, arguments: TEXT, id: TEXT, compact: FLAG, indented: FLAG },
  syntax,
}

function syntax({
  name = USUAL_KEYS.name,
  arguments: argumentsKey = USUAL_KEYS.arguments,
  id = USUAL_KEYS.id,
  compact,
}: EnvelopeOptions): BodySyntax {
  return {
    spellsName: true,
    needsLead: true,
    lead: () => sequence(OPEN_OBJECT, literal(`"${name}"`), GAP, literal(':'), GAP, literal('"'), oneOf(/[^"'\n]/)),
    doubtfulLead: sequence(OPEN_OBJECT, either(oneOf(/["'a-z]/), literal('{"'))),
    spellings: [],
    render: (call) =>
      notate({ [name]: call.name, [argumentsKey]: call.arguments }, compact ? COMPACT_JSON : SPACED_JSON),
    compile(around) {
      const exits = new JsonExits(around, { name, arguments: argumentsKey, id })
      return (call) => new MembersReader(call, exits, 1)
    },
  }
}
