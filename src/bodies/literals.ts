import { escapeJson, sliceOf } from '../common/index.ts'
import { required, TEXT } from '../options/index.ts'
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
import { type Notation, notate, SPACED_JSON } from './text.ts'

const PYTHON_CONSTANTS = new Map<unknown, string>([
  [true, 'True'],
  [false, 'False'],
  [null, 'None'],
])

export const PYTHON: Notation = {
  ...SPACED_JSON,
  scalar: (value) => PYTHON_CONSTANTS.get(value) ?? JSON.stringify(value),
}

/** Python's keyword arguments. */
export const keywordsKind: BodyKind<object> = {
  options: {},
  syntax: () => ({
    needsLead: true,
    lead: () => literal('('),
    bareLead: sequence(literal('('), GAP, either(literal(')'), sequence(NAME, GAP, literal('=')))),
    spellings: [],
    render(call) {
      const written = Object.entries(call.arguments).map(([key, value]) => `${key}=${notate(value, PYTHON)}`)
      return `(${written.join(', ')})`
    },
    compile: (around) => compile(around),
  }),
}

/** An object with bare keys, whose strings stand raw between two markers. */
export const recordKind: BodyKind<{ quote: string }> = {
  options: { quote: required(TEXT) },
  syntax({ quote }) {
    const scalar = (value: unknown): string =>
      typeof value === 'string' ? quote + value + quote : JSON.stringify(value)
    return {
      needsLead: true,
      lead: () => oneOf(/[{(]/),
      spellings: [quote],
      render: (call) => notate(call.arguments, { comma: ',', colon: ':', key: String, scalar }),
      compile: (around) => compile(around, quote),
    }
  },
}

type Exit = 'quote' | 'unclosed-string' | 'close' | 'stop'

interface Exits {
  outsideStrings: Markers<Exit>
  inRawString: Markers<Exit>
}

function compile({ close, fullClose, stop, end }: Surroundings, quote?: string): (call: CallSink) => BodyReader {
  const marker = quote === undefined ? either() : literal(quote)
  const exits: Exits = {
    outsideStrings: new Markers<Exit>([
      [marker, 'quote'],
      [ahead(close), 'close'],
      [ahead(stop), 'stop'],
    ]),
    inRawString: new Markers<Exit>([
      [sequence(marker, ahead(GAP, either(oneOf(/[,:)\]}]/), close, end))), 'quote'],
      [sequence(optional(literal('}')), ahead(fullClose)), 'unclosed-string'],
      [ahead(stop, end), 'stop'],
    ]),
  }
  const rawFlow = new Flow(exits.inRawString, 'raw')
  return (call) => new LiteralReader(call, exits, rawFlow)
}

const LITERAL_FLOW = new FreeFlow()

class LiteralReader implements BodyReader<Exit> {
  private readonly scanner: LiteralScanner
  private inRawString = false

  constructor(
    private readonly call: CallSink,
    private readonly exits: Exits,
    private readonly rawFlow: Flow,
  ) {
    this.scanner = new LiteralScanner(call, 0, exits.outsideStrings)
  }

  get markers(): Markers<Exit> {
    if (this.inRawString) return this.exits.inRawString
    return this.scanner.inString ? NO_MARKERS : this.exits.outsideStrings
  }

  get flow(): Flow | undefined {
    if (this.inRawString) return this.scanner.inKey ? undefined : this.rawFlow
    return this.copier && LITERAL_FLOW
  }

  get copier(): Copier | undefined {
    return this.scanner.copier
  }

  take({ exit }: Match<Exit>): boolean {
    if (exit === 'stop') this.call.halt()
    else if (!this.inRawString && exit === 'quote') this.inRawString = this.scanner.openString()
    else {
      if (this.inRawString) this.scanner.endString()
      this.inRawString = false
      if (exit !== 'quote') this.finish()
    }
    return true
  }

  read(text: string, at: number): number {
    if (this.inRawString) {
      const end = this.exits.inRawString.skip(text, at + 1)
      this.scanner.extendString(escapeJson(sliceOf(text, at, end)))
      return end
    }
    const end = this.scanner.read(text, at)
    if (this.scanner.done) this.finish()
    return end
  }

  end(): boolean {
    this.call.skipped(`${this.scanner.skipped} ${this.scanner.unwritten}`)
    return false
  }

  private finish(): void {
    const { call, scanner } = this
    scanner.closeAll()
    call.skipped(scanner.skipped)
    if (scanner.repaired) call.mended('Mended arguments that lack a quote, a bracket or a value.')
    call.finish()
  }
}
