import { escapeJson, parseJson, skipSpace } from '../common/index.ts'
import type { Markers, Match } from '../scan/index.ts'
import type { BodyReader, CallSink, Cause } from './body.ts'
import { type ArgumentsOwner, JsonArguments, RawArguments } from './json-arguments.ts'
import { type JsonExit, type JsonExits, type MemberExit, OTHER_NAME_KEYS } from './json-exits.ts'
import { JsonScanner } from './json-scanner.ts'
import { Shape } from './schema.ts'
import { HeldJson } from './value-scanner.ts'

/** A member that stands beside the arguments. Only the end of the envelope shows whether it is one of them. */
interface Member {
  key: string
  start: number
  /** The key as written, with its punctuation. */
  label: string
  value: { text: string }
  /** It has a meaning in the envelope, so it is no loss if it is no argument. */
  isOwn: boolean
}

/**
 * Reads the members of the JSON that stands round a call's arguments, and puts all that are arguments into one object.
 *    {"name": "tide", "arguments": {"port": "Brest"}, "days": 2}
 *                                                     ^ lifted, since the tool declares it
 */
export class MembersReader implements BodyReader<MemberExit>, ArgumentsOwner {
  private id: string | undefined = undefined
  private name: string | undefined = undefined
  private hasArguments = false
  /** The keys of the object that is being written, which still lacks its last brace. */
  private keys: string[] | undefined = undefined
  private waiting: Member[] | undefined = undefined
  /** Reads the value of a member: one that waits, or else one that is being lifted. */
  private value: JsonScanner<JsonExit> | undefined = undefined
  private isLifting = false

  constructor(
    private readonly call: CallSink,
    private readonly exits: JsonExits,
    /** How many objects are open round the arguments. */
    private open: number,
  ) {}

  /** A reader for arguments that have no envelope. */
  static bare(call: CallSink, exits: JsonExits): BodyReader {
    return new JsonArguments(call, exits, new MembersReader(call, exits, 0))
  }

  get markers(): Markers<MemberExit> {
    const { exits, value } = this
    if (value !== undefined) return value.markers
    return this.open > 0 ? exits.members : exits.afterArguments
  }

  get isEnvelope(): boolean {
    return this.open > 0
  }

  get hasBegun(): boolean {
    return this.keys !== undefined
  }

  take({ exit, holes: { key = '', name = '', ahead }, text }: Match<MemberExit>): boolean {
    const { call } = this
    const isLate = this.open === 0 && !this.hasArguments && key === this.exits.keys.arguments
    if (this.open === 0 && !isLate && !this.awaits(key)) return false
    this.open ||= 1
    if (exit === 'stop') call.expectStop()
    else if (exit === 'close' || exit === 'next') this.finish(false)
    else if (exit === 'doubled') this.skipBrace()
    else if (isLate) {
      call.mended('Read the arguments, which stand after a brace too many.')
      call.enter(new JsonArguments(call, this.exits, this))
    } else if (exit === 'whole') {
      if (this.open === 1 && !this.lacksArguments) this.finish(true)
      this.open--
    } else if (exit === 'name' || exit === 'id' || exit === 'label') this.takeString(exit, key, name, text)
    else if (exit === 'inner' && this.name === undefined) this.unwrap()
    else if (exit === 'arguments' && this.holdsArguments(key)) {
      if (ahead === '{') call.expectObject()
      call.enter(new JsonArguments(call, this.exits, this))
    } else this.beginMember(key, text)
    return true
  }

  read(text: string, at: number): number {
    const { call, value } = this
    if (value !== undefined) {
      const end = value.read(text, at, call.position - at)
      if (value.done) this.endMember(value)
      return end
    }
    const end = this.open > 0 ? skipSpace(text, at) : at
    if (end > at) return end
    if (this.hasArguments || this.keys !== undefined || this.open === 0) this.finish(this.open === 0)
    else call.enter(new RawArguments(call, this.exits))
    return at
  }

  unfinished(): boolean {
    return this.open > 0
  }

  end(): boolean {
    const isWhole = (this.hasArguments || this.open === 0) && this.value === undefined
    if (this.open === 0) this.finish(true)
    else if (isWhole) this.settle()
    else {
      if (this.isLifting) this.call.write(this.value?.unwritten ?? '')
      for (const member of this.waiting ?? []) this.skip(member)
    }
    return isWhole
  }

  unwrap(): void {
    if (this.name !== undefined || this.open === 0)
      this.call.mended('Unwrapped the arguments from the JSON round them.')
    this.name ??= this.call.name
    this.call.nest(++this.open - 1)
    this.call.enter(this)
  }

  skipBrace(): void {
    this.call.mended('Read past a brace that is written twice.')
    this.call.nest(++this.open - 1)
  }

