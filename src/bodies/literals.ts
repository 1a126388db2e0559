import { between, escapeJson } from '../common/index.ts'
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
import { type Body, type BodyReader, type CallSink, type Copier, checkBody, type Surroundings } from './body.ts'
import { LiteralScanner } from './literal-scanner.ts'
import type { ValueLanguage } from './tagged.ts'
import { type Notation, notate, reportSkipped, SPACED_JSON } from './text.ts'

/** Arguments as literals of a programming language. */
export interface LiteralBody extends Body {
  readonly kind: 'keywords' | 'record'
  /** The marker on both sides of a string, if that is not an ordinary quote. */
  readonly quote?: string
}

const PYTHON_CONSTANTS = new Map<unknown, string>([
  [true, 'True'],
  [false, 'False'],
  [null, 'None'],
])

const PYTHON: Notation = { ...SPACED_JSON, scalar: (value) => PYTHON_CONSTANTS.get(value) ?? JSON.stringify(value) }

/** For `tagged()`: arrays and objects may be written as Python prints them, as well as in JSON. */
export const pythonValues: ValueLanguage = {
  notation: PYTHON,
  structures: (sink, around) => new LiteralScanner(sink, around),
}

/** Python's keyword arguments: `(city='Paris', days=2)`. They are parsed, never evaluated. */
export function keywords(options?: Record<never, never>): LiteralBody {
  checkBody('keywords', options, {})
  return {
    kind: 'keywords',
    needsLead: true,
    lead: () => literal('('),
    bareLead: sequence(literal('('), GAP, either(literal(')'), sequence(NAME, GAP, literal('=')))),
    spellings: [],
    render(call) {
      const written = Object.entries(call.arguments).map(([key, value]) => `${key}=${notate(value, PYTHON)}`)
      return `(${written.join(', ')})`
    },
    compile: (around) => compile(around),
  }
}

/** An object with bare keys, whose strings stand raw between two markers: `{city:<q>Paris<q>,days:2}`. */
export function record(options: { quote: string }): LiteralBody {
  const { quote } = checkBody('record', options, { quote: required(TEXT) })
  const scalar = (value: unknown): string => (typeof value === 'string' ? quote + value + quote : JSON.stringify(value))
  return {
    kind: 'record',
    needsLead: true,
    quote,
    lead: () => oneOf(/[{(]/),
    spellings: [quote],
    render: (call) => notate(call.arguments, { comma: ',', colon: ':', key: String, scalar }),
    compile: (around) => compile(around, quote),
  }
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
      this.scanner.extendString(escapeJson(between(text, at, end)))
      return end
    }
    const end = this.scanner.read(text, at)
    if (this.scanner.done) this.finish()
    return end
  }

  end(): boolean {
    reportSkipped(this.call, `${this.scanner.skipped} ${this.scanner.unwritten}`)
    return false
  }

  private finish(): void {
    const { call, scanner } = this
    scanner.closeAll()
    reportSkipped(call, scanner.skipped)
    if (scanner.repaired) call.report('bent-markup', 'Mended arguments that lack a quote, a bracket or a value.')
    call.finish()
  }
}
