import { escapeJson, longestPrefix, skipSpace, sliceOf } from '../common/index.ts'
import { type Flow, type Holes, type Markers, type Match, unescapeAttribute } from '../scan/index.ts'
import type { BodyReader, CallSink, Copier } from './body.ts'
import { ANY_SHAPE, Shape, STRING } from './schema.ts'
import { noteKey } from './text.ts'
import { NOT_STRING, RawValue, type Structures } from './value.ts'
import { unwrapped } from './wrapper.ts'

/** A `bent` opener is one that the format declares, a `near` one any near miss of the right one, and an `element` is the key as a tag. */
type Opening = 'argument' | 'element' | 'bent-argument' | 'near-argument' | 'unclosed-argument'
/** `surplus` is a value's closer with more closers after it. The `inner` ones are data, and only counted. */
export type TaggedExit =
  Opening | 'close' | 'unclosed-close' | 'surplus' | 'inner-open' | 'inner-close' | 'inner-tag' | 'stray' | 'stop'

/** What ends a value, and how its text flows until then. */
export interface ValueGrammar {
  markers: Markers<TaggedExit>
  stringFlow: Flow
  jsonFlow: Flow
}

export interface TaggedGrammar {
  betweenValues: Markers<TaggedExit>
  inStrayText: Markers<TaggedExit>
  /** For a value that has had no tag so far. Only this looks at every closing tag, which would slow HTML. */
  inPlainValue(): ValueGrammar
  inValue(): ValueGrammar
  /** For a value whose opener is misspelled, and whose closer may well be too. */
  inNearValue(): ValueGrammar
  /** For a value whose opener ends with `open`. */
  verbatim: { open: string; inValue(): ValueGrammar } | undefined
  /** Each argument stands on a line of its own. */
  breaksLines: boolean
  stringType: string | undefined
  structures: Structures
  escapes: Readonly<Record<string, string>> | undefined
}

export class TaggedReader implements BodyReader<TaggedExit> {
  markers: Markers<TaggedExit>
  private inValue: ValueGrammar
  private readonly shape: Shape
  private readonly keys = new Set<string>()
  private value: RawValue | undefined = undefined
  /** The opener of a first argument that may be a wrapper, or the tool's name again. Its text is held until that is known. */
  private wrapper: { holes: Holes; start: number } | undefined = undefined
  private key: string | undefined = undefined
  /** Elements like an argument's that the value has opened, and not closed. */
  private innerElements = 0
  /** The value was opened by its key as a tag. */
  private isElement = false
  private held = ''

  constructor(
    private readonly call: CallSink,
    private readonly grammar: TaggedGrammar,
  ) {
    this.markers = grammar.betweenValues
    this.inValue = grammar.inPlainValue()
    this.shape = Shape.ofArguments(call.parameters)
  }

  get flow(): Flow | undefined {
    return this.value?.isString ? this.inValue.stringFlow : this.copier && this.inValue.jsonFlow
  }

  get copier(): Copier | undefined {
    return this.value?.copier
  }

  take(match: Match<TaggedExit>): boolean {
    const { call } = this
    const { exit, holes } = match
    if (exit === 'argument' && holes.key?.includes(' ')) this.cutAtColon(match)
    if (exit !== 'argument' && exit !== 'close' && !this.takeSlip(match)) return false
    if (this.value?.inJsonString && this.isQuoted(exit, match.text, holes)) return false
    if (exit !== 'argument' && exit !== 'close' && exit !== 'stop') this.reportSlip(match)

    if (exit === 'stop') call.expectStop()
    else if (exit === 'close' || exit === 'unclosed-close') {
      this.closeArguments()
      call.expectCloser()
    } else if (exit === 'surplus') {
      this.closeValue()
      this.markers = this.grammar.betweenValues
    } else if (exit !== 'stray') this.openArgument(holes, match.text, exit)
    return true
  }

  read(text: string, at: number): number {
    if (this.markers === this.grammar.betweenValues) return this.readBetween(text, at)
    const end = this.markers.skip(text, at + 1)
    if (this.value !== undefined) this.value.write(sliceOf(text, at, end), this.call.position)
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
    this.markers = this.grammar.inStrayText
    if (this.key === undefined) this.call.tryOtherBodies(() => this.call.enter(this))
    return at
  }

  /** Whether a marker that is not quite right counts. In a value, it takes more to show that it is not data. */
  private takeSlip(match: Match<TaggedExit>): boolean {
    const { exit, holes } = match
    if (holes.id !== undefined && !this.isClosedByKey(match)) return false
    if (exit === 'inner-tag' || exit === 'inner-open') this.noteTag(exit)
    else if (exit === 'element') return this.innerElements === 0 && this.awaits(this.keyOf(holes))
    else if (exit === 'inner-close') this.innerElements = Math.max(0, this.innerElements - 1)
    else if (exit === 'surplus') return this.innerElements === 0 && !this.mayMention
    else if (exit === 'unclosed-argument') return this.awaits(this.keyOf(holes))
    else if (exit !== 'near-argument') return true
    else {
      this.separateKey(match)
      const isInValue = this.markers === this.inValue.markers
      return !isInValue || (this.innerElements === 0 && !this.keys.has(this.keyOf(holes)))
    }
    return false
  }

  /** A piece of HTML may have a closer and then an element, so those count only after an opener in the same style. */
  private isClosedByKey({ exit, holes }: Match<TaggedExit>): boolean {
    if (holes.id !== this.key) return false
    return exit === 'unclosed-close' || ((exit !== 'element' || this.isElement) && !this.keys.has(this.keyOf(holes)))
  }

