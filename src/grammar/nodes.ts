import type { JsonSchema } from '../common/index.ts'

/** A `format` of xgrammar's structural tags. */
export interface TagFormat {
  type: string
  [field: string]: unknown
}

/** Text that is written as it is, or a format. The empty string is nothing at all. */
export type Part = string | TagFormat

export interface Tag extends TagFormat {
  begin: string
}

export function node(part: Part): TagFormat {
  return typeof part === 'string' ? { type: 'const_string', value: part } : part
}

export function sequence(...parts: Part[]): Part {
  return sequenceOf(parts)
}

export function sequenceOf(parts: readonly Part[]): Part {
  const elements: TagFormat[] = []
  let text = ''
  for (const part of parts) {
    if (typeof part === 'string') text += part
    else {
      if (text !== '') elements.push(node(text))
      if (part.type === 'sequence') for (const element of part.elements as TagFormat[]) elements.push(element)
      else elements.push(part)
      text = ''
    }
  }
  if (elements.length === 0) return text
  if (text !== '') elements.push(node(text))
  return elements.length === 1 ? (elements[0] as TagFormat) : { type: 'sequence', elements }
}

export function either(parts: readonly Part[]): Part {
  return parts.length === 1 ? (parts[0] as Part) : { type: 'or', elements: parts.map(node) }
}

export function optional(part: Part): Part {
  return part && { type: 'optional', content: node(part) }
}

export function repeat(part: Part, min = 0, max = Number.POSITIVE_INFINITY): Part {
  if (max === 0) return ''
  if (Number.isFinite(max)) return { type: 'repeat', min, max, content: node(part) }
  return min === 0 ? { type: 'star', content: node(part) } : { type: 'repeat', min, max: -1, content: node(part) }
}

export function regex(pattern: string): TagFormat {
  return { type: 'regex', pattern }
}

/** One character that is none of these, as a piece of a regular expression. */
export function noneOf(characters: string): string {
  return `[^${[...new Set(characters)]
    .join('')
    .replace(/[\\\][^-]/g, '\\$&')
    .replace('\n', '\\n')}]`
}

export function anyText(excludes: readonly string[]): TagFormat {
  return excludes.length > 0 ? { type: 'any_text', excludes } : { type: 'any_text' }
}

export function jsonSchema(schema: JsonSchema | true, anyOrder = false): TagFormat {
  return anyOrder
    ? { type: 'json_schema', json_schema: schema, any_order: true }
    : { type: 'json_schema', json_schema: schema }
}

export function tag(begin: string, content: Part, end: string | readonly string[]): Tag {
  return { type: 'tag', begin, content: node(content), end: typeof end === 'string' || end.length > 1 ? end : end[0] }
}

/** A sequence of two, as one tag where it can be. */
export function preceded(first: Part, part: Part): Part {
  if (first === '') return part
  if (typeof first !== 'string' || typeof part === 'string') return sequence(first, part)
  if (part.type === 'tag') return tag(first + part.begin, part.content as TagFormat, part.end as string)
  // Flattening would copy the part's elements once for each level round it.
  return { type: 'sequence', elements: [node(first), part] }
}

/** One or more of the tags, or exactly one. */
export function series(tags: readonly Tag[], separator: string, isSingle: boolean): TagFormat {
  if (isSingle && tags.length === 1) return tags[0] as Tag
  return { type: 'tags_with_separator', tags, separator, at_least_one: true, stop_after_first: isSingle }
}

/** A tag that nothing ends, as the sequence that it is: xgrammar refuses it unless its content has a bound. */
export function untagged(whole: Tag): Part {
  return whole.end === '' ? sequence(whole.begin, whole.content as TagFormat) : whole
}
