import type { BodyReader, BodySyntax, CallSink, Surroundings } from '../bodies/body.ts'
import { syntaxOf } from '../bodies/index.ts'
import { type Call, type CallSyntax, type Format, isReserved } from '../format/index.ts'
import {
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
  literalsOf,
  Markers,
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

/**
 * What must turn up before an opener that proves too little counts as a call:
 * - `named`: a name. The opener is there, but its JSON does not begin with one.
 * - `declared`: a declared name and the start of its arguments. The syntax has no opener to speak of.
 * - `closed`: a declared name and a closer. The opener was forgotten.
 * - `finished`: a declared name, with which the output ends.
 */
export type Proof = 'named' | 'declared' | 'closed' | 'finished'

export interface Opener {
  type: 'call'
  rules: CallRules
  bent: boolean
  needsProof: Proof | undefined
}

export type BetweenExit = Opener | { type: 'stray' | 'section-close'; bent?: boolean }
export type ClosingExit = 'line' | 'last' | 'bent' | 'junk'

/** One call syntax of a format, compiled. */
export class CallRules {
  readonly call: Call
  readonly body: BodySyntax
  /** A closer is due after the last call. */
  readonly hasSection: boolean
  /** Nothing marks such a call out from prose, so it counts only at the start of the answer. */
  readonly isBare: boolean
  /** How a call may begin: each opener's first line, up to its first hole. */
  readonly triggers: string[]
  /** The closer's lines, any of which a model may forget. */
  readonly closerLines: string[]
  /** Every closer that is distinctive enough to be recognised out of place. */
  readonly closers: string[]
  /** The closer is a stop token, which engines remove. */
  readonly closesUnseen: boolean
  private readonly terminal: Pattern
  private readonly knownOpeners = new Map<boolean, Rule<Opener>[]>()
  private compiled:
    | { reader: (call: CallSink) => BodyReader; closing: Markers<ClosingExit>; between: Markers<BetweenExit> }
    | undefined

  constructor(
    private readonly format: Format,
    private readonly syntax: CallSyntax,
  ) {
    const { section, call } = syntax
    this.call = call
    this.body = syntaxOf(call.body)
    this.hasSection = Boolean(section?.close)
    this.isBare = !isMarkup(section?.open ?? call.open)
    this.triggers = [section?.open ?? '', call.open].filter(isMarkup).map(triggerOf)
    this.closerLines = call.close.split('\n').filter((line) => line.trim() !== '')
    const otherClosers = [...allSpellings(call, 'close').slice(1), ...allSpellings(section, 'close')]
    this.closers = [...this.closerLines, ...otherClosers].filter(isMarkup)
    this.closesUnseen = format.stops.includes(call.close)
    this.terminal = either(stopOf(format), END)
  }

  /** What is needed once a call is open. It is compiled on first use, since most turns have no call. */
  get parts(): NonNullable<CallRules['compiled']> {
    this.compiled ??= {
      reader: this.afterHeader(this.body.compile(this.surroundings())),
      closing: new Markers(this.closingRules()),
      between: new Markers(this.betweenRules()),
    }
    return this.compiled
  }

  /** The ways in which a call begins in prose. */
  openers(atStart: boolean): Rule<Opener>[] {
    const known = this.knownOpeners.get(atStart) ?? this.compileOpeners(atStart)
    this.knownOpeners.set(atStart, known)
    return known
  }

  private compileOpeners(atStart: boolean): Rule<Opener>[] {
    const { section, call } = this.syntax
    const proof = this.isBare ? 'declared' : undefined
    const framed = section
      ? allSpellings(section, 'open').flatMap((spelling) =>
          this.openerRules(sequence(spelled(spelling), GAP), section.bent?.open?.includes(spelling) === true, proof),
        )
      : this.openerRules(sequence(), false, proof)
    // What is left of a call whose first marker the model forgot.
    const withoutOpener = [
      ...(section && isMarkup(call.open) ? allSpellings(call, 'open') : []),
      call.bare ?? '',
    ].filter(isMarkup)
    const forgotten = withoutOpener.map((spelling): Rule<Opener> => {
      // One that begins with a word would hold back ordinary prose, so it must also begin a line.
      const line = /^\W/.test(spelling) ? sequence() : atStart ? optional(literal('\n')) : literal('\n')
      const pattern = sequence(line, this.openerPattern(spelling))
      return [pattern, { type: 'call', rules: this, bent: true, needsProof: 'closed' }]
    })
    return [...framed, ...forgotten]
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

  private openerRules(before: Pattern, bentBefore: boolean, needsProof: Proof | undefined): Rule<Opener>[] {
    const { call } = this
    const rules = rulesFor<Opener>(call, 'open', (spelling, bent) => [
      sequence(before, this.openerPattern(spelling)),
      { type: 'call', rules: this, bent: bent || bentBefore, needsProof },
    ])
    const { doubtfulLead } = this.body
    if (doubtfulLead) {
      const pattern = sequence(before, anyOf(allSpellings(call, 'open')), ahead(gapAfter(call.open), doubtfulLead))
      rules.push([pattern, { type: 'call', rules: this, bent: bentBefore, needsProof: needsProof ?? 'named' }])
    } else if (endsInHole(call.open) && this.body.render({ name: '', arguments: {} }) === '') {
      // With no gap allowed, so that a sentence that ends in a marker and a word stays prose.
      const pattern = sequence(before, spelled(call.open, sequence()), ahead(GAP, this.terminal))
      rules.push([pattern, { type: 'call', rules: this, bent: bentBefore, needsProof: 'finished' }])
    }
    return rules
  }

  /** An opener, with whatever must follow it to tell it from a mention. */
  private openerPattern(spelling: string): Pattern {
    const { body } = this
    const opener = spelled(spelling)
    if (body.needsLead || spelling === '')
      return sequence(opener, ahead(gapAfter(spelling), (this.isBare && body.bareLead) || body.lead()))
    const lead = either(body.lead(), anyOf([...this.closerLines, ...(this.call.bent?.close ?? [])].filter(isMarkup)))
    if (endsInHole(spelling)) return sequence(opener, ahead(GAP, lead))
    if (isReserved(this.format, spelling) && !spelling.endsWith('\n')) return opener
    return sequence(opener, ahead(zeroOrMore(/[ \t\r]/), either(literal('\n'), lead, literal('{'))))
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

  private surroundings(): Surroundings {
    const { section, call } = this.syntax
    const { content, messages, escapes } = this.format
    const stop = stopOf(this.format)
    const newTurns = newTurnsOf(this.format)
    const nextMessage = messages
      ? [partsOf(messages.open)[0] as string, ...(messages.fields ?? []), ...messages.terminators.filter(isMarkup)]
      : []
    const nextCall = anyOf(
      messages ? nextMessage : [call.open, call.bare ?? ''].filter((next) => isMarkup(next) && /^\W/.test(next)),
    )
    const closers = [...allSpellings(section, 'close'), ...(content?.calls === 'inside' ? [content.close] : [])]
    const next = either(anyOf(this.triggers), anyOf(closers.filter(isMarkup)), this.terminal)
    return {
      close: either(anyOf([...this.closers, ...(messages?.close ?? [])]), nextCall),
      fullClose: isMarkup(call.close) ? sequence(spelled(call.close), GAP, next) : either(),
      stop,
      end: either(END, sequence(stop, GAP, optional(sequence(stop, GAP)), END)),
      runOn: either(
        anyOf(newTurns.filter((marker) => this.format.stops.includes(marker))),
        sequence(stop, GAP, anyOf(newTurns)),
      ),
      escapes,
    }
  }

  private closingRules(): Rule<ClosingExit>[] {
    const { call, closerLines } = this
    // Stray text ends at any character that a marker begins with.
    const marks = escapeRegExp([...new Set(this.format.markers.map((marker) => marker.charAt(0)))].join(''))
    const others = [...(call.also?.close ?? []), ...(this.format.messages?.close ?? [])]
    return [
      [decisive(sequence(GAP, anyOf([...closerLines.slice(-1), ...others]))), 'last'],
      [decisive(sequence(GAP, anyOf(closerLines))), 'line'],
      [sequence(GAP, anyOf(call.bent?.close ?? [])), 'bent'],
      [
        sequence(
          GAP,
          oneOf(new RegExp(`[^\\s${marks}]`)),
          zeroOrMore(new RegExp(`[^\\n${marks}]`)),
          ahead(GAP, anyOf(closerLines)),
        ),
        'junk',
      ],
    ]
  }

  private betweenRules(): Rule<BetweenExit>[] {
    const { section, call } = this.syntax
    const separator = sequence(GAP, optional(sequence(spelled(call.separator ?? ''), GAP)))
    const sectionClose = section?.close
      ? rulesFor<BetweenExit>(section, 'close', (spelling, bent) => [
          sequence(separator, spelled(spelling)),
          { type: 'section-close', bent },
        ])
      : []
    return [
      ...sectionClose,
      [sequence(GAP, anyOf(this.closers)), { type: 'stray' }],
      [
        sequence(GAP, anyOf([call.separator ?? ''].filter((mark) => mark.trim())), ahead(GAP, this.terminal)),
        { type: 'stray' },
      ],
      ...this.openerRules(separator, false, this.isBare && !section ? 'declared' : undefined),
    ]
  }
}

/** What a turn may end with. */
export function stopOf(format: Format): Pattern {
  return anyOf(format.end ? [...format.stops, format.end] : format.stops)
}

/** What begins another turn, after a stop token or as one. */
export function newTurnsOf({ newTurn = [], messages, turn }: Format): string[] {
  return [...newTurn, ...(messages ? [] : [turn].flat())]
}

function triggerOf(spelling: string): string {
  return (literalsOf(spelling)[0] as string).trim().split('\n')[0] as string
}

function endsInHole(spelling: string): boolean {
  return /\{(name|id)\}\s*$/.test(spelling)
}

/** Nothing can be skipped before an opener that is empty: whitespace there is the answer's. */
function gapAfter(spelling: string): Pattern {
  return spelling === '' ? sequence() : GAP
}
