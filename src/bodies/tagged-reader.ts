import { escapeJson, isObject, parseJson, skipSpace, sliceOf } from '../common/index.ts'
import { type Flow, type Holes, type Markers, type Match, unescapeAttribute } from '../scan/index.ts'
import type { BodyReader, CallSink, Copier } from './body.ts'
import { JsonArguments, type JsonExits } from './json.ts'
import { ANY_SHAPE, Shape, STRING } from './schema.ts'
import { noteKey } from './text.ts'
import { NOT_STRING, RawValue, type Structures } from './value.ts'

export type TaggedExit =
  'argument' | 'bent-argument' | 'unclosed-argument' | 'close' | 'unclosed-close' | 'stray' | 'stop'

/** What ends a value, and how its text flows until then. */
export interface ValueGrammar {
  markers: Markers<TaggedExit>
  stringFlow: Flow
  jsonFlow: Flow
}

export interface TaggedGrammar {
  betweenValues: Markers<TaggedExit>
  inStrayText: Markers<TaggedExit>
  inValue: ValueGrammar
  /** For a value whose opener ends with `open`. */
  verbatim: { open: string; inValue: ValueGrammar } | undefined
  json: JsonExits
  /** Each argument stands on a line of its own. */
  breaksLines: boolean
  stringType: string | undefined
  structures: Structures
  escapes: Readonly<Record<string, string>> | undefined
}

/** Keys under which a model may wrap all its arguments as one JSON value. */
const isWrapper = (key: string): boolean => key === 'arguments' || key === 'input'

export class TaggedReader implements BodyReader<TaggedExit> {
  markers: Markers<TaggedExit>
  private inValue: ValueGrammar
  private readonly shape: Shape
  private readonly keys = new Set<string>()
  private value: RawValue | undefined = undefined
  /** The opener of a first argument that may be a wrapper. Its text is held until that is known. */
  private wrapper: Holes | undefined = undefined
  private held = ''

  constructor(
    private readonly call: CallSink,
    private readonly grammar: TaggedGrammar,
  ) {
    this.markers = grammar.betweenValues
    this.inValue = grammar.inValue
    this.shape = Shape.of(call.parameters, call.parameters)
  }

  get flow(): Flow | undefined {
    return this.value?.isString ? this.inValue.stringFlow : this.copier && this.inValue.jsonFlow
  }

  get copier(): Copier | undefined {
    return this.value?.copier
  }

  take({ exit, holes, text }: Match<TaggedExit>): boolean {
    const { call } = this
    if (this.value?.inJsonString && this.isQuoted(exit, text, holes)) return false
    if (exit === 'unclosed-argument' && !this.awaits(this.keyOf(holes))) return false
    if (exit === 'unclosed-argument' || exit === 'unclosed-close') call.mended('A value lacks its closer.')
    else if (exit === 'bent-argument' || exit === 'stray') call.mended(`Read past the malformed marker ${text.trim()}`)

    if (exit === 'stop') call.expectStop()
    else if (exit === 'close' || exit === 'unclosed-close') {
      this.closeArguments()
      call.expectCloser()
    } else if (exit !== 'stray') this.openArgument(holes, text)
    return true
  }

  read(text: string, at: number): number {
    if (this.markers === this.grammar.betweenValues) return this.readBetween(text, at)
    const end = this.markers.skip(text, at + 1)
    if (this.value !== undefined) this.value.write(sliceOf(text, at, end))
    else this.held = this.call.hold(this.held, sliceOf(text, at, end))
    return end
  }

  end(stopped: boolean): boolean {
    const isWhole = stopped && this.markers === this.grammar.betweenValues
    if (isWhole) this.closeArguments()
    else this.call.skipped(this.value?.unwritten ?? this.held)
    return isWhole
  }

  private readBetween(text: string, at: number): number {
    const end = skipSpace(text, at)
    if (end > at) return end
    if (text[at] === '{' && this.keys.size === 0) this.call.enter(new JsonArguments(this.call, this.grammar.json))
    else this.markers = this.grammar.inStrayText
    return at
  }

  /** A JSON string may hold markup, but no line break, so markup that should have one and lacks it is quoted. */
  private isQuoted(exit: TaggedExit, text: string, { ahead }: Holes): boolean {
    if (text.includes('\n') || exit === 'stop' || ahead === '') return false
    return exit === 'unclosed-close' || this.grammar.breaksLines
  }

  private keyOf({ key = '' }: Holes): string {
    const written = unescapeAttribute(key, this.grammar.escapes)
    return /[\s"']$/.test(written) && !this.shape.declares(written)
      ? written.trim().replace(/^(["'])(.*)\1$/, '$2')
      : written
  }

  private awaits(key: string): boolean {
    return this.shape.declares(key) && !this.keys.has(key)
  }

  private openArgument(holes: Holes, opener: string): void {
    const { inValue, verbatim } = this.grammar
    this.closeValue()
    const key = this.keyOf(holes)
    const mayWrap = this.keys.size === 0 && isWrapper(key) && this.shape.hasKeys && !this.shape.declares(key)
    if (mayWrap) this.wrapper = holes
    else this.value = this.beginValue(key, holes.type)
    this.inValue = verbatim !== undefined && opener.endsWith(verbatim.open) ? verbatim.inValue : inValue
    this.markers = this.inValue.markers
  }

  private beginValue(key: string, type: string | undefined): RawValue {
    const { call, grammar, keys } = this
    const before = keys.size === 0 ? '{"' : ',"'
    noteKey(call, keys, key)
    call.write(`${before}${escapeJson(key)}":`)
    // A type that the marker gives outranks the schema's.
    const shape = type === undefined ? this.shape.property(key) : ANY_SHAPE
    const types = type === undefined ? shape.types : type === grammar.stringType ? STRING : NOT_STRING
    return new RawValue(call, { key, shape, types, depth: 1, structures: grammar.structures })
  }

  private closeValue(): void {
    if (this.wrapper !== undefined) {
      this.value = this.beginValue(this.keyOf(this.wrapper), this.wrapper.type)
      this.value.write(this.held)
    } else if (this.held !== '') this.call.skipped(this.held)
    this.value?.close()
    this.value = undefined
    this.wrapper = undefined
    this.held = ''
  }

  private closeArguments(): void {
    const wrapped = this.wrapper && parseJson(this.held)
    if (isObject(wrapped) && Object.keys(wrapped).every((key) => this.shape.declares(key))) {
      this.call.mended(`Unwrapped the arguments from "${this.wrapper?.key}".`)
      this.call.write(this.held.trim())
      return
    }
    this.closeValue()
    if (this.keys.size > 0) this.call.write('}')
  }
}
