import type { Body } from '../bodies/index.ts'
import { COMPACT_JSON, SPACED_JSON } from '../bodies/text.ts'
import { merged } from '../common/index.ts'
import { type Call, closerAfterCall, type Format } from '../format/index.ts'
import { literalsOf } from '../scan/index.ts'
import { hasTextGrammar, takesNothing } from '../schema/branches.ts'
import { fitsStyle, nestedArguments, taggedArguments } from './elements.ts'
import { JSON_LITERALS, keywordArguments, literalOf, quotedBy } from './literals.ts'
import { jsonSchema, optional, type Part, regex, sequence } from './nodes.ts'
import type { Tool } from './tools.ts'
import { orNothing, type Values } from './values.ts'

/** How one kind of body is written. */
export interface BodyWriter {
  /** What every call to this tool begins its body with. */
  lead?(tool: Tool): Part
  /** The arguments, after the `lead`. */
  write(values: Values): Part
  /** What ends the call after these arguments, where that is not simply its closer. */
  close?(written: Part): string
}

type Maker<Kind extends Body['kind']> = (call: Call & { body: Body<Kind> }, format: Format) => BodyWriter

function json(values: Values): Part {
  const { root, anyOrder } = values
  if (hasTextGrammar(root)) return literalOf(root, JSON_LITERALS, values, 0)
  return takesNothing(root) ? '{}' : jsonSchema(root, anyOrder)
}

const GAP = regex('( |\\n {0,16})')

const envelope: Maker<'envelope'> = ({ body, close }, { callId }) => {
  const { name = 'name', arguments: argumentsKey = 'arguments', id: idKey, compact, indented } = body
  const { colon, key, ...notation } = compact ? COMPACT_JSON : SPACED_JSON
  const [indent, comma] = indented ? [optional(GAP), sequence(',', GAP)] : ['', notation.comma]
  // A family that cares about its ids may write them itself: last or, where it names their key, first.
  const id = sequence(`${key(idKey ?? 'id')}${colon}"`, regex('[A-Za-z0-9_-]{1,40}'), '"')
  const before = sequence(indent, '{', indent, idKey ? optional(sequence(id, comma)) : '', key(name) + colon)
  const after = sequence(comma, key(argumentsKey) + colon)
  const last = sequence(
    callId || idKey ? optional(sequence(comma, id)) : '',
    indented ? sequence(indent, '}', indent) : '',
  )
  return {
    lead: (tool) => sequence(before, key(tool.name), after),
    write: (values) => sequence(json(values), last),
    close: () => (indented ? close : `}${close}`),
  }
}

/** A call's closer with what may follow it. The closer alone is data, and stays allowed in a value. */
function fullCloses({ open, close, separator = '' }: Call, format: Format): string[] {
  const { section } = format
  const followers = [closerAfterCall(format) || separator + literalsOf(open)[0], ...(section ? [section.close] : [])]
  return followers.map((follower) => (close + follower).trim())
}

/** Arguments are written in xgrammar's own style in every order of their keys, or in none. */
function isStyled(written: Part): boolean {
  if (typeof written === 'string') return false
  return written.type === 'or' ? (written.elements as Part[]).some(isStyled) : written.style !== undefined
}

const tagged: Maker<'tagged'> = (call, format) => {
  const { open, close, body } = call
  const { xgrammar: style } = body
  const spell = taggedArguments(body, format.escapes, fullCloses(call, format))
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

const nested: Maker<'nested'> = (call) => {
  const spell = nestedArguments(call.body, [call.close.trim()])
  return { write: (values) => values.arguments((object) => spell(values, object)) }
}

const record: Maker<'record'> = (call) => {
  const language = quotedBy(call.body, [call.close.trim()])
  return { write: (values) => values.arguments((object) => literalOf(object, language, values, 0)) }
}

/** A kind that is not here has no grammar, so its calls are forced as plain JSON. */
const MAKERS: { [Kind in Body['kind']]?: Maker<Kind> } = {
  json: () => ({ write: json }),
  envelope,
  tagged,
  nested,
  record,
  keywords: ({ close }) => ({ lead: () => '(', write: keywordArguments, close: () => `)${close}` }),
}

/** xgrammar refuses raw text that nothing ends. */
const NEEDS_CLOSER = ['tagged', 'nested', 'record']

/** Nothing for calls that no tag can spell. */
export function writerFor(call: Call, format: Format): Required<BodyWriter> | undefined {
  // An engine masks a stop token until the grammar is complete, so a tag cannot demand one.
  const close = format.stops.includes(call.close.trim()) ? '' : call.close
  if (close.trim() + closerAfterCall(format) === '' && NEEDS_CLOSER.includes(call.body.kind)) return undefined
  const writer = (MAKERS[call.body.kind] as Maker<Body['kind']> | undefined)?.({ ...call, close }, format)
  return writer && { lead: () => '', close: () => close, ...writer }
}
