import { isReserved } from '../format/index.ts'
import {
  ahead,
  allSpellings,
  anyOf,
  decisive,
  either,
  GAP,
  isMarkup,
  literal,
  lookAlikes,
  nearMisses,
  oneOf,
  optional,
  type Pattern,
  type Rule,
  rulesFor,
  selfClosing,
  sequence,
  spelled,
  zeroOrMore,
} from '../scan/index.ts'
import type { CallRules } from './call-rules.ts'
import { frameOf } from './frames.ts'

/**
 * What must turn up before an opener that proves too little counts as a call:
 * - `named`: a name. The opener is there, but its JSON does not begin with one.
 * - `known`: a declared name. The opener is misspelled, or another family's syntax follows it.
 * - `declared`: a declared name and the start of its arguments. The syntax has no opener to speak of.
 * - `closed`: a declared name and a closer. The opener was forgotten.
 * - `whole`: the same, or else whole arguments with which the output ends.
 * - `finished`: a declared name, with which the output ends.
 * - `alone`: declared names, whole arguments, and nothing else in the answer.
 */
export type Proof = 'named' | 'known' | 'declared' | 'closed' | 'whole' | 'finished' | 'alone'

export interface Opener {
  type: 'call'
  rules: CallRules
  bent: boolean
  needsProof: Proof | undefined
  /** The opener is the whole call. */
  closesItself: boolean
}

