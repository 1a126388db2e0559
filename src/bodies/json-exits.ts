import {
  ahead,
  either,
  Flow,
  GAP,
  hole,
  literal,
  Markers,
  NAME,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  QUOTE_MARK,
  quoted,
  type Rule,
  sequence,
  spaced,
  zeroOrMore,
} from '../scan/index.ts'
import type { Surroundings } from './body.ts'
import { WRAPPER_KEYS } from './schema.ts'

/** `close` is the call's own closer, and `next` is other markup that shows the call to be over. `doubled` is the first of two braces. */
export type JsonExit = 'close' | 'next' | 'stop' | 'wrapper' | 'doubled'
export type MemberExit = JsonExit | 'name' | 'id' | 'label' | 'arguments' | 'inner' | 'other' | 'whole'

/** The keys that an envelope has of its own. */
export interface EnvelopeKeys {
  name: string
  arguments: string
  id: string
}

/** Keys under which other families write a tool's name. */
export const OTHER_NAME_KEYS: readonly string[] = ['tool', 'tool_name', 'function']

export const USUAL_KEYS: EnvelopeKeys = { name: 'name', arguments: 'arguments', id: 'id' }

const ANY_KEY = oneOrMore(/[\w$.-]/)
export const OPEN_OBJECT: Pattern = sequence(literal('{'), GAP)
const DOUBLED: Rule<JsonExit> = [sequence(literal('{'), ahead(literal('{'))), 'doubled']

/** The markers of a body that is JSON. */
export class JsonExits {
  readonly outsideStrings: Markers<JsonExit>
  /** In a string a marker is data, except for a stop token at the very end. */
  readonly insideStrings: Markers<JsonExit>
  readonly flow: Flow
  /** Before the arguments, which may prove to be wrapped, and for a tool that has the key of an envelope's name. */
  readonly start: Markers<JsonExit>
  readonly startWithoutName: Markers<JsonExit>
  /** After arguments that have no envelope, where more may follow. */
  readonly afterArguments: Markers<MemberExit>
  private knownMembers: Markers<MemberExit> | undefined = undefined

  constructor(
    readonly around: Surroundings,
    readonly keys: EnvelopeKeys = USUAL_KEYS,
  ) {
    const { stop, end } = around
    const ends = this.ends(optional(literal('\n')))
    this.outsideStrings = new Markers(ends)
    this.insideStrings = new Markers<JsonExit>([[ahead(stop, end), 'stop']])
    this.flow = new Flow(this.outsideStrings, 'json')
    const named = sequence(
      spaced([quoted(literal(keys.name)), literal(':'), quoted(hole('name', NAME)), literal(',')]),
      GAP,
    )
    this.start = new Markers([...ends, DOUBLED, [this.wrapper(optional(named)), 'wrapper']])
    this.startWithoutName = new Markers([...ends, DOUBLED, [this.wrapper(sequence()), 'wrapper']])
    this.afterArguments = new Markers([[sequence(GAP, literal(','), GAP, label(ANY_KEY), GAP), 'other']])
  }

  get members(): Markers<MemberExit> {
    const { keys } = this
    this.knownMembers ??= new Markers<MemberExit>([
      [stringMember(keys.name), 'name'],
      [stringMember(keys.id), 'id'],
      [stringMember('type'), 'label'],
      [sequence(member(this.argumentKeys), GAP, ahead(oneOf(/\S/))), 'arguments'],
      [sequence(member(literal('function')), GAP, ahead(literal('{'))), 'inner'],
      [member(ANY_KEY), 'other'],
      [sequence(optional(sequence(oneOf(/[{,]/), GAP)), literal('}')), 'whole'],
      DOUBLED,
      ...this.ends(sequence()),
    ])
    return this.knownMembers
  }

  private get argumentKeys(): Pattern {
    return either(...[...new Set([this.keys.arguments, ...WRAPPER_KEYS])].map(literal))
  }

  private ends(before: Pattern): Rule<JsonExit>[] {
    const { closer, close, stop } = this.around
    return [
      [sequence(before, ahead(closer)), 'close'],
      [sequence(before, ahead(close)), 'next'],
      [ahead(stop), 'stop'],
    ]
  }

  /** The start of an object that holds the arguments, as far as their first key, which `type` captures. */
  private wrapper(before: Pattern): Pattern {
    const inner = sequence(OPEN_OBJECT, either(literal('}'), quoted(hole('type', ANY_KEY))))
    return sequence(OPEN_OBJECT, before, label(this.argumentKeys), GAP, either(inner, literal('"{')))
  }
}

function label(key: Pattern): Pattern {
  return sequence(optional(QUOTE_MARK), hole('key', key), optional(QUOTE_MARK), GAP, oneOf(/[:=]/))
}

/** `"key":`, after the bracket or comma before it. */
function member(key: Pattern): Pattern {
  return sequence(optional(sequence(oneOf(/[{,]/), GAP)), label(key))
}

/** The string fills the hole `name`. */
function stringMember(key: string): Pattern {
  const string = (quote: string): Pattern => {
    const character = either(oneOf(new RegExp(`[^${quote}\\\\\\n]`)), sequence(literal('\\'), oneOf(/[^\n]/)))
    return sequence(literal(quote), hole('name', sequence(character, zeroOrMore(character))), literal(quote))
  }
  return sequence(member(literal(key)), GAP, either(string('"'), string("'")))
}
