import { isObject, parseJson, skipSpace, sliceOf } from '../common/index.ts'
import type { Flow, Markers, Match } from '../scan/index.ts'
import type { BodyReader, CallSink, Cause, Copier } from './body.ts'
import type { JsonExit, JsonExits } from './json-exits.ts'
import { JsonScanner } from './json-scanner.ts'
import { Shape, WRAPPER_KEYS } from './schema.ts'
import { HeldJson } from './value-scanner.ts'

/** What reads the text round the arguments. */
export interface ArgumentsOwner {
  readonly isEnvelope: boolean
  /** Some arguments have been written already. */
  readonly hasBegun: boolean
  /** Reads the members of the object that begins here. */
  unwrap(): void
  /** A brace too many has opened, as in a template that meant to escape it. */
  skipBrace(): void
  /** `keys` is given if an object has been written, all but its last brace. */
  endArguments(keys: string[] | undefined, isCallOver: boolean): void
}

/** Passes on arguments that are written as JSON. */
export class JsonArguments implements BodyReader<JsonExit> {
  private scanner: JsonScanner<JsonExit> | undefined = undefined
  /** A value that is no object, kept until it is whole: it may be an object in disguise. */
  private held: HeldJson | undefined = undefined
  private start = 0
  private readonly shape: Shape
  private readonly atStart: Markers<JsonExit>

  constructor(
    private readonly call: CallSink,
    private readonly exits: JsonExits,
    private readonly owner: ArgumentsOwner,
  ) {
    this.shape = Shape.ofArguments(call.parameters)
    this.atStart = this.shape.declares(exits.keys.name) ? exits.startWithoutName : exits.start
  }

  get markers(): Markers<JsonExit> {
    return this.scanner === undefined ? this.atStart : this.scanner.markers
  }

  get flow(): Flow | undefined {
    return this.copier && this.exits.flow
  }

  get copier(): Copier | undefined {
    return this.held === undefined ? this.scanner?.copier : undefined
  }

  take(match: Match<JsonExit>): boolean {
    const { call, scanner } = this
    const { exit } = match
    if (exit === 'wrapper') return this.takeWrapper(match)
    if (exit === 'doubled') this.owner.skipBrace()
    else if (exit === 'stop' && !this.isClosedByStop) call.expectStop()
    else if (scanner === undefined) this.owner.endArguments(undefined, true)
    else {
      if (exit !== 'next') scanner.closeUp(call.position)
      this.settle(scanner, call.position, true)
    }
    return true
  }

  read(text: string, at: number): number {
    const { scanner } = this
    if (scanner === undefined) return this.begin(text, at)
    const origin = this.call.position - at
    const end = scanner.read(text, at, origin)
    if (scanner.done) this.settle(scanner, origin + end, false)
    return end
  }

  unfinished(text: string): boolean {
    return this.scanner !== undefined || !text.startsWith('{')
  }

  end(stopped: boolean): boolean {
    const { call, scanner, held } = this
    if (scanner === undefined)
      return stopped && !this.owner.isEnvelope && this.shape.isEmpty && this.exits.around.endsAtStop
    call.write((held?.text ?? '') + scanner.unwritten)
    if (!scanner.valid) reportInvalid(call, scanner.cause)
    return false
  }

  /** Where calls have no closer, the stop token is the model's way to close one. */
  private get isClosedByStop(): boolean {
    const { scanner } = this
    const isBetweenValues = scanner === undefined || (scanner.valid && scanner.lastCloser !== undefined)
    return this.exits.around.endsAtStop && !this.owner.isEnvelope && isBetweenValues
  }

  private takeWrapper(match: Match<JsonExit>): boolean {
    const { shape, call } = this
    const { name, key = '', type: firstKey } = match.holes
    const holdsArguments = firstKey === undefined || shape.declares(firstKey) || WRAPPER_KEYS.includes(firstKey)
    const isWrapper = name === undefined ? holdsArguments && shape.isListed : call.isNamed(name)
    if (!isWrapper || shape.declares(key)) return false
    this.owner.unwrap()
    match.text = ''
    return true
  }

  private begin(text: string, at: number): number {
    const { call, exits, owner } = this
    if (skipSpace(text, at) > at) return skipSpace(text, at)
    this.start = call.position
    if (text[at] === '{' && owner.hasBegun) owner.unwrap()
    else if (text[at] === '{') {
      this.scanner = new JsonScanner(call, exits.outsideStrings, exits.insideStrings, 0)
      return this.read(text, at)
    } else if (!owner.isEnvelope && text[at] !== '"')
      call.tryOtherBodies(() => call.enter(new RawArguments(call, exits)))
    else {
      this.held = new HeldJson(call)
      this.scanner = new JsonScanner(this.held, exits.outsideStrings, exits.insideStrings)
    }
    return at
  }

  private settle(scanner: JsonScanner<JsonExit>, end: number, isCallOver: boolean): void {
    const { call, held } = this
    const { done, valid, repaired, cause, unwritten } = scanner
    const isObject = held === undefined && done && valid
    if (held !== undefined) this.decode(held.text + unwritten, { start: this.start, end })
    else if (!isObject) {
      call.write(unwritten)
      reportInvalid(call, valid ? undefined : cause)
    } else if (repaired !== undefined) call.mended(`Mended JSON that has ${repaired}.`, cause)
    this.owner.endArguments(isObject ? scanner.keys : undefined, isCallOver)
  }

  /** Models sometimes encode the object twice, or write `null` for no arguments. */
  private decode(text: string, cause: Cause): void {
    const { call } = this
    const value = parseJson(text)
    const inner = value === null || value === '' ? '{}' : value
    if (this.owner.hasBegun) call.skipped(text, cause.start)
    else if (typeof inner === 'string' && isObject(parseJson(inner))) {
      call.write(inner)
      call.mended(`Read the arguments ${text} as an object.`, cause)
    } else {
      call.write(text)
      reportInvalid(call, cause)
    }
  }
}

/** Passes on arguments that are not JSON at all, such as the code for a built-in tool, up to the call's end. */
export class RawArguments implements BodyReader<JsonExit> {
  readonly markers: Markers<JsonExit>

  constructor(
    private readonly call: CallSink,
    exits: JsonExits,
  ) {
    this.markers = exits.outsideStrings
    reportInvalid(call, { start: call.position, end: call.position + 1 })
  }

  take({ exit }: Match<JsonExit>): boolean {
    if (exit === 'stop') this.call.expectStop()
    else this.call.expectCloser()
    return true
  }

  read(text: string, at: number): number {
    const end = this.markers.skip(text, at + 1)
    this.call.write(sliceOf(text, at, end))
    return end
  }

  end(): boolean {
    return true
  }
}

function reportInvalid(call: CallSink, cause: Cause | undefined): void {
  call.invalid('The arguments are not a valid JSON object; they are passed on as written.', cause)
}