  private noteTag(exit: TaggedExit): void {
    const { grammar } = this
    if (exit === 'inner-open') this.innerElements++
    if (this.inValue !== grammar.inPlainValue()) return
    this.inValue = grammar.inValue()
    this.markers = this.inValue.markers
  }

  /** A closer that is all of a string, or a word of it, is talked about. */
  private get mayMention(): boolean {
    const { call, value } = this
    return value?.isString === true && (call.position === value.slot.start || call.lastWritten === 0x20)
  }

  /** With nothing after the key, only the declared keys show where the value begins. The match is cut back to there. */
  private separateKey(match: Match<TaggedExit>): void {
    const { key = '' } = match.holes
    const at = match.text.lastIndexOf(key)
    if (this.shape.declares(key) || /\S/.test(match.text.slice(at + key.length).replace(/^[:=]/, ''))) return
    const declared = longestPrefix(key, this.shape.keys)
    if (declared === undefined) return
    match.holes.key = declared
    match.text = match.text.slice(0, at) + declared
  }

  /** With a colon in place of the opener's end, a `>` in the value would make all before it the key. */
  private cutAtColon(match: Match<TaggedExit>): void {
    const { key: written = '' } = match.holes
    const [label, key = ''] = /^(\S+): /.exec(written) ?? []
    if (label === undefined || !this.shape.declares(key) || this.shape.declares(written)) return
    match.holes.key = key
    match.text = match.text.slice(0, match.text.lastIndexOf(written)) + label
    this.call.mended(`Read past the malformed marker ${match.text.trim()}`, this.call.causeOf(match.text, key))
  }

  private reportSlip({ exit, text, holes }: Match<TaggedExit>): void {
    const { call } = this
    const opens = exit === 'bent-argument' || exit === 'near-argument' || exit === 'element'
    if (exit === 'unclosed-argument' || exit === 'unclosed-close')
      call.mended(`The value of "${this.key}" lacks its closer.`, call.causeOf('', this.key))
    else
      call.mended(
        `Read past the malformed marker ${text.trim()}`,
        call.causeOf(text, opens ? this.keyOf(holes) : this.key),
      )
  }

  /** A JSON string may hold markup, but no line break, so markup that should have one and lacks it is quoted. */
  private isQuoted(exit: TaggedExit, text: string, { ahead }: Holes): boolean {
    if (text.includes('\n') || exit === 'stop' || ahead === '') return false
    return exit === 'unclosed-close' || this.grammar.breaksLines
  }

  private keyOf({ key = '' }: Holes): string {
    const written = unescapeAttribute(key, this.grammar.escapes)
    if (!/[\s"']$/.test(written) || this.shape.declares(written)) return written
    const unquoted = written.trim().replace(/^(["'])(.*)\1$/, '$2')
    const lessOne = unquoted.replace(/["']$/, '')
    return !this.shape.declares(unquoted) && this.shape.declares(lessOne) ? lessOne : unquoted
  }

  private awaits(key: string): boolean {
    return this.shape.declares(key) && !this.keys.has(key)
  }

  private openArgument(holes: Holes, opener: string, exit: TaggedExit): void {
    const { grammar } = this
    const { verbatim } = grammar
    this.closeValue()
    const key = this.keyOf(holes)
    const start = this.call.position + opener.length
    if (this.keys.size === 0 && (this.shape.wraps(key) || this.shape.mayName(key))) this.wrapper = { holes, start }
    else this.value = this.beginValue(key, holes.type, start, opener)
    this.key = key
    this.innerElements = 0
    this.isElement = exit === 'element'
    const isNear = exit === 'near-argument'
    const isVerbatim = verbatim !== undefined && opener.endsWith(verbatim.open)
    this.inValue = isVerbatim ? verbatim.inValue() : isNear ? grammar.inNearValue() : grammar.inPlainValue()
    this.markers = this.inValue.markers
  }

  private beginValue(key: string, type: string | undefined, start: number, opener: string): RawValue {
    const { call, grammar, keys } = this
    const before = keys.size === 0 ? '{"' : ',"'
    noteKey(call, keys, key, opener)
    call.write(`${before}${escapeJson(key)}":`)
    // A type that the marker gives outranks the schema's.
    const shape = type === undefined ? this.shape.property(key) : ANY_SHAPE
    const types = type === undefined ? shape.types : type === grammar.stringType ? STRING : NOT_STRING
    return new RawValue(call, { key, start, shape, types, depth: 1, structures: grammar.structures })
  }

  private closeValue(): void {
    if (this.wrapper !== undefined) this.unwrap(this.wrapper.holes, this.wrapper.start)
    else if (this.held !== '') this.call.skipped(this.held)
    this.value?.close()
    this.value = undefined
    this.wrapper = undefined
    this.held = ''
  }

  private unwrap(holes: Holes, start: number): void {
    const { call, held } = this
    const key = this.keyOf(holes)
    const inner = unwrapped(call, key, held, this.grammar.structures)
    if (inner !== undefined) {
      call.mended(`Unwrapped the arguments from "${key}".`, { start, end: call.position })
      if (inner.keys.length > 0) call.write(`{${inner.members}`)
      for (const each of inner.keys) this.keys.add(each)
    } else {
      this.value = this.beginValue(key, holes.type, start, '')
      this.value.write(held, start)
    }
  }

  private closeArguments(): void {
    this.closeValue()
    if (this.keys.size > 0) this.call.write('}')
  }
}