  endArguments(keys: string[] | undefined, isCallOver: boolean): void {
    this.hasArguments = true
    this.keys ??= keys
    if (isCallOver || (this.open === 0 && !this.mayGoOn)) this.finish(true)
    else this.call.enter(this)
  }

  private get shape(): Shape {
    return Shape.ofArguments(this.call.parameters)
  }

  /** A brace too many may have closed the arguments early. */
  private get mayGoOn(): boolean {
    return this.keys !== undefined && this.call.parameters !== undefined && this.keys.length < this.shape.keys.length
  }

  /** Or the envelope, before they began. */
  private get lacksArguments(): boolean {
    return !this.hasArguments && this.keys === undefined && this.waiting === undefined && this.shape.hasKeys
  }

  private awaits(key: string): boolean {
    const isWritable = !this.hasArguments || this.keys !== undefined
    return isWritable && this.shape.declares(key) && !this.keys?.includes(key)
  }

  private holdsArguments(key: string): boolean {
    return !this.hasArguments && (key === this.exits.keys.arguments || !this.shape.declares(key))
  }

  private takeString(exit: 'name' | 'id' | 'label', key: string, written: string, text: string): void {
    const { call } = this
    const value = written.includes('\\') ? String(parseJson(`"${written}"`) ?? written) : written
    if (exit === 'id') this.id = written
    if (exit === 'name' && this.name === undefined) this.identify(value)
    else if (exit !== 'name' || (value !== this.name && value !== call.name)) {
      const json = JSON.stringify(value)
      const label = text.slice(0, Math.max(0, text.length - json.length))
      this.wait({ key, start: call.position, label, value: { text: json }, isOwn: exit !== 'name' })
    }
  }

  private identify(name: string): void {
    this.name = name
    this.call.identify(name, this.id)
  }

  private beginMember(key: string, label: string): void {
    const { call, exits } = this
    this.isLifting = this.awaits(key)
    const held = this.isLifting ? undefined : new HeldJson(call)
    // With no opener, flat JSON may as well be an answer.
    if (this.keys === undefined || (this.hasArguments && !this.isLifting)) call.doubt()
    if (held === undefined) this.lift(key, call.causeOf(label, key))
    else this.wait({ key, start: call.position, label, value: held, isOwn: false })
    this.value = new JsonScanner(held ?? call, exits.outsideStrings, exits.insideStrings)
  }

  private endMember(value: JsonScanner<JsonExit>): void {
    if (this.isLifting && !(value.done && value.valid))
      this.call.invalid('An argument is not valid JSON; it is passed on as written.', value.cause)
    this.value = undefined
    this.isLifting = false
  }

  private wait(member: Member): void {
    this.waiting ??= []
    this.waiting.push(member)
  }

  private lift(key: string, cause: Cause): void {
    const { call, keys } = this
    call.write(`${keys === undefined ? '{' : keys.length > 0 ? ', ' : ''}"${escapeJson(key)}":`)
    this.keys = keys ?? []
    this.keys.push(key)
    call.mended(`Read "${key}", which stands outside the arguments, as one of them.`, cause)
  }

  private skip({ start, label, value, isOwn }: Member): void {
    if (!isOwn) this.call.skipped(label + value.text, start)
  }

  /** Decides what the members that have waited are, and closes the arguments. */
  private settle(): void {
    if (this.waiting !== undefined) this.settleWaiting(this.waiting)
    if (this.keys !== undefined) this.call.write('}')
  }

  private settleWaiting(waiting: Member[]): void {
    const { call } = this
    const named = this.name === undefined && waiting.find(({ key }) => OTHER_NAME_KEYS.includes(key))
    const name = named && parseJson(named.value.text)
    if (named && typeof name === 'string') {
      this.identify(name)
      call.mended(`Read the tool's name from "${named.key}".`, {
        start: named.start,
        end: named.start + named.label.length,
      })
    }
    const isFlat = !this.hasArguments && (this.keys !== undefined || call.parameters === undefined)
    for (const member of waiting) {
      const { key, start, label, value, isOwn } = member
      const isArgument = isOwn ? !this.hasArguments && this.awaits(key) : isFlat || this.awaits(key)
      if (typeof name === 'string' && member === named) continue
      if (isArgument && parseJson(value.text) !== undefined) {
        this.lift(key, { start, end: start + label.length, argument: key })
        call.write(value.text)
      } else this.skip(member)
    }
  }

  private finish(closed: boolean): void {
    const { call, value } = this
    value?.closeUp(call.position)
    if (value !== undefined) this.endMember(value)
    this.settle()
    if (!closed) call.mended('The JSON round the arguments is not closed.')
    call.expectCloser()
  }
}