const NOTHING = sequence()
/** A line between a section's opener and its first call. A space and a small letter begin a sentence about the marker. */
const STRAY_WORDS = sequence(
  either(sequence(zeroOrMore(/\n/), oneOf(/[^\s<[{]/)), sequence(literal(' '), oneOf(/[A-Z]/))),
  zeroOrMore(/[^\n<[]/),
  GAP,
)

/** The ways in which a call of one syntax begins. */
export class OpenerRules {
  private readonly known = new Map<boolean, Rule<Opener>[]>()
  private knownFramed: Rule<Opener>[] | undefined = undefined

  constructor(private readonly rules: CallRules) {}

  /** The right ways, and the slips that the format declares. */
  get framed(): Rule<Opener>[] {
    this.knownFramed ??= this.compileFramed()
    return this.knownFramed
  }

  /** What is left of a call whose first marker the model forgot. */
  forgotten(atStart: boolean): Rule<Opener>[] {
    const known = this.known.get(atStart) ?? this.compileForgotten(atStart)
    this.known.set(atStart, known)
    return known
  }

  afterCall(separator: Pattern): Rule<Opener>[] {
    const { isBare, syntax } = this.rules
    const isFramed = syntax.section !== undefined
    // A section shows that all its items are meant as calls, so one with no name does not end it.
    return this.right(separator, false, isBare && !isFramed ? this.bareProof : undefined, isFramed)
  }

  /** Another call before the closer, which shares the first one's opener. */
  inBlock(): Rule<Opener>[] {
    const { inner } = this
    if (inner === undefined) return []
    const separator = sequence(GAP, optional(sequence(oneOf(/[,;]/), GAP)))
    return [[decisive(sequence(separator, this.withLead(inner))), this.exit(true, undefined)]]
  }

  /** Every way, however bent, for a place where the right ones have failed. */
  lenient(isOwn: boolean): Rule<Opener>[] {
    const { section, call } = this.rules.syntax
    const frame = frameOf(section ?? call)
    const repeat = frame ? optional(sequence(spelled(frame.open), GAP)) : NOTHING
    const sections = section && anyOf([...allSpellings(section, 'open'), ...lookAlikes(section.open)])
    const gap = isOwn && isMarkup(call.open) ? either(GAP, STRAY_WORDS) : GAP
    const before = sections ? sequence(repeat, sections, gap) : repeat
    return [...this.right(before, true, 'known', false, true), ...this.misspelled(before)]
  }

  private get bareProof(): Proof {
    return this.rules.syntax.alone ? 'alone' : 'declared'
  }

  /** What is left of the opener without its first marker, where that still shows a call. */
  private get inner(): string | undefined {
    const { call, body, format, closerLines } = this.rules
    if (call.bare !== undefined || format.messages || closerLines.length === 0) return call.bare
    if (body.spellsName) return ''
    const frame = frameOf(call)
    const rest = frame && call.open.slice(call.open.indexOf(frame.open) + frame.open.length).trimStart()
    return rest && isMarkup(rest) && this.rules.syntax.section === undefined ? rest : undefined
  }

  private compileFramed(): Rule<Opener>[] {
    const { isBare, syntax } = this.rules
    const { section } = syntax
    const proof = isBare ? this.bareProof : undefined
    const isSlip = syntax.alone === true
    if (section === undefined) return this.right(NOTHING, isSlip, proof)
    return allSpellings(section, 'open').flatMap((spelling) =>
      this.right(sequence(spelled(spelling), GAP), isSlip || section.bent?.open?.includes(spelling) === true, proof),
    )
  }

  private compileForgotten(atStart: boolean): Rule<Opener>[] {
    const { format, syntax, body, isBare } = this.rules
    const { section, call } = syntax
    const { inner } = this
    const spellings = [...(section && isMarkup(call.open) ? allSpellings(call, 'open') : []), inner ?? '']
    const rules = spellings.filter(isMarkup).map((spelling): Rule<Opener> => {
      // One that begins with a word would hold back ordinary prose, so it must also begin a line.
      const isWord = /^\w/.test(spelling)
      const line = !isWord ? NOTHING : atStart ? optional(literal('\n')) : literal('\n')
      const isSure = isReserved(format, spelling) || (atStart && isWord)
      return [sequence(line, this.withLead(spelling)), this.exit(true, isSure ? 'whole' : 'closed')]
    })
    if (!atStart || isBare) return rules
    if (inner === '') rules.push([ahead(body.lead()), this.exit(true, 'closed')])
    if (section?.open.endsWith('[') && call.open === '')
      rules.push([sequence(literal('['), GAP, ahead(body.lead())), this.exit(true, 'alone')])
    return rules
  }

  private right(before: Pattern, isBent: boolean, proof?: Proof, isFramed = false, isLoose = false): Rule<Opener>[] {
    const { call, body, terminal } = this.rules
    const rules = rulesFor<Opener>(call, 'open', (spelling, bent) => [
      sequence(before, this.withLead(spelling, spelled(spelling), isLoose)),
      this.exit(bent || isBent, proof),
    ])
    const { doubtfulLead } = body
    if (doubtfulLead) {
      const pattern = sequence(before, anyOf(allSpellings(call, 'open')), ahead(gapAfter(call.open), doubtfulLead))
      rules.push([pattern, this.exit(isBent, isFramed ? proof : (proof ?? 'named'))])
    } else if (endsInHole(call.open) && body.render({ name: '', arguments: {} }) === '') {
      // With no gap allowed, so that a sentence that ends in a marker and a word stays prose.
      const pattern = sequence(before, spelled(call.open, NOTHING), ahead(GAP, terminal))
      rules.push([pattern, this.exit(isBent, 'finished')])
    }
    return rules
  }

  /** The near misses of the call's own opener. */
  misspelled(before: Pattern): Rule<Opener>[] {
    const { open } = this.rules.call
    const exit = this.exit(true, 'known')
    return [
      [decisive(sequence(before, selfClosing(open))), { ...exit, closesItself: true }],
      ...nearMisses(open, ahead(GAP, oneOf(/[^\w\s.-]/))).map((miss): Rule<Opener> => [sequence(before, miss), exit]),
    ]
  }

  /** An opener, with whatever must follow it to tell it from a mention. One that `isLoose` may be a mere word. */
  private withLead(spelling: string, opener = spelled(spelling), isLoose = false): Pattern {
    const { body, call, closerLines, closers, format, isBare } = this.rules
    if (body.needsLead || spelling === '')
      return sequence(opener, ahead(gapAfter(spelling), ((isBare || isLoose) && body.bareLead) || body.lead()))
    const ends = isLoose ? closers : [...closerLines, ...(call.bent?.close ?? [])].filter(isMarkup)
    const lead = either(body.lead(), anyOf(ends))
    if (endsInHole(spelling)) return sequence(opener, ahead(GAP, lead))
    if (isReserved(format, spelling) && !spelling.endsWith('\n') && !isLoose && !this.rules.syntax.readOnly)
      return opener
    return sequence(opener, ahead(zeroOrMore(/[ \t\r]/), either(literal('\n'), lead, literal('{'))))
  }

  private exit(bent: boolean, needsProof: Proof | undefined): Opener {
    return { type: 'call', rules: this.rules, bent, needsProof, closesItself: false }
  }
}

function endsInHole(spelling: string): boolean {
  return /\{(name|id)\}\s*$/.test(spelling)
}

/** Nothing can be skipped before an opener that is empty: whitespace there is the answer's. */
function gapAfter(spelling: string): Pattern {
  return spelling === '' ? NOTHING : GAP
}
