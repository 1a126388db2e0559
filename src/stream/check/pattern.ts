/**
 * Matches a client's pattern, which `RegExp` could spend years on and cannot be made to leave. Each part of the pattern
 * takes all the places where it may start and gives all those where it may end, so nothing is tried twice over.
 */
import { type AST, RegExpParser } from '@eslint-community/regexpp'
import type { Allowance } from './allowance.ts'

type Places = ReadonlySet<number>
type Matcher = (text: string, starts: Places) => Places

const MAX_LENGTH = 32_768
/** In other languages `\A`, `\Z` and the like mean something, where JavaScript without its `u` flag reads a letter. */
const FOREIGN_ESCAPE = /^\\[AGKQRXZhpPz]/

/** Gives the test of whether a text holds a match. Throws if the pattern is invalid, or has a back reference. */
export function compilePattern(source: string, allowance: Allowance): (text: string) => boolean {
  if (source.length > MAX_LENGTH) throw new Error('It is too long.')
  const { alternatives, flags } = parsed(source.replaceAll('(?P<', '(?<'))
  const whole = anyOf(alternatives)
  return (text) => whole(text, everywhere(text)).size > 0

  function everywhere(text: string): Places {
    const places = new Set([text.length])
    for (let at = 0; at < text.length; at += flags && (text.codePointAt(at) as number) > 0xffff ? 2 : 1) {
      allowance.step()
      places.add(at)
    }
    return places
  }

  function anyOf(branches: readonly AST.Alternative[]): Matcher {
    const sequences = branches.map(({ elements }) => elements.map(matcherOf))
    return (text, starts) => {
      allowance.step()
      const ends = sequences.map((parts) => parts.reduce((places, part) => part(text, places), starts))
      return ends.length === 1 ? (ends[0] as Places) : new Set(ends.flatMap((places) => [...places]))
    }
  }

  function matcherOf(node: AST.Element): Matcher {
    allowance.step()
    if (node.type === 'Backreference' || (node.type === 'Group' && node.modifiers) || isForeign(node))
      throw new Error(`${node.raw} is not supported.`)
    if (node.type === 'Quantifier') return repeated(matcherOf(node.element), node)
    if (node.type === 'Assertion' && 'alternatives' in node) return lookaround(anyOf(node.alternatives), node)
    return 'alternatives' in node ? anyOf(node.alternatives) : single(new RegExp(node.raw, `y${flags}`))
  }

  function isForeign(node: AST.Node): boolean {
    return node.type === 'CharacterClass'
      ? node.elements.some(isForeign)
      : node.type === 'Character' && FOREIGN_ESCAPE.test(node.raw)
  }

  /** One character or one boundary, on which `RegExp` is safe. */
  function single(native: RegExp): Matcher {
    return (text, starts) => {
      const ends = new Set<number>()
      for (const start of starts) {
        allowance.step()
        native.lastIndex = start
        if (native.test(text)) ends.add(native.lastIndex)
      }
      return ends
    }
  }

  function lookaround(body: Matcher, { kind, negate }: AST.LookaroundAssertion): Matcher {
    return (text, starts) => {
      const behind = kind === 'lookbehind' && body(text, everywhere(text))
      const holds = (at: number) => (behind ? behind.has(at) : body(text, new Set([at])).size > 0)
      return new Set([...starts].filter((at) => holds(at) !== negate))
    }
  }
}

function repeated(body: Matcher, { min, max }: AST.Quantifier): Matcher {
  return (text, starts) => {
    let latest = starts
    for (let count = 0; count < min && latest.size > 0; count++) latest = body(text, latest)
    const ends = new Set(latest)
    for (let count = min; count < max && latest.size > 0; count++) {
      const fresh = new Set<number>()
      for (const at of body(text, latest)) if (ends.size < ends.add(at).size) fresh.add(at)
      latest = fresh
    }
    return ends
  }
}

/** JSON Schema asks for the `u` flag, but many patterns are valid only without it, such as those with `\-`. */
function parsed(source: string): { alternatives: AST.Alternative[]; flags: string } {
  const read = (unicode: boolean) => new RegExpParser().parsePattern(source, 0, source.length, { unicode }).alternatives
  try {
    return { alternatives: read(true), flags: 'u' }
  } catch {
    return { alternatives: read(false), flags: '' }
  }
}
