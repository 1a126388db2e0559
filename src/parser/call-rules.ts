import type { BodyReader, BodySyntax, CallSink } from '../bodies/body.ts'
import { syntaxOf } from '../bodies/index.ts'
import type { Call, Format, OtherCalls } from '../format/index.ts'
import {
  ANY_CLOSER,
  ahead,
  allSpellings,
  anyOf,
  decisive,
  END,
  either,
  escapeRegExp,
  GAP,
  isMarkup,
  literal,
  lookAlikes,
  Markers,
  oneOf,
  oneOrMore,
  optional,
  type Pattern,
  type Rule,
  rulesFor,
  sequence,
  spelled,
  zeroOrMore,
} from '../scan/index.ts'
import { type Opener, OpenerRules } from './opener-rules.ts'
import { type OtherBody, otherBodies } from './other-bodies.ts'
import { closersOf, linesOf, stopOf, surroundingsOf, triggersOf, withLookAlikes } from './surroundings.ts'

export type BetweenExit = Opener | { type: 'stray' | 'made-up' | 'section-close'; bent?: boolean }
/** An opener is that of another call, which shares this one's markers. */
export type ClosingExit = 'line' | 'last' | 'bent' | 'junk' | 'made-up' | Opener

/** An item of a list of calls that is a string or a word. */
const NO_CALL = either(sequence(literal('"'), zeroOrMore(/[^"\n]/), literal('"')), oneOrMore(/\w/))

/** One call syntax of a format, compiled. */
export class CallRules {
  readonly call: Call
  readonly body: BodySyntax
  readonly openers: OpenerRules
  /** A closer is due after the last call. */
  readonly hasSection: boolean
  /** Nothing marks such a call out from prose, so it counts only at the start of the answer. */
  readonly isBare: boolean
  readonly triggers: string[]
  /** The closer's lines, any of which a model may forget. */
  readonly closerLines: string[]
  readonly closers: string[]
  /** The closer is a stop token, which engines remove. */
  readonly closesUnseen: boolean
  /** A stop token, or the end of the output. */
  readonly terminal: Pattern
  private compiled:
    | { reader: (call: CallSink) => BodyReader; closing: Markers<ClosingExit>; between: Markers<BetweenExit> }
    | undefined
  private slips: Markers<Opener> | undefined = undefined
  private others: Markers<OtherBody> | undefined = undefined

  constructor(
    readonly format: Format,
    readonly syntax: OtherCalls,
  ) {
    const { section, call } = syntax
    this.call = call
    this.body = syntaxOf(call.body)
    this.hasSection = Boolean(section?.close)
    this.isBare = !isMarkup(section?.open ?? call.open) || syntax.alone === true
    this.triggers = syntax.alone ? [] : triggersOf(syntax)
    this.closerLines = linesOf(call.close)
    this.closers = closersOf(syntax)
    this.closesUnseen = format.stops.includes(call.close)
    this.terminal = either(stopOf(format), END)
    this.openers = new OpenerRules(this)
  }

  /** What is needed once a call is open. It is compiled on first use, since most turns have no call. */
  get parts(): NonNullable<CallRules['compiled']> {
    this.compiled ??= {
      reader: this.afterHeader(this.body.compile(surroundingsOf(this.format, this.syntax))),
      closing: new Markers(this.closingRules()),
      between: new Markers(this.betweenRules()),
    }
    return this.compiled
  }

  /** The misspelled openers of a call that follows another. */
  get misspelled(): Markers<Opener> {
    this.slips ??= new Markers(this.openers.misspelled(this.separator))
    return this.slips
  }

  private get separator(): Pattern {
    return sequence(GAP, optional(sequence(spelled(this.call.separator ?? ''), GAP)))
  }

  /** The beginnings of arguments in another syntax than the call's own. */
  get otherBodies(): Markers<OtherBody> {
    this.others ??= otherBodies(surroundingsOf(this.format, this.syntax))
    return this.others
  }

  /** A closer that closes nothing, at the end of the turn or before another like it; and a section with no calls. */
  strays(): Pattern {
    const { section } = this.syntax
    // Others would make prose hold back a character for this alone.
    const closer = anyOf(this.closers.filter((closer) => closer[0] === this.triggers[0]?.[0]))
    const empty = sequence(
      anyOf(allSpellings(section, 'open')),
      GAP,
      anyOf(allSpellings(section, 'close').filter(isMarkup)),
    )
    return either(empty, sequence(closer, ahead(GAP, either(closer, this.terminal))))
  }

  /** In a list of messages, the opener may go on after the header that names the tool. */
  private afterHeader(reader: (call: CallSink) => BodyReader): (call: CallSink) => BodyReader {
    const terminator = this.format.messages?.terminators.find((each) => this.call.open.includes(each))
    const rest = terminator && this.call.open.slice(this.call.open.indexOf(terminator) + terminator.length)
    if (!rest?.trim()) return reader
    const markers = new Markers([[sequence(GAP, spelled(rest)), null]])
    return (call) => {
      const moveOn = <Result>(result: Result): Result => {
        call.enter(reader(call))
        return result
      }
      return { markers, take: () => moveOn(true), read: (_, at) => moveOn(at), end: () => false }
    }
  }

  private closingRules(): Rule<ClosingExit>[] {
    const { call, closerLines, format } = this
    // Stray text ends at any character that a marker begins with.
    const marks = escapeRegExp([...new Set(format.markers.map((marker) => marker.charAt(0)))].join(''))
    const last = closerLines.slice(-1)
    const others = [...(call.also?.close ?? []), ...(format.messages?.close ?? [])]
    const junk = sequence(oneOf(new RegExp(`[^\\s${marks}]`)), zeroOrMore(new RegExp(`[^\\n${marks}]`)))
    return [
      [decisive(sequence(GAP, anyOf([...last, ...others]))), 'last'],
      [decisive(sequence(GAP, anyOf(closerLines))), 'line'],
      [sequence(GAP, anyOf([...(call.bent?.close ?? []), ...last.flatMap(lookAlikes)])), 'bent'],
      ...this.openers.inBlock(),
      [sequence(GAP, ANY_CLOSER), 'made-up'],
      [sequence(GAP, junk, ahead(GAP, anyOf(closerLines))), 'junk'],
    ]
  }

  private betweenRules(): Rule<BetweenExit>[] {
    const { section, call } = this.syntax
    const mark = anyOf([call.separator ?? ''].filter((mark) => mark.trim()))
    const { separator } = this
    const closeAs = (spelling: string, bent: boolean): Rule<BetweenExit> => [
      sequence(separator, spelled(spelling)),
      { type: 'section-close', bent },
    ]
    const close = section?.close ?? ''
    // The halves of a closer such as `]</calls>`, of which a model may write just one.
    const halves = /^\].*>$/.test(close) && section?.open.endsWith('[') ? [']', close.slice(1)] : []
    const sectionClose = section?.close
      ? [
          ...rulesFor(section, 'close', closeAs),
          ...[...lookAlikes(close), ...halves].map((each) => closeAs(each, true)),
        ]
      : []
    const bracket = either(...[...'}])'].filter((each) => !close.trim().startsWith(each)).map(literal))
    const afterBracket = either(oneOf(/[\]{}]/), mark, anyOf(this.triggers), anyOf(this.closers), this.terminal)
    return [
      ...sectionClose,
      [sequence(GAP, anyOf(withLookAlikes(this.closers))), { type: 'stray' }],
      [sequence(GAP, mark, ahead(GAP, this.terminal)), { type: 'stray' }],
      [this.closerLines.length === 0 ? sequence(bracket, ahead(GAP, afterBracket)) : either(), { type: 'stray' }],
      [
        call.open === '' && section ? sequence(GAP, mark, GAP, NO_CALL, ahead(GAP, oneOf(/[,\]]/))) : either(),
        { type: 'stray' },
      ],
      [sequence(GAP, ANY_CLOSER, ...(isMarkup(close) ? [] : [ahead(GAP, this.terminal)])), { type: 'made-up' }],
      ...this.openers.afterCall(separator),
    ]
  }
}
