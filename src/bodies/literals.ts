import { escapeJson, sliceOf } from '../common/index.ts'
import { FLAG, required, TEXT } from '../options/index.ts'
import {
  ahead,
  either,
  Flow,
  FreeFlow,
  GAP,
  literal,
  Markers,
  type Match,
  NAME,
  NO_MARKERS,
  oneOf,
  optional,
  sequence,
} from '../scan/index.ts'
import type { BodyKind, BodyReader, CallSink, Copier, Surroundings } from './body.ts'
import { LiteralScanner } from './literal-scanner.ts'
import { Shape, STRING } from './schema.ts'
import { type Notation, notate, SPACED_JSON } from './text.ts'
import { RawValue, type Structures } from './value.ts'

const PYTHON_CONSTANTS = new Map<unknown, string>([
  [true, 'True'],
  [false, 'False'],
  [null, 'None'],
])

export const PYTHON: Notation = {
  ...SPACED_JSON,
  scalar: (value) => PYTHON_CONSTANTS.get(value) ?? JSON.stringify(value),
}

export const PYTHON_STRUCTURES: Structures = (sink, depth) => new LiteralScanner(sink, depth)

/** How a record is spelled. */
export interface RecordOptions {
  /** Stands on both sides of a string. */
  quote: string
  /** It may stand round an argument of any type, so only the schema tells which are strings. */
  quotesAll?: boolean
}

/** Python's keyword arguments. */
export const keywordsKind: BodyKind<object> = {
  options: {},
  syntax: () => ({
    needsLead: true,
    lead: () => literal('('),
    bareLead: sequence(
      literal('('),
      GAP,
      either(literal(')'), literal('**{'), literal('{"'), literal('{}'), sequence(NAME, GAP, literal('='))),
    ),
    spellings: [],
    render(call) {
      const written = Object.entries(call.arguments).map(([key, value]) => `${key}=${notate(value, PYTHON)}`)
      return `(${written.join(', ')})`
    },
    compile: (around) => compile(around),
  }),
}

/** An object with bare keys, whose strings stand raw between two markers. */
export const recordKind: BodyKind<RecordOptions> = {
  options: { quote: required(TEXT), quotesAll: FLAG },
  syntax(options) {
    const { quote } = options
    const scalar = (value: unknown): string =>
      typeof value === 'string' ? quote + value + quote : JSON.stringify(value)
    return {
      needsLead: true,
      lead: () => oneOf(/[{(]/),
      spellings: [quote],
      render: (call) => notate(call.arguments, { comma: ',', colon: ':', key: String, scalar }),
      compile: (around) => compile(around, options),
    }
  },
}

/** An `inner-quote` is data, and only counted. */
type Exit = 'quote' | 'quote-twice' | 'inner-quote' | 'unclosed-string' | 'close' | 'stop'

interface Exits {
  outsideStrings: Markers<Exit>
  inRawString: Markers<Exit>
  /** In a string that began with one of Python's quotes. */
  inQuotes: Markers<Exit>
}

function compile(
  { close, fullClose, stop, end }: Surroundings,
  record?: RecordOptions,
): (call: CallSink) => BodyReader {
  const marker = record === undefined ? either() : literal(record.quote)
  const lastQuote = sequence(marker, ahead(GAP, either(oneOf(/[,:)\]}]/), close, end)))
  const exits: Exits = {
    outsideStrings: new Markers<Exit>([
      [marker, 'quote'],
      [ahead(close), 'close'],
      [ahead(stop), 'stop'],
    ]),
    inRawString: new Markers<Exit>([
      [lastQuote, 'quote'],
      [sequence(marker, lastQuote), 'quote-twice'],
      [sequence(marker, ahead(GAP, oneOf(/[^\s<]/))), 'inner-quote'],
      [sequence(optional(literal('}')), ahead(fullClose)), 'unclosed-string'],
      [ahead(stop, end), 'stop'],
    ]),
    inQuotes: record === undefined ? NO_MARKERS : new Markers<Exit>([[lastQuote, 'quote']]),
  }
  const rawFlow = new Flow(exits.inRawString, 'raw')
  const quotesAll = record?.quotesAll === true
  return (call) => new LiteralReader(call, exits, rawFlow, quotesAll)
}

