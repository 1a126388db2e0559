import type { EnvelopeBody, LiteralBody, NestedBody, TaggedBody } from '../../bodies/index.ts'
import { COMPACT_JSON, SPACED_JSON } from '../../bodies/text.ts'
import { merged } from '../../common/index.ts'
import type { Call, Format } from '../../format/index.ts'
import { literalsOf } from '../../scan/index.ts'
import { takesNothing } from '../schema/branches.ts'
import type { Tool } from '../tools.ts'
import { fitsStyle, nestedArguments, taggedArguments } from './elements.ts'
import { keywordArguments, literalOf, quotedBy } from './literals.ts'
import { jsonSchema, optional, type Part, regex, sequence } from './nodes.ts'
import { orNothing, type Values } from './values.ts'

/** How one kind of body is written. */
export interface BodyWriter {
  /** The text that every call to this tool begins its body with. */
  lead?(tool: Tool): string
  /** The arguments, after the `lead`. */
  write(values: Values): Part
  /** What ends the call after these arguments, where that is not simply its closer. */
  close?(written: Part): string
}

type Maker = (call: Call, format: Format) => BodyWriter

const json = ({ root, anyOrder }: Values): Part => (takesNothing(root) ? '{}' : jsonSchema(root, anyOrder))

const envelope: Maker = ({ body, close }, { callId }) => {
  const { name, arguments: argumentsKey, compact } = body as EnvelopeBody
  const { comma, colon, key } = compact ? COMPACT_JSON : SPACED_JSON
  // A family that cares about its ids may write them itself.
  const id = callId ? optional(sequence(`${comma}"id"${colon}"`, regex('[A-Za-z0-9_-]{1,40}'), '"')) : ''
  const [before, after] = [`{${key(name)}${colon}`, `${comma}${key(argumentsKey)}${colon}`]
  return {
    lead: (tool) => before + key(tool.name) + after,
    write: (values) => sequence(json(values), id),
    close: () => `}${close}`,
  }
}

/** A call's closer with what may follow it. The closer alone is data, and stays allowed in a value. */
function fullCloses({ open, close, separator = '' }: Call, { section }: Format): string[] {
  const followers = [separator + literalsOf(open)[0], ...(section ? [section.close] : [])]
  return followers.map((follower) => (close + follower).trim())
}

/** Arguments are written in xgrammar's own style in every order of their keys, or in none. */
function isStyled(written: Part): boolean {
  if (typeof written === 'string') return false
  return written.type === 'or' ? (written.elements as Part[]).some(isStyled) : written.style !== undefined
}

const tagged: Maker = (call, format) => {
  const { open, close, body } = call
  const { xgrammar: style } = body as TaggedBody
  const spell = taggedArguments(body as TaggedBody, format.escapes, fullCloses(call, format))
  // With no arguments between them, the opener and the closer may share one line break.
  const sharesBreak = open.endsWith('\n') && close.startsWith('\n')
  return {
    write(values) {
      if (style !== undefined && fitsStyle(values)) return merged(jsonSchema(values.root, values.anyOrder), { style })
      return values.arguments((object) => {
        const list = spell(values, object)
        if (!sharesBreak) return orNothing(list)
        return list.mayBeEmpty ? optional(sequence(optional(list.filled), '\n')) : sequence(list.filled, '\n')
      })
    },
    close: (written) => (sharesBreak && !isStyled(written) ? close.slice(1) : close),
  }
}

const nested: Maker = (call) => {
  const spell = nestedArguments(call.body as NestedBody, [call.close.trim()])
  return { write: (values) => values.arguments((object) => spell(values, object)) }
}

const record: Maker = (call) => {
  const language = quotedBy((call.body as LiteralBody).quote as string, [call.close.trim()])
  return { write: (values) => values.arguments((object) => literalOf(object, language, values, 0)) }
}

const MAKERS = new Map<string, Maker>([
  ['json', () => ({ write: json })],
  ['envelope', envelope],
  ['tagged', tagged],
  ['nested', nested],
  ['record', record],
  ['keywords', ({ close }) => ({ lead: () => '(', write: keywordArguments, close: () => `)${close}` })],
])

/** xgrammar refuses raw text that nothing ends. */
const NEEDS_CLOSER = ['tagged', 'nested', 'record']

/** Nothing for calls that no tag can spell, as with a body of the user's own making. */
export function writerFor(call: Call, format: Format): Required<BodyWriter> | undefined {
  // An engine masks a stop token until the grammar is complete, so a tag cannot demand one.
  const close = format.stops.includes(call.close.trim()) ? '' : call.close
  if (close.trim() === '' && NEEDS_CLOSER.includes(call.body.kind)) return undefined
  const writer = MAKERS.get(call.body.kind)?.({ ...call, close }, format)
  return writer && { lead: () => '', close: () => close, ...writer }
}
