import { escapeJson } from '../common/index.ts'
import {
  callSyntaxes,
  type Format,
  type HeaderReader,
  headerReader,
  isReserved,
  type Messages,
} from '../format/index.ts'
import {
  Attempt,
  ahead,
  allSpellings,
  anyOf,
  END,
  either,
  escapeRegExp,
  Flow,
  GAP,
  isMarkup,
  literal,
  literalsOf,
  Markers,
  type Match,
  NAME,
  oneOf,
  optional,
  type Pattern,
  partsOf,
  type Rule,
  rulesFor,
  sequence,
  spelled,
  zeroOrMore,
} from '../scan/index.ts'
import { CallRules } from './call-rules.ts'
import { driftsOf, frameOf } from './frames.ts'
import type { Opener } from './opener-rules.ts'
import { linesOf, newTurnsOf, stopOf, withLookAlikes } from './surroundings.ts'

// The markers that prose listens for only at times, as flags.
export const THINK_OPEN = 1
export const THINK_CLOSE = 2
/** Call markup in plain text, which is prose when a request has no tools. */
export const PLAIN_CALLS = 4
/** The answer has not begun. */
export const ANSWER_START = 8
/** No text has been written, so Markdown code that begins here may be all that there is. */
export const CODE_START = 16
export const AFTER_STOP = 32
/** No text has followed the last call. */
export const AFTER_CALL = 64
export const IN_HEADER = 128

/** `reserved` markers are made of special tokens, so they are never prose. */
export type ThinkExit = { type: 'think-open' | 'think-close'; reserved: boolean; bent: boolean }

export type ProseExit =
  | Opener
  | ThinkExit
  | { type: 'stray'; reserved: boolean }
  | { type: 'answer-open' | 'answer-close' | 'stop' | 'new-turn' | 'control' | 'stripped' | 'code-open' | 'drift' }
  | { type: 'header-open' | 'header-field' | 'header-end' | 'message-close' }

const runOf = (mark: string, lengths: number[]): Pattern =>
  either(...lengths.map((length) => literal(mark.repeat(length))))
