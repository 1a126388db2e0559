/** Writes a custom tool's grammar in xgrammar's EBNF, for its text as it stands in a call: raw, or between quotes. */
import type { TextGrammar } from '../common/custom-tools.ts'
import type { TagFormat } from './nodes.ts'
import { complement, type Expression, LAST_CODE, type Range, readRules } from './text-rules.ts'

/** The quote round a string that has JSON's escapes, or nothing for raw text. */
export type Quote = '"' | "'" | ''

const CONTROLS: Range = [0, 0x1f]
const HEX = '[0-9a-fA-F]'
/** Any character but a control, as `\uXXXX`. */
const ANY_ESCAPED = String.raw`"\\u" ("00" [2-9a-fA-F] ${HEX} | "0" [1-9a-fA-F] ${HEX} ${HEX} | [1-9a-fA-F] ${HEX} ${HEX} ${HEX})`

/** Throws an error that says why, if the grammar cannot be read. */
export function textFormat(grammar: TextGrammar, quote: Quote): TagFormat {
  const rules = readRules(grammar)
  const names = new Map([...rules.keys()].map((name, at) => [name, name === 'start' ? 'root' : `rule${at}`]))
  /** Rules of our own, by what they hold. */
  const helpers = new Map<string, string>()

  function helper(body: (self: string) => string): string {
    const key = body('')
    const name = helpers.get(key)?.split(' ', 1)[0] ?? `part${helpers.size}`
    helpers.set(key, `${name} ::= ${body(name)}`)
    return name
  }

  function ruleFor(expression: Expression): string {
    const written = write(expression)
    return helper(() => written)
  }

  function write(expression: Expression): string {
    if ('rule' in expression) return names.get(expression.rule) as string
    if ('all' in expression) return expression.all.map(write).join(' ').replaceAll('" "', '') || '""'
    if ('any' in expression) return `(${expression.any.map(write).join(' | ')})`
    if ('ranges' in expression) {
      const ways = spellings(expression.ranges, quote)
      return ways.length === 1 ? (ways[0] as string) : helper(() => ways.join(' | '))
    }
    const { each, min, max } = expression
    const choices = choicesIn(each)
    if (Number.isFinite(max) || !choices.some((choice) => 'ranges' in choice))
      return `(${write(each)})${countOf(expression)}`
    // xgrammar settles ahead of time only the tokens that stay within one rule, and tries all others at every step.
    const ways = choices.flatMap((choice) => ('ranges' in choice ? spellings(choice.ranges, quote) : ruleFor(choice)))
    const run = helper((self) => ['""', ...ways.map((way) => `${way} ${self}`)].join(' | '))
    if (min === 0) return run
    const first = helper(() => ways.map((way) => `${way} ${run}`).join(' | '))
    return min === 1 ? first : `${helper(() => ways.join(' | '))}{${min - 1}} ${first}`
  }

  const lines = [...rules].map(([name, expression]) => `${names.get(name)} ::= ${write(expression)}`)
  return { type: 'grammar', grammar: [...lines, ...helpers.values()].join('\n') }
}

function choicesIn(expression: Expression): Expression[] {
  if ('any' in expression) return expression.any.flatMap(choicesIn)
  return 'all' in expression && expression.all.length === 1 ? expression.all.flatMap(choicesIn) : [expression]
}

function countOf({ min, max }: { min: number; max: number }): string {
  if (Number.isFinite(max)) return min === 0 && max === 1 ? '?' : `{${min},${max}}`
  return ['*', '+'][min] ?? `{${min},}`
}

/** The ways to write one character of these. */
function spellings(listed: readonly Range[], quote: Quote): string[] {
  const ranges = complement(complement(listed))
  if (ranges.length === 0) throw new Error('a class holds no character')
  if (quote === '') return bare(ranges)
  const has = (code: number) => ranges.some(([first, last]) => first <= code && code <= last)
  const special = [quote, '\\'].map((character) => character.charCodeAt(0))
  const ways = bare(complement([...complement(ranges), CONTROLS, ...special.map((code): Range => [code, code])]))
  const controls = Array.from({ length: CONTROLS[1] + 1 }, (_, code) => code)
  const escapes = [...controls, ...special].filter(has).map((code) => {
    const character = String.fromCharCode(code)
    return literal(special.includes(code) ? `\\${character}` : JSON.stringify(character).slice(1, -1))
  })
  const isAnyText = ranges.some(([first, last]) => first <= CONTROLS[1] + 1 && last === LAST_CODE)
  return [...ways, ...escapes, ...(isAnyText ? [ANY_ESCAPED, literal('\\/')] : [])]
}

function bare(ranges: Range[]): string[] {
  const [[first, last] = []] = ranges
  if (first === undefined) return []
  if (ranges.length === 1 && first === last) return [literal(String.fromCodePoint(first))]
  const gaps = complement(ranges)
  const listed = (all: Range[]) => all.map(([low, high]) => `${escaped(low)}-${escaped(high)}`).join('')
  return [ranges.at(-1)?.[1] === LAST_CODE && gaps.length > 0 ? `[^${listed(gaps)}]` : `[${listed(ranges)}]`]
}

/** Its text has no space or quote, so neighbours can be joined by taking out what stands between them. */
function literal(text: string): string {
  return `"${Array.from(text, (character) => escaped(character.codePointAt(0) as number)).join('')}"`
}

function escaped(code: number): string {
  const character = String.fromCodePoint(code)
  if (/\w/.test(character)) return character
  return code > 0xffff ? `\\U${code.toString(16).padStart(8, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`
}
