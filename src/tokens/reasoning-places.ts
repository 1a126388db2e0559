import { merged } from '../common/index.ts'

type Message = { content?: unknown }

/** One of the ways in which templates read an assistant's reasoning. */
export interface ReasoningPlace {
  put(message: Message, reasoning: string): object
  /** Once one message has its reasoning here, every assistant message must be spelled so. */
  isContagious?: boolean
}

const inField = (field: string): ReasoningPlace => ({
  put: (message, reasoning) => merged(message, { [field]: reasoning }),
})

const partsOf = (content: unknown) => (Array.isArray(content) ? content : [{ type: 'text', text: content ?? '' }])

const inPart = (type: string): ReasoningPlace => ({
  put: ({ content, ...message }, reasoning) => ({
    ...message,
    content: [{ type, [type]: reasoning }, ...partsOf(content)],
  }),
})

const inBlocks: ReasoningPlace = {
  isContagious: true,
  put({ content, ...message }, reasoning) {
    const responses = partsOf(content).map(({ text }) => ({ type: 'response', text }))
    const blocks = [{ type: 'thoughts', text: reasoning }, ...responses].filter(({ text }) => text !== '')
    return { ...message, content: { blocks } }
  },
}

export const USUAL_PLACE = inField('reasoning_content')

/** A word that is read as a member, as in `message.thought` or `message['tool_plan']`. */
const MEMBER = /(?<=\w\.|\]\.|\[['"]|\.get\(['"])\w+/g
const ABOUT_REASONING = /think|thought|reason|plan|analys|rational|scratch|reflect|\bcot\b/i

/** The places that a template may read, the likeliest first. */
export function placesFor(source: string): ReasoningPlace[] {
  const own = (source.match(MEMBER) ?? []).filter((word) => ABOUT_REASONING.test(word))
  const fields = [...new Set(['reasoning', 'thinking', ...own])].filter((field) => source.includes(field)).slice(0, 12)
  return [USUAL_PLACE, ...fields.map(inField), ...fields.map(inPart), ...(source.includes('blocks') ? [inBlocks] : [])]
}
