/** The parts of a marker that vary. `ahead` must follow the marker, but is left unread. */
export interface Holes {
  name?: string
  key?: string
  type?: string
  index?: string
  id?: string
  ahead?: string
}

/** A step of a nondeterministic automaton. Without `reads`, it passes on to `next` for free. */
export interface Step {
  /** One character, a class of them, or `''` for the end of the output. */
  reads?: string | RegExp
  /** Flags, up to 3, that a state shows while this step may read next. */
  marks?: number
  next: Step[]
  /** For a last step: the pattern that has matched. */
  rule?: number
  // The automaton's own notes.
  id?: number
  visit?: number
}

/**
 * A regular pattern, in two forms: steps, which can tell that a text may *yet* match,
 * and the source of a RegExp, which reads the holes of a text that did.
 */
export interface Pattern {
  readonly source: string
  /** The hole that each of the source's groups captures. */
  readonly holes: readonly (keyof Holes)[]
  /** A match ends the search, though a longer one might follow. */
  readonly isDecisive?: boolean
  link(next: Step): Step
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|-]/g, '\\$&')
}

export function literal(text: string): Pattern {
  return {
    source: escapeRegExp(text),
    holes: [],
    link: (next) => text.split('').reduceRight<Step>((rest, reads) => ({ reads, next: [rest] }), next),
  }
}

export function oneOf(characters: RegExp, marks = 0): Pattern {
  return { source: characters.source, holes: [], link: (next) => ({ reads: characters, marks, next: [next] }) }
}

/** A repeated pattern has no holes. */
export function zeroOrMore(repeated: RegExp | Pattern): Pattern {
  const pattern = repeated instanceof RegExp ? oneOf(repeated) : repeated
  const link = (next: Step): Step => {
    const loop: Step = { next: [next] }
    loop.next.push(pattern.link(loop))
    return loop
  }
  return { source: `(?:${pattern.source})*`, holes: [], link }
}

export function oneOrMore(characters: RegExp): Pattern {
  return sequence(oneOf(characters), zeroOrMore(characters))
}

export function sequence(...parts: Pattern[]): Pattern {
  return {
    source: parts.map((part) => part.source).join(''),
    holes: parts.flatMap((part) => part.holes),
    link: (next) => parts.reduceRight((rest, part) => later(() => part.link(rest)), next),
  }
}

/** A step that is built when it is first reached. Most never are, since most slips are never made. */
function later(build: () => Step): Step {
  let next: Step[] | undefined
  return {
    get next() {
      next ??= [build()]
      return next
    },
  }
}

/** With no choices, it matches nothing. */
export function either(...choices: Pattern[]): Pattern {
  return {
    source: choices.length > 0 ? `(?:${choices.map((choice) => choice.source).join('|')})` : '(?!)',
    holes: choices.flatMap((choice) => choice.holes),
    link: (next) => ({ next: choices.map((choice) => choice.link(next)) }),
  }
}

export function optional(pattern: Pattern): Pattern {
  return either(pattern, sequence())
}

export function hole(name: keyof Holes, pattern: Pattern): Pattern {
  return { source: `(${pattern.source})`, holes: [name, ...pattern.holes], link: pattern.link }
}

/** What must follow a marker for it to count. It stands last in its pattern. */
export function ahead(...parts: Pattern[]): Pattern {
  const { source, holes, link } = sequence(...parts)
  return { source: `(${source})`, holes: ['ahead', ...holes], link }
}

export function decisive(pattern: Pattern): Pattern {
  return { ...pattern, isDecisive: true }
}

/** Optional whitespace. */
export const GAP: Pattern = zeroOrMore(/[ \t\r\n]/)

/** The parts, with `gap` between each two. */
export function spaced(parts: Pattern[], gap: Pattern = GAP): Pattern {
  return sequence(...parts.flatMap((part, index) => (index === 0 ? [part] : [gap, part])))
}

export const QUOTE_MARK: Pattern = oneOf(/["']/)

export function quoted(text: Pattern): Pattern {
  return sequence(QUOTE_MARK, text, QUOTE_MARK)
}

/** The end of an output that the model ended itself. */
export const END: Pattern = { source: '$', holes: [], link: (next) => ({ reads: '', next: [next] }) }
