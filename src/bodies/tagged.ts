import { oneOf, required, STRING, shape, type Table, TEXT } from '../options/index.ts'
import {
  ANY_CLOSER,
  ahead,
  allSpellings,
  anyOf,
  oneOf as character,
  decisive,
  either,
  escapeAttribute,
  Flow,
  fill,
  GAP,
  isMarkup,
  KEY_CLOSER,
  KEY_OPENER,
  literal,
  lookAlikes,
  Markers,
  mangledClosers,
  nearMisses,
  optional,
  PAIR,
  type Pair,
  type Pattern,
  partsOf,
  type Rule,
  rightSpellings,
  rulesFor,
  sequence,
  spelled,
  WITH_KEY,
} from '../scan/index.ts'
import type { BodyKind, BodySyntax, Surroundings } from './body.ts'
import { PYTHON, PYTHON_STRUCTURES } from './literals.ts'
import { typeName } from './schema.ts'
import { type TaggedExit, type TaggedGrammar, TaggedReader, type ValueGrammar } from './tagged-reader.ts'
import { notate, SPACED_JSON } from './text.ts'
import { JSON_STRUCTURES } from './value.ts'

/** `open` holds `{key}`. A line break that ends `open` or begins `close` is framing; all else between them is the value. */
export interface TaggedOptions extends Pair {
  /** Written between two arguments. */
  separator?: string
  /** What `{type}` holds for a string, and for anything else if that is not the name of its JSON type. */
  types?: { string: string; other?: string }
  /** The language of values other than strings. Default: `'json'`. */
  values?: 'json' | 'python'
  /** Markers that may stand round a value's text, and are no part of it, as XML's `<![CDATA[` and `]]>` do. */
  verbatim?: { open: string; close: string }
  /** The `json_schema` style under which xgrammar writes these arguments, if it has one. */
  xgrammar?: string
}

const OPTIONS: Table<TaggedOptions> = {
  ...PAIR,
  open: required(WITH_KEY),
  separator: STRING,
  types: shape<NonNullable<TaggedOptions['types']>>({ string: required(STRING), other: STRING }),
  values: oneOf(['json', 'python']),
  verbatim: shape<NonNullable<TaggedOptions['verbatim']>>({ open: required(TEXT), close: required(TEXT) }),
  xgrammar: TEXT,
}

const NEWLINE = literal('\n')

/** Each argument between markers, with strings raw. */
export const taggedKind: BodyKind<TaggedOptions> = { options: OPTIONS, syntax }

function syntax(options: TaggedOptions): BodySyntax {
  const { open, close, separator = '', types, values, verbatim } = options
  const raw = (text: string): string =>
    verbatim && (/[<&\n]/.test(text) || text.startsWith(verbatim.open)) ? verbatim.open + text + verbatim.close : text
  // A slip that begins with another whole marker, such as the call's own opener, proves nothing until it is complete.
  const beginningOf = (spelling: string): string => {
    const first = partsOf(spelling)[0] as string
    return isMarkup(spelling) && (open.startsWith(first) || !first.endsWith('>')) ? first : spelling
  }
  return {
    lead: () => anyOf([...allSpellings(options, 'open').map(beginningOf), close]),
    spellings: [open, close],
    render(call, escapes) {
      const written = Object.entries(call.arguments).map(([key, value]) => {
        const isString = typeof value === 'string'
        const type = isString ? types?.string : (types?.other ?? typeName(value))
        const text = isString ? raw(value) : notate(value, values === 'python' ? PYTHON : SPACED_JSON)
        return fill(open, { key: escapeAttribute(key, escapes), type }) + text + close
      })
      return written.join(separator)
    },
    compile(around) {
      const grammar = compile(options, around)
      return (call) => new TaggedReader(call, grammar)
    },
  }
}

function breaksLines({ separator = '', close }: TaggedOptions): boolean {
  return (separator + close).includes('\n')
}

function isElement({ close }: TaggedOptions): boolean {
  return close.trim().startsWith('</')
}

function opener(spelling: string, options: TaggedOptions): Pattern {
  return sequence(spelled(spelling), framingAfter(spelling, options))
}

function framingAfter(spelling: string, { verbatim }: TaggedOptions): Pattern {
  const framing = [...(spelling.endsWith('\n') ? [NEWLINE] : []), ...(verbatim ? [literal(verbatim.open)] : [])]
  return sequence(...framing.map(optional))
}