const FENCE = sequence(
  either(runOf('`', [3, 4, 5, 6]), runOf('~', [3, 4, 5, 6])),
  zeroOrMore(/[^\n`~]/),
  literal('\n'),
  GAP,
)
const SPAN = runOf('`', [1, 2, 3])

const compiledFormats = new WeakMap<Format, CompiledFormat>()

/** A format, compiled. Each part is built when a turn first needs it, and then shared by all turns. */
export class CompiledFormat {
  readonly calls: CallRules[]
  /** Those that begin in prose. In a list of messages, the format's own calls begin in a header. */
  private readonly proseCalls: CallRules[]
  /** Some calls have no marker. */
  readonly hasBareCalls: boolean
  /** The markers that a call may begin with. */
  readonly triggers: string[]
  /** The token that begins a message, in a format that has messages. */
  readonly messageOpener: string
  readonly headers: HeaderReader | undefined
  private controls: Markers<null> | undefined = undefined
  private drifts: Markers<Opener> | undefined = undefined
  private searches: CompiledFormat['thoughtEnds'] | undefined = undefined
  private callTokens: string[] | undefined = undefined
  private turnEnds: Markers<null> | undefined = undefined
  private readonly proseFlows: (Flow<ProseExit> | undefined)[] = new Array(2 * IN_HEADER).fill(undefined)

  static of(format: Format): CompiledFormat {
    let compiled = compiledFormats.get(format)
    if (compiled === undefined) {
      compiled = new CompiledFormat(format)
      compiledFormats.set(format, compiled)
    }
    return compiled
  }

  private constructor(readonly format: Format) {
    this.messageOpener = partsOf(format.messages?.open ?? '')[0] ?? ''
    this.headers = format.messages && headerReader(format.messages)
    this.calls = callSyntaxes(format).map((syntax) => new CallRules(format, syntax))
    this.proseCalls = this.calls.slice(format.messages && format.call ? 1 : 0)
    this.hasBareCalls = this.proseCalls.some((rules) => rules.isBare)
    this.triggers = this.calls.flatMap((rules) => rules.triggers)
  }

  /** The flow of prose in which the flagged markers are live. */
  prose(live: number): Flow<ProseExit> {
    return this.proseFlows[live] ?? this.compileProse(live)
  }

  /** What may follow the end of a turn and mean nothing. */
  get afterTurn(): Markers<null> {
    this.turnEnds ??= new Markers([[either(stopOf(this.format), oneOf(/\s/)), null]])
    return this.turnEnds
  }

  /**
   * Searches of raw text for the closer of reasoning: alone, as the first group beside what begins another turn or message,
   * or only where it is no mention.
   */
  get thoughtEnds(): { closer: RegExp; any: RegExp; meant: RegExp } {
    this.searches ??= thoughtEndsOf(this.format)
    return this.searches
  }

  /** Whether a tag is one that the format has a use for. */
  isOwnMarker(tag: string): boolean {
    const { markers, reasoning } = this.format
    return [...markers, ...allSpellings(reasoning, 'close')].includes(tag.trim())
  }

  /** Whether a marker ends a turn. */
  isStop(marker: string): boolean {
    return this.format.stops.some((stop) => marker.startsWith(stop))
  }

  /** Whether a marker begins with a control token that the markup of calls holds. */
  isInCalls(marker: string): boolean {
    this.callTokens ??= this.format.controls.filter((token) =>
      JSON.stringify(callSyntaxes(this.format)).includes(escapeJson(token)),
    )
    return this.callTokens.some((token) => marker.startsWith(token))
  }

  /** The control or stop token that a text begins with, or nothing. */
  leadingControl(text: string): string {
    this.controls ??= new Markers([[anyOf([...this.format.controls, ...this.format.stops]), null]])
    return leadingMarker(this.controls, text)?.text ?? ''
  }

  /** The openers of every misspelled and sibling syntax. */
  get driftOpeners(): Markers<Opener> {
    if (this.drifts !== undefined) return this.drifts
    const marked = this.proseCalls.filter((rules) => !rules.isBare)
    const siblings = marked
      .flatMap(({ syntax }) => driftsOf(syntax))
      .map((syntax) => new CallRules(this.format, syntax))
    this.drifts = new Markers(
      [...marked, ...siblings].flatMap((rules) => rules.openers.lenient(marked.includes(rules))),
    )
    return this.drifts
  }

  private compileProse(live: number): Flow<ProseExit> {
    const { messages } = this.format
    const structure = messages ? messageRules(this.format, messages, this.messageOpener, live) : this.blockRules(live)
    const rules = [...this.turnRules(live), ...structure, ...this.callRules(live), ...this.tokenRules(live)]
    const flow = new Flow(new Markers([...rules, this.codeRule(live)]), 'prose')
    this.proseFlows[live] = flow
    return flow
  }

  /** A new turn begins only after a stop token, or with one. */
  private turnRules(live: number): Rule<ProseExit>[] {
    const pattern = anyOf(newTurnsOf(this.format).filter((marker) => live & AFTER_STOP || this.isStop(marker)))
    return [[sequence(pattern, zeroOrMore(/[\r\n]/)), { type: 'new-turn' }]]
  }

  /** The opener of Markdown code that begins with a call. It is framing if that code is the whole answer. */
  private codeRule(live: number): Rule<ProseExit> {
    const isLive = live & CODE_START && live & PLAIN_CALLS
    const openers = openersOf(this.proseCalls, true).map(([opener]) => opener)
    return [isLive ? sequence(either(FENCE, SPAN), ahead(either(...openers))) : either(), { type: 'code-open' }]
  }

  private blockRules(live: number): Rule<ProseExit>[] {
    const { reasoning, content } = this.format
    const think = (side: 'open' | 'close', flag: number): Rule<ProseExit>[] =>
      reasoning === undefined
        ? []
        : rulesFor<ProseExit>(reasoning, side, (spelling, bent) => {
            const reserved = isReserved(this.format, spelling)
            const space = spelling.endsWith(' ') ? optional(literal(' ')) : sequence()
            return [
              sequence(anyOf(reserved || live & flag ? [spelling] : []), space),
              { type: `think-${side}`, reserved, bent },
            ]
          })
    // A wrapper in plain text counts only at the answer's edges, since the answer may talk about it.
    const isPlain = (spelling: string): boolean => !isReserved(this.format, spelling)
    const opens = allSpellings(content, 'open').filter((each) => live & (ANSWER_START | CODE_START) || !isPlain(each))
    const edge = ahead(GAP, either(stopOf(this.format), END, anyOf(this.triggers)))
    const closes = allSpellings(content, 'close')
      .filter(Boolean)
      .map((each) => sequence(spelled(each), ...(isPlain(each) ? [edge] : [])))
    return [
      ...think('open', THINK_OPEN),
      ...think('close', THINK_CLOSE | AFTER_CALL),
      [anyOf(opens), { type: 'answer-open' }],
      [either(...closes), { type: 'answer-close' }],
    ]
  }

  private callRules(live: number): Rule<ProseExit>[] {
    const isPlain = (rules: CallRules): boolean => !isReserved(this.format, rules.triggers[0] ?? '')
    const calls = this.proseCalls.filter(
      (rules) => (!isPlain(rules) || live & PLAIN_CALLS) && (!rules.isBare || live & ANSWER_START),
    )
    const strays = calls.map((rules): Rule<ProseExit> => {
      const pattern = either(rules.strays(), anyOf(live & AFTER_CALL ? rules.closers : []))
      return [pattern, { type: 'stray', reserved: !isPlain(rules) }]
    })
    return [...openersOf(calls, (live & ANSWER_START) !== 0), ...strays]
  }

  private tokenRules(live: number): Rule<ProseExit>[] {
    const { controls, stripped = [] } = this.format
    const signs = stripped.filter((sign) => live & ANSWER_START || isMarkupSign(sign))
    return [
      [sequence(stopOf(this.format), zeroOrMore(/[\r\n]/)), { type: 'stop' }],
      [anyOf(controls), { type: 'control' }],
      ...signs.map((sign): Rule<ProseExit> => [literal(sign), { type: 'stripped' }]),
    ]
  }
}

/** The ways in which calls begin in prose, from the surest to the least sure. */
function openersOf(calls: CallRules[], atStart: boolean): Rule<ProseExit>[] {
  return [
    ...calls.flatMap(({ openers }) => openers.framed),
    ...calls.flatMap(({ openers }) => openers.forgotten(atStart)),
    [either(...calls.map(driftStart)), { type: 'drift' }],
  ]
}

/** A marker that opens calls, and the first character of what may be one. It loses to any opener that matches. */
function driftStart({ syntax: { section, call }, format, isBare, triggers }: CallRules): Pattern {
  if (isBare) return either()
  const frame = frameOf(section ?? call)
  if (frame !== undefined && format.stops.includes(frame.open)) return either()
  if (frame === undefined) return sequence(literal(triggers[0]?.split(/[ =]/)[0] ?? ''), ahead(oneOf(/[ =:>]/)))
  const next = either(oneOf(/[\w{<[\]"']/), literal('```'), sequence(literal(':'), oneOf(/\w/)))
  return sequence(anyOf(withLookAlikes([frame.open])), ahead(GAP, next))
}

function messageRules({ call }: Format, messages: Messages, opener: string, live: number): Rule<ProseExit>[] {
  const { fields = [], terminators, close, header } = messages
  // Where a header is only a name on a line, prose may hold its opener too, so the rest of it must follow at once.
  const isPlain = header !== undefined && !header.recipient && !terminators.some(isMarkup)
  const terminator = either(...terminators.map(literal))
  const rest = isPlain ? [ahead(NAME, terminator)] : []
  // Where the recipient comes before any token, it begins a header whose opener was forgotten.
  const recipient = header?.recipient
  const isFirst = recipient && call?.open.trimStart().startsWith(recipient)
  const addressed = isFirst ? [sequence(literal(recipient), NAME, ahead(either(terminator, anyOf(fields))))] : []
  const repeats = live & IN_HEADER ? linesOf(call?.close ?? '').filter(isMarkup) : []
  return [
    [sequence(literal(opener), ...rest), { type: 'header-open' }],
    [either(anyOf(fields), ...addressed), { type: 'header-field' }],
    [either(...terminators.filter((each) => live & IN_HEADER || isMarkup(each)).map(literal)), { type: 'header-end' }],
    [anyOf([...close, ...repeats]), { type: 'message-close' }],
  ]
}

/** What is left of stripped markup is a sign anywhere if it still looks like markup, but a word only at the start. */
export function isMarkupSign(sign: string): boolean {
  return /^\W/.test(sign) && isMarkup(sign)
}

function thoughtEndsOf(format: Format): CompiledFormat['thoughtEnds'] {
  const { reasoning, messages } = format
  const anyStart = (markers: readonly string[]): string =>
    markers.map((marker) => escapeRegExp((literalsOf(marker)[0] as string).trim())).join('|') || '(?!)'
  const closer = anyStart(allSpellings(reasoning, 'close'))
  // A marker that a space or punctuation follows is only mentioned.
  const meant = `[^ .,;:)"'\`]`
  const next = messages
    ? anyStart([messages.open, ...messages.terminators.filter(isMarkup)])
    : `(?:${anyStart(newTurnsOf(format))})${meant}`
  return {
    closer: new RegExp(closer),
    any: new RegExp(`(${closer})|${next}`),
    meant: new RegExp(`(${closer})${meant}`),
  }
}

function leadingMarker(markers: Markers<unknown>, text: string): Match<unknown> | undefined {
  const attempt = new Attempt()
  attempt.begin(markers)
  attempt.feed(text, 0)
  return attempt.match(text, 0)
}
