import { merged } from '../common/index.ts'
import { OverBudget } from './jinja/budget.ts'

/** Puts reasoning into an assistant message in one of the ways that templates read it. */
export type ReasoningPlace = (message: { content?: unknown }, reasoning: string) => object

/** How one chat template wants a conversation to be given. */
export interface TemplateTraits {
  placeReasoning: ReasoningPlace
  /** Whether it writes arguments that are given as an object, and JSON text as it is. Many do only one. */
  argumentObjects: boolean
  argumentText: boolean
  /** Whether one message can hold several calls. */
  parallelCalls: boolean
  /** Whether a message with calls can hold both reasoning and content. */
  contentBesideReasoning: boolean
  /** The roles whose content it can read as a list of text parts. */
  partsFor: ReadonlySet<string>
  developerRole: boolean
  showsTools: boolean
}

const inField =
  (field: string): ReasoningPlace =>
  (message, reasoning) =>
    merged(message, { [field]: reasoning })

const inContentBlock: ReasoningPlace = ({ content, ...message }, thinking) => ({
  ...message,
  content: [{ type: 'thinking', thinking }, ...(Array.isArray(content) ? content : [{ type: 'text', text: content }])],
})

const usualPlace = inField('reasoning_content')
const PLACES = [usualPlace, inField('reasoning'), inField('thinking'), inContentBlock]

const PROBE = 'probe0000'
const PARAMETERS = { type: 'object', properties: { key: { type: 'string' } }, required: ['key'] }

/** Learns a template's traits by rendering small conversations and looking for what was put in. */
export function probeTemplate(source: string, render: (variables: object) => string): TemplateTraits {
  // A template that runs away on one probe would take as long on each of the others.
  let runsAway = false
  const attempt = (messages: object[], name = 'tool') => {
    if (runsAway) return ''
    const tools = [{ type: 'function', function: { name, description: 'A tool', parameters: PARAMETERS } }]
    try {
      return render({ messages, tools, add_generation_prompt: false, enable_thinking: true, thinking: true })
    } catch (error) {
      runsAway = error instanceof OverBudget
      return ''
    }
  }
  const user = { role: 'user', content: 'question' }
  const answer = { role: 'assistant', content: 'answer' }
  const shows = (message: object, text = PROBE) => attempt([user, message]).includes(text)
  const call = (args: unknown) => ({ id: 'a1b2c3d4e', type: 'function', function: { name: 'tool', arguments: args } })
  const calling = (...args: unknown[]) => ({ role: 'assistant', content: '', tool_calls: args.map(call) })

  const argumentObjects = shows(calling({ key: PROBE }))
  const argumentsWith = (key: string) => (argumentObjects ? { key } : JSON.stringify({ key }))
  const oneCall = calling(argumentsWith('value'))
  // Between quotes, the probe shows only because the template printed a list of blocks that it does not know.
  const reads = (message: object) => new RegExp(`${PROBE}(?!['"])`).test(attempt([user, message]))
  const placeReasoning = PLACES.find((place) => reads(place(answer, PROBE)) || reads(place(oneCall, PROBE)))

  const conversations: Record<string, (content: unknown) => object[]> = {
    system: (content) => [{ role: 'system', content }, user],
    user: (content) => [{ role: 'user', content }],
    assistant: (content) => [user, { role: 'assistant', content }],
    tool: (content) => [user, oneCall, { role: 'tool', tool_call_id: 'a1b2c3d4e', content }],
  }
  const partsFor = Object.entries(conversations)
    .filter(([, holding]) => attempt(holding([{ type: 'text', text: PROBE }])) === attempt(holding(PROBE)))
    .map(([role]) => role)

  return {
    placeReasoning: placeReasoning ?? usualPlace,
    argumentObjects,
    argumentText: shows(calling(`{"key":  "${PROBE}"`), `{"key":  "${PROBE}"`),
    parallelCalls: shows(calling(argumentsWith('value'), argumentsWith(PROBE))),
    contentBesideReasoning: !placeReasoning || shows(placeReasoning({ ...oneCall, content: 'answer' }, PROBE), 'value'),
    partsFor: new Set(partsFor),
    developerRole: /['"]developer['"]/.test(source),
    showsTools: attempt([user], PROBE).includes(PROBE),
  }
}