function compile(options: TaggedOptions, around: Surroundings): TaggedGrammar {
  const { verbatim, open, close } = options
  // An opener that begins with a whole tag would be taken for one, where the output is cut after that.
  const mayBeElement = isElement(options) && !/^\s*<[\w.$-]+>/.test(open)
  const openers = (only: (spelling: string) => boolean): Rule<TaggedExit>[] => [
    ...rulesFor<TaggedExit>(options, 'open', (spelling, bent) => [
      only(spelling) ? opener(spelling, options) : either(),
      bent ? 'bent-argument' : 'argument',
    ]),
    ...nearMisses(open, framingAfter(open, options)).map((miss): Rule<TaggedExit> => [miss, 'near-argument']),
    [mayBeElement ? sequence(KEY_OPENER, framingAfter(open, options)) : either(), 'element'],
  ]
  const ends: Rule<TaggedExit>[] = [
    [ahead(around.close), 'close'],
    [ahead(around.stop), 'stop'],
  ]
  const strayCloser: Rule<TaggedExit> = [spelled(close), 'stray']
  const anyOpener = openers(() => true)
  const endedBy = (pair: TaggedOptions, unclosed: Rule<TaggedExit>[]): (() => ValueGrammar) => {
    let grammar: ValueGrammar | undefined
    return () => {
      if (grammar !== undefined) return grammar
      const markers = new Markers(valueEnds(pair, around, anyOpener, unclosed))
      grammar = { markers, stringFlow: new Flow(markers, 'raw'), jsonFlow: new Flow(markers, 'json') }
      return grammar
    }
  }
  const unclosed = unclosedEnds(options, around)
  const alike = [...(options.also?.close ?? []), ...lookAlikes(close)]
  return {
    betweenValues: new Markers([strayCloser, ...anyOpener, ...ends]),
    inStrayText: new Markers([...openers(isMarkup), ...ends]),
    inPlainValue: endedBy(options, [...unclosed, ...endsByKey(options, around, anyOpener)]),
    inValue: endedBy(options, unclosed),
    inNearValue: endedBy({ ...options, also: { close: alike } }, unclosed),
    verbatim: verbatim && {
      open: verbatim.open,
      // Such a value is there to hold markup, so only the end of the output shows that it lacks a closer.
      inValue: endedBy({ ...options, close: verbatim.close + close }, [
        [sequence(anyOf([close, verbatim.close]), GAP, ahead(around.close, GAP, around.end)), 'unclosed-close'],
      ]),
    },
    breaksLines: breaksLines(options),
    stringType: options.types?.string,
    structures: options.values === 'python' ? PYTHON_STRUCTURES : JSON_STRUCTURES,
    escapes: around.escapes,
  }
}

function framingBefore({ close }: TaggedOptions): Pattern {
  return close.startsWith('\n') ? optional(NEWLINE) : sequence()
}

/** A closer is data unless markup follows it. */
function valueEnds(
  options: TaggedOptions,
  around: Surroundings,
  openers: Rule<TaggedExit>[],
  unclosed: Rule<TaggedExit>[],
): Rule<TaggedExit>[] {
  const { open, close } = options
  const right = anyOf(rightSpellings(options, 'close'))
  const closer = sequence(framingBefore(options), right, GAP)
  const callEnd = either(around.close, around.end, around.runOn)
  // A closer is taken for the value's own, when more follow it, only if it is framed as it should be or the next is not.
  const framed = sequence(close.startsWith('\n') ? NEWLINE : sequence(), right, GAP)
  const twice = either(sequence(framed, either(right, ANY_CLOSER)), sequence(right, right))
  const name = /^<\/(.+)>$/.exec(close.trim())?.[1]
  return [
    ...openers.map(([pattern, exit]): Rule<TaggedExit> => [sequence(closer, pattern), exit]),
    [decisive(sequence(closer, ahead(callEnd))), 'close'],
    [decisive(sequence(twice, GAP, optional(sequence(right, GAP)), ahead(either(callEnd, spelled(open))))), 'surplus'],
    ...unclosed,
    [ahead(around.stop, around.end), 'stop'],
    [literal(name ? `<${name}` : (open.split(/[ {]/)[0] as string) || open), 'inner-open'],
    [sequence(right, ahead(GAP, character(/[^\s<]/))), 'inner-close'],
  ]
}

/** Without a closer, it takes stronger evidence to end a value. */
function unclosedEnds(options: TaggedOptions, around: Surroundings): Rule<TaggedExit>[] {
  const mangled = sequence(framingBefore(options), anyOf(mangledClosers(options)), GAP)
  const beforeClose = breaksLines(options) ? optional(NEWLINE) : sequence()
  return [
    [sequence(either(mangled, NEWLINE), opener(options.open, options)), 'unclosed-argument'],
    [sequence(either(mangled, beforeClose), ahead(around.fullClose)), 'unclosed-close'],
  ]
}

/** A value may be closed by its own key, as an element would be, unless it has tags of its own. */
function endsByKey(options: TaggedOptions, around: Surroundings, openers: Rule<TaggedExit>[]): Rule<TaggedExit>[] {
  if (!isElement(options)) return []
  const closer = sequence(framingBefore(options), KEY_CLOSER, GAP)
  // Near misses are many, and every format's first call would pay for compiling them again.
  const next = openers.filter(([, exit]) => exit !== 'near-argument')
  return [
    ...next.map(
      ([pattern, exit]): Rule<TaggedExit> => [sequence(closer, pattern), exit === 'argument' ? 'bent-argument' : exit],
    ),
    [
      sequence(closer, ahead(around.endsAtStop ? either(around.close, around.end) : around.fullClose)),
      'unclosed-close',
    ],
    [sequence(literal('<'), character(/[A-Za-z]/)), 'inner-tag'],
  ]
}
