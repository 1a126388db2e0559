import { isObject, parseJson, skipSpace, sliceOf } from '../common/index.ts'
import { ahead, Flow, literal, Markers, type Match, optional, sequence } from '../scan/index.ts'
import type { BodyKind, BodyReader, CallSink, Copier, Surroundings } from './body.ts'
import { JsonScanner } from './json-scanner.ts'
import { notate, SPACED_JSON } from './text.ts'
import { HeldJson } from './value-scanner.ts'

/** Arguments as one JSON object. */
export const jsonKind: BodyKind<object> = {
  options: {},
  syntax: () => ({
    lead: () => literal('{'),
    spellings: [],
    render: (call) => notate(call.arguments, SPACED_JSON),
    compile(around) {
      const exits = jsonExits(around)
      return (call) => new JsonArguments(call, exits)
    },
  }),
}

type Exit = 'close' | 'stop'

export interface JsonExits {
  outsideStrings: Markers<Exit>
  /** In a string a marker is data, except for a stop token at the very end. */
  insideStrings: Markers<Exit>
  flow: Flow
}

export function jsonExits({ close, stop, end }: Surroundings): JsonExits {
  const outsideStrings = new Markers<Exit>([
    [sequence(optional(literal('\n')), ahead(close)), 'close'],
    [ahead(stop), 'stop'],
  ])
  const insideStrings = new Markers<Exit>([[ahead(stop, end), 'stop']])
  return { outsideStrings, insideStrings, flow: new Flow(outsideStrings, 'json') }
}

/** Passes on arguments that are written as JSON. `next` reads what follows them, where they sit inside something. */
export class JsonArguments implements BodyReader<Exit> {
  private scanner: JsonScanner | undefined = undefined
  /** A value that is no object, kept until it is whole: it may be an object in disguise. */
  private held: HeldJson | undefined = undefined

  constructor(
    private readonly call: CallSink,
    private readonly exits: JsonExits,
    private readonly next?: BodyReader,
  ) {}

  get markers(): Markers<Exit> {
    return this.scanner?.inString ? this.exits.insideStrings : this.exits.outsideStrings
  }

  get flow(): Flow | undefined {
    return this.copier && this.exits.flow
  }

  get copier(): Copier | undefined {
    return this.held === undefined ? this.scanner?.copier : undefined
  }

  take({ exit }: Match<Exit>): boolean {
    if (exit === 'stop') this.call.expectStop()
    else {
      if (this.scanner !== undefined) this.settle(this.scanner)
      this.call.expectCloser()
    }
    return true
  }

  read(text: string, at: number): number {
    if (this.scanner === undefined) return this.begin(text, at)
    const end = this.scanner.read(text, at)
    if (!this.scanner.done) return end
    this.settle(this.scanner)
    if (this.next) this.call.enter(this.next)
    else this.call.expectCloser()
    return end
  }

  end(): boolean {
    if (this.held) this.call.write(this.held.text)
    return false
  }

  private begin(text: string, at: number): number {
    const { call, exits } = this
    if (skipSpace(text, at) > at) return skipSpace(text, at)
    if (text[at] === '{') this.scanner = new JsonScanner(call, exits.outsideStrings, exits.insideStrings)
    else if (this.next === undefined && text[at] !== '"') call.enter(new RawArguments(call, exits))
    else {
      this.held = new HeldJson(call)
      this.scanner = new JsonScanner(this.held, exits.outsideStrings, exits.insideStrings)
    }
    return at
  }

  private settle({ done, valid, repaired }: JsonScanner): void {
    if (this.held !== undefined) this.unwrap(this.held.text)
    else if (!done || !valid) reportInvalid(this.call)
    else if (repaired) this.call.mended('Escaped raw control characters in a JSON string.')
  }

  /** Models sometimes encode the object twice, or write `null` for no arguments. */
  private unwrap(text: string): void {
    const value = parseJson(text)
    const inner = value === null || value === '' ? '{}' : value
    if (typeof inner === 'string' && isObject(parseJson(inner))) {
      this.call.write(inner)
      this.call.mended(`Read the arguments ${text} as an object.`)
    } else {
      this.call.write(text)
      reportInvalid(this.call)
    }
  }
}

/** Passes on arguments that are not JSON at all, such as the code for a built-in tool, up to the call's end. */
export class RawArguments implements BodyReader<Exit> {
  readonly markers: Markers<Exit>

  constructor(
    private readonly call: CallSink,
    exits: JsonExits,
  ) {
    this.markers = exits.outsideStrings
    reportInvalid(call)
  }

  take({ exit }: Match<Exit>): boolean {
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

function reportInvalid(call: CallSink): void {
  call.invalid('The arguments are not a valid JSON object; they are passed on as written.')
}
