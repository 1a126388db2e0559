/** Spells out texts that a regular expression in Python's dialect matches. */

/** A pattern leaves open what a model would write. */
export class Unspellable extends Error {}

const TOKEN = /\(\?P?<\w+>|\(\?<?[=!:]|\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|(?:[?*+]|\{\d+(?:,\d*)?\})[?+]?|./gs
const QUANTIFIER = /^(?:[?*+]|\{\d)/
const ESCAPED: Record<string, string> = { n: '\n', t: '\t', r: '\r', A: '', Z: '', z: '' }
const MAX_SPELLINGS = 32
const MAX_TOKENS = 2000

// Stand-ins for a word's edge, for optional whitespace and for a class of characters.
const [EDGE, SPACE, ANY] = ['\uE000', '\uE001', '\uE002']

/**
 * A named group becomes a hole, such as `{name}`, and digits become `{index}`. Branches keep their order, and an
 * optional part is first written and then left out. Optional whitespace is left out, except round a `{value}`.
 */
export function spellingsOf(pattern: string): string[] {
  const tokens: string[] = pattern.match(TOKEN) ?? []
  const spellings = tokens.length > MAX_TOKENS ? [] : branches(tokens).filter((spelling) => !spelling.includes(ANY))
  if (spellings.length === 0) throw new Unspellable(`the pattern ${pattern} does not say what the model writes`)
  const spaced = spellings.map((spelling) =>
    spelling
      .replace(new RegExp(`${SPACE}(?=\\{value\\})|(?<=\\{value\\})${SPACE}`, 'g'), '\n')
      .replace(new RegExp(`(?<=\\w)[${EDGE}${SPACE}]+(?=\\w)`, 'g'), ' ')
      .replace(new RegExp(`[${EDGE}${SPACE}]`, 'g'), ''),
  )
  return [...new Set(spaced)]
}

/** Takes tokens up to the end of their group. */
function branches(tokens: string[]): string[] {
  const finished: string[] = []
  let current = ['']
  for (let token = tokens.shift(); token !== undefined && token !== ')'; token = tokens.shift()) {
    if (token === '|') {
      finished.push(...current)
      current = ['']
      continue
    }
    const once = atom(token, tokens)
    const parts = QUANTIFIER.test(tokens[0] ?? '') ? repeated(once, tokens.shift() as string) : once
    current = trimmed(current.flatMap((start) => parts.map((part) => start + part)))
  }
  return trimmed([...finished, ...current])
}

function atom(token: string, tokens: string[]): string[] {
  if (token.startsWith('(')) {
    const inner = branches(tokens)
    const name = /<(\w+)>/.exec(token)?.[1]
    return name ? [`{${name}}`] : /[=!]/.test(token) ? [''] : inner
  }
  if (token === '\\b') return [EDGE]
  if (token === '\\s') return [' ']
  if (token === '\\d' || token === '[0-9]') return ['{index}']
  if (token === '^' || token === '$') return ['']
  if (/^(\.|\\[wWSD]|\[\^.*)$/s.test(token)) return [ANY]
  // Of a class that lists its characters, the first will do, unless it is a range.
  if (token.length > 2) return /^\[.-./.test(token) ? [ANY] : atom(/\\.|./s.exec(token.slice(1))?.[0] ?? '', [])
  return [token.startsWith('\\') ? (ESCAPED[token.slice(1)] ?? token.slice(1)) : token]
}

function repeated(parts: string[], quantifier: string): string[] {
  const least = quantifier.startsWith('+') ? 1 : Number(/\d+/.exec(quantifier)?.[0] ?? 0)
  if (parts[0] === '{index}') return parts
  if (least > 0) return parts.map((part) => part.repeat(Math.min(least, MAX_SPELLINGS)))
  if (parts[0] === ' ') return [SPACE]
  return quantifier.startsWith('?') ? [...parts, ''] : ['']
}

/** The first and the last matter most, so it is the middle that goes. */
function trimmed(spellings: string[]): string[] {
  return spellings.toSpliced(MAX_SPELLINGS - 1, Math.max(0, spellings.length - MAX_SPELLINGS))
}
