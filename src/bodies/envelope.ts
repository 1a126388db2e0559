import { parseJson, skipSpace } from '../common/index.ts'
import { FLAG, TEXT } from '../options/index.ts'
import {
  ahead,
  either,
  GAP,
  hole,
  literal,
  Markers,
  type Match,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  sequence,
  zeroOrMore,
} from '../scan/index.ts'
import type { BodyKind, BodyReader, BodySyntax, CallSink } from './body.ts'
import { JsonArguments, type JsonExits, jsonExits, RawArguments } from './json.ts'
import { JsonScanner } from './json-scanner.ts'
import { COMPACT_JSON, notate, SPACED_JSON } from './text.ts'
import { HeldJson } from './value-scanner.ts'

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

type Exit = 'name' | 'id' | 'arguments' | 'label' | 'other' | 'whole' | 'close' | 'stop'

const QUOTE = oneOf(/["']/)
const OPEN = sequence(literal('{'), GAP)

/** `"key":`, after the bracket or comma before it. */
function member(key: Pattern): Pattern {
  return sequence(optional(sequence(oneOf(/[{,]/), GAP)), optional(QUOTE), key, optional(QUOTE), GAP, literal(':'))
}

function stringMember(key: string, filling: 'name' | 'id'): Pattern {
  const quoted = (quote: string): Pattern => {
    const character = either(oneOf(new RegExp(`[^${quote}\\\\\\n]`)), sequence(literal('\\'), oneOf(/[^\n]/)))
    return sequence(literal(quote), hole(filling, sequence(character, zeroOrMore(character))), literal(quote))
  }
  return sequence(member(literal(key)), GAP, either(quoted('"'), quoted("'")))
}

/** The name and the arguments together in a JSON object. */
export const envelopeKind: BodyKind<EnvelopeOptions> = {
  options: { name: TEXT, arguments: TEXT, id: TEXT, compact: FLAG, indented: FLAG },
  syntax,
}

function syntax({
  name = 'name',
  arguments: argumentsKey = 'arguments',
  id = 'id',
  compact,
}: EnvelopeOptions): BodySyntax {
  const argumentKeys = either(...[argumentsKey, 'arguments', 'parameters', 'args'].map(literal))
  return {
    spellsName: true,
    needsLead: true,
    lead: () => sequence(OPEN, literal(`"${name}"`), GAP, literal(':'), GAP, literal('"'), oneOf(/[^"'\n]/)),
    doubtfulLead: sequence(OPEN, oneOf(/["'a-z]/)),
    spellings: [],
    render: (call) =>
      notate({ [name]: call.name, [argumentsKey]: call.arguments }, compact ? COMPACT_JSON : SPACED_JSON),
    compile(around) {
      const exits = jsonExits(around)
      const members = new Markers<Exit>([
        [stringMember(name, 'name'), 'name'],
        [stringMember(id, 'id'), 'id'],
        [stringMember('type', 'id'), 'label'],
        [member(argumentKeys), 'arguments'],
        [member(oneOrMore(/[\w-]/)), 'other'],
        [sequence(optional(sequence(literal(','), GAP)), literal('}')), 'whole'],
        [ahead(around.close), 'close'],
        [ahead(around.stop), 'stop'],
      ])
      return (call) => new EnvelopeReader(call, members, exits)
    },
  }
}

class EnvelopeReader implements BodyReader<Exit> {
  private id: string | undefined = undefined
  private hasName = false
  private hasArguments = false
  /** A member that has no place in a call, while it is read. */
  private other: JsonScanner | undefined = undefined
  private skipped: HeldJson | undefined = undefined

  constructor(
    private readonly call: CallSink,
    private readonly members: Markers<Exit>,
    private readonly exits: JsonExits,
  ) {}

  get markers(): Markers<Exit> {
    if (this.other === undefined) return this.members
    return this.other.inString ? this.exits.insideStrings : this.exits.outsideStrings
  }

  take({ exit, holes, text }: Match<Exit>): boolean {
    const { call } = this
    if (exit === 'stop') call.expectStop()
    else if (exit === 'whole' || exit === 'close') this.finish(exit === 'whole')
    else if (exit === 'id') this.id = holes.id
    else if (exit === 'name') this.identify(holes.name as string, text)
    else if (exit === 'arguments' && !this.hasArguments) {
      this.hasArguments = true
      call.enter(new JsonArguments(call, this.exits, this))
    } else if (exit !== 'label') this.skipMember(text)
    return true
  }

  read(text: string, at: number): number {
    if (this.other !== undefined) return this.readOther(this.other, text, at)
    const end = skipSpace(text, at)
    if (end > at) return end
    if (this.hasArguments) this.finish(false)
    else this.call.enter(new RawArguments(this.call, this.exits))
    return at
  }

  end(): boolean {
    this.endOther()
    return this.hasArguments
  }

  private identify(written: string, member: string): void {
    if (this.hasName) this.call.skipped(member)
    else this.call.identify(written.includes('\\') ? String(parseJson(`"${written}"`) ?? written) : written, this.id)
    this.hasName = true
  }

  private skipMember(key: string): void {
    const { call, exits } = this
    call.mended('The JSON holds more than a name and arguments.')
    this.skipped = new HeldJson(call, key)
    this.other = new JsonScanner(this.skipped, exits.outsideStrings, exits.insideStrings)
  }

  private readOther(other: JsonScanner, text: string, at: number): number {
    const end = other.read(text, at)
    if (other.done) this.endOther()
    return end
  }

  private endOther(): void {
    if (this.other !== undefined) this.call.skipped(this.skipped?.text ?? '')
    this.other = undefined
  }

  private finish(closed: boolean): void {
    this.endOther()
    if (!closed) this.call.mended('The JSON round the arguments is not closed.')
    this.call.expectCloser()
  }
}
