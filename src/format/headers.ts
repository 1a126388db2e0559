import { escapeRegExp, partsOf } from '../scan/index.ts'
import type { HeaderWords, Messages, Route } from './declaration.ts'

export type HeaderReader = Required<Pick<Messages, 'mayBeHeader' | 'route'>>

export function headerReader(messages: Messages): HeaderReader {
  const { header = { kinds: {} }, mayBeHeader, route } = messages
  const kinds = new Map(Object.entries(header.kinds))
  const reader = header.recipient
    ? fieldReader(messages, header, header.recipient, kinds)
    : nameReader(messages.open, kinds)
  return { mayBeHeader: mayBeHeader ?? reader.mayBeHeader, route: route ?? reader.route }
}

type Kinds = ReadonlyMap<string, Route['kind']>

/**
 * For a header that is only a name, of a tool or an author. If no terminator follows, that was a short answer.
 *    <|model|>get_tide<|json|>
 */
function nameReader(opener: string, kinds: Kinds): HeaderReader {
  const nameIn = (header: string): string => (header.startsWith(opener) ? header.slice(opener.length) : header)
  return {
    mayBeHeader: (text) => /^\s*[\w.:/-]*\n?$/.test(nameIn(text)),
    route(header, terminator) {
      const name = nameIn(header)
      if (terminator === '') return { kind: 'content', text: name }
      const kind = kinds.get(name) ?? kinds.get(terminator)
      if (kind === undefined) return { kind: 'content', problem: `Read a ${terminator} block as content.` }
      const isProse = /[.:]\s*$/.test(name)
      return { kind, name: (!isProse && name.trim()) || undefined, isProse }
    },
  }
}

/**
 * For a header of words, tokens and a recipient, in any order.
 *    <|start|>assistant<|channel|>commentary to=functions.get_tide json<|message|>
 */
function fieldReader(
  { open, fields = [] }: Messages,
  header: HeaderWords,
  recipient: string,
  kinds: Kinds,
): HeaderReader {
  const { namespace = '', ignored = [] } = header
  const anyOf = (texts: readonly string[]): string => `(?:${texts.map(escapeRegExp).join('|') || '(?!)'})`
  const [opener = '', ...role] = partsOf(open)
  const words = [...role, ...kinds.keys(), ...ignored].filter((word) => !word.startsWith(recipient))
  const nameEnd = `\\s${escapeRegExp(opener.charAt(0))}`
  const token = new RegExp(anyOf([opener, ...fields]))
  const allFields = new RegExp(
    `^(?:\\s*(?:${token.source}|${anyOf(words)}\\b|${anyOf([recipient])}[^${nameEnd}{]*))*\\s?`,
  )
  const recipients = new RegExp(`(?<!\\w)${anyOf([recipient])}[^${nameEnd}]+`, 'g')
  const kindWords = new RegExp(
    `(?<=(?:^|${anyOf([opener, ...fields.slice(0, 1)])})\\s*)${anyOf([...kinds.keys()])}`,
    'g',
  )

  const afterFields = (text: string): string => text.replace(allFields, '')
  const mayBeField = (text: string): boolean => [...words, recipient].some((word) => word.startsWith(text.trimStart()))
  /** In a header that never ends, what follows the fields is the body. With no marker at all, everything is. */
  const bodyIn = (text: string): string => {
    if (!token.test(text) && !text.includes(recipient)) return text
    const rest = afterFields(text.split(token).at(-1) ?? '')
    return mayBeField(rest) ? '' : rest
  }

  return {
    mayBeHeader: (text) => token.test(text) || mayBeField(afterFields(text)),
    route(whole, terminator) {
      const text = terminator ? '' : bodyIn(whole)
      const said = whole.slice(0, whole.length - text.length)
      const to = said.match(recipients)?.find((each) => !ignored.includes(each))
      const tool = to === undefined || kinds.has(to) ? undefined : to.slice(recipient.length)
      const name = tool?.startsWith(namespace) && tool !== namespace ? tool.slice(namespace.length) : tool
      const kind = name ? 'call' : kinds.get(to ?? said.match(kindWords)?.at(-1) ?? terminator)
      const isMalformed = text !== '' || !mayBeField(afterFields(said)) || (terminator ? !kind : name)
      return {
        kind: kind ?? 'content',
        name,
        text,
        problem: isMalformed ? `Read past the malformed header ${said}` : undefined,
      }
    },
  }
}
