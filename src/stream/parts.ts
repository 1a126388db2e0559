import { isObject } from '../common/index.ts'
import type { EngineChoice } from '../common/wire.ts'

/** A choice whose content is a list of `text` and `thinking` parts, as some hosted APIs send, in the usual shape. */
export function withPlainContent(choice: EngineChoice): EngineChoice | undefined {
  const field = choice.delta ? 'delta' : 'message'
  const parts: unknown = choice[field]?.content
  if (!Array.isArray(parts) || !parts.every(isPart)) return undefined
  const content = parts.map(({ text }) => text ?? '').join('')
  const thoughts = parts.flatMap(({ thinking }) => thinking ?? [])
  const reasoning = thoughts.map((each) => (isObject(each) ? each.text : each)).join('')
  return { ...choice, [field]: { ...choice[field], content, ...(reasoning && { reasoning }) } }
}

const isPart = (part: unknown) => isObject(part) && typeof part.type === 'string'