const LITERAL_FLOW = new FreeFlow()

class LiteralReader implements BodyReader<Exit> {
  private readonly scanner: LiteralScanner
  private start = -1
  private inRawString = false
  /** The string has opened a quotation of its own, so a marker before its last is no repeat. */
  private awaitsQuote = false
  /** A value in quotes that the schema says is no string. */
  private typed: RawValue | undefined = undefined

  constructor(
    private readonly call: CallSink,
    private readonly exits: Exits,
    private readonly rawFlow: Flow,
    private readonly quotesAll: boolean,
  ) {
    this.scanner = new LiteralScanner(call, 0, exits.outsideStrings, exits.inQuotes, call)
  }

  get markers(): Markers<Exit> {
    if (this.inRawString) return this.exits.inRawString
    return this.scanner.inString ? this.exits.inQuotes : this.exits.outsideStrings
  }

  get flow(): Flow | undefined {
    if (this.inRawString) return this.scanner.inKey || this.typed !== undefined ? undefined : this.rawFlow
    return this.copier && LITERAL_FLOW
  }

  get copier(): Copier | undefined {
    return this.scanner.copier
  }

  take({ exit, text }: Match<Exit>): boolean {
    if (this.start < 0) this.start = this.call.position
    if (exit === 'inner-quote' || (exit === 'quote-twice' && (this.awaitsQuote || this.call.lastWritten === 0x20))) {
      this.awaitsQuote = !this.awaitsQuote
      return false
    }
    this.awaitsQuote = false
    if (exit === 'quote-twice') this.scanner.repair('a quote twice')
    if (exit === 'stop') this.call.expectStop()
    else if (this.scanner.inString) {
      this.scanner.repair('quotes that do not match')
      this.scanner.endString()
    } else if (!this.inRawString && exit === 'quote')
      this.inRawString = this.openTyped(text) || this.scanner.openString()
    else {
      if (this.typed !== undefined) this.typed.close()
      else if (this.inRawString) this.scanner.endString()
      this.typed = undefined
      this.inRawString = false
      if (exit !== 'quote' && exit !== 'quote-twice') this.finish(this.call.position)
    }
    return true
  }

  read(text: string, at: number): number {
    if (this.inRawString) {
      const end = this.exits.inRawString.skip(text, at + 1)
      if (this.typed !== undefined) this.typed.write(sliceOf(text, at, end), this.call.position)
      else this.scanner.extendString(escapeJson(sliceOf(text, at, end)))
      return end
    }
    const { position } = this.call
    if (this.start < 0) this.start = position
    const end = this.scanner.read(text, at)
    if (this.scanner.done) this.finish(position + end - at)
    return end
  }

  end(): boolean {
    this.call.skipped(`${this.scanner.skipped} ${this.typed?.unwritten ?? this.scanner.unwritten}`)
    return false
  }

  private openTyped(quote: string): boolean {
    const { call, scanner } = this
    const key = this.quotesAll ? scanner.dueArgument : undefined
    if (key === undefined) return false
    const shape = Shape.ofArguments(call.parameters).property(key)
    const { types } = shape
    if (types === 0 || types & STRING) return false
    scanner.writeValue('')
    this.typed = new RawValue(call, {
      key,
      start: call.position + quote.length,
      shape,
      types,
      depth: 1,
      structures: PYTHON_STRUCTURES,
    })
    return true
  }

  private finish(end: number): void {
    const { call, scanner, start } = this
    scanner.closeUp()
    if (scanner.skipped !== '') call.skipped(scanner.skipped, start, end)
    const { repaired, repairedKey: argument } = scanner
    if (repaired !== undefined) call.mended(`Mended arguments that have ${repaired}.`, { start, end, argument })
    call.expectCloser()
  }
}
