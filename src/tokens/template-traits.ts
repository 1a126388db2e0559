import type { TemplateGap } from '../common/index.ts'
import { OverBudget } from './jinja/budget.ts'
import { placesFor, type ReasoningPlace, USUAL_PLACE } from './reasoning-places.ts'

/** How one chat template wants a conversation to be given. */
export interface TemplateTraits {
  /** Where it reads the reasoning before the last answer, an earlier one, and calls. */
  reasoningPlaces: Record<'last' | 'earlier' | 'calls', ReasoningPlace>
  /** It refuses an assistant's message that has no reasoning, even if that is empty. */
  needsReasoning: boolean
  /** Whether it writes arguments that are given as an object, and JSON text as it is. Many do only one. */
  argumentObjects: boolean
  argumentText: boolean
  /** Whether the content beside calls can be `null`. Some print that as "None", and some write calls only then. */
  nullContent: 'refused' | 'read' | 'needed'
  /** It takes a message with text for an answer, and leaves its calls out. */
  textHidesCalls: boolean
  /** Whether a message with calls can hold both reasoning and content. */
  contentBesideReasoning: boolean
  /** It refuses a result that does not name its tool. */
  needsResultName: boolean
  /** For each role, whether it reads content as text, as a list of text parts, or as either. */
  contentForms: ReadonlyMap<string, 'text' | 'parts' | 'either'>
  /** It shows tools only as part of a system message. */
  toolsNeedSystem: boolean
  /** The kinds of message that it cannot write at all. */
  lacks: readonly TemplateGap[]
}

/** Renders a conversation with one tool. A refusal gives ''. */
type Attempt = (messages: object[], toolName?: string) => string

const PROBE = 'probe0000'
const ID = 'a1b2c3d4e'
const PARAMETERS = { type: 'object', properties: { key: { type: 'string', description: 'A key' } }, required: ['key'] }
const USER = { role: 'user', content: 'question' }
const ANSWER = { role: 'assistant', content: 'answer' }
const RESULT = { role: 'tool', tool_call_id: ID, name: 'tool', content: 'result' }

function attempting(render: (variables: object) => string): Attempt {
  // A template that runs away on one probe would take as long on each of the others.
  let runsAway = false
  return (messages, name = 'tool') => {
    if (runsAway) return ''
    const tools = [{ type: 'function', function: { name, description: 'A tool', parameters: PARAMETERS } }]
    try {
      return render({ messages, tools, add_generation_prompt: false, enable_thinking: true, thinking: true })
    } catch (error) {
      runsAway = error instanceof OverBudget
      return ''
    }
  }
}

/** Learns a template's traits by rendering small conversations and looking for what was put in. */
export function probeTemplate(source: string, render: (variables: object) => string): TemplateTraits {
  const attempt = attempting(render)
  const places = placesFor(source)
  // Between quotes, the probe shows only because the template printed a list of parts that it does not know.
  const reads = (text: string) => new RegExp(`${PROBE}(?!['"])`).test(text)
  // Some write a message's reasoning in place of its answer.
  const keepsAnswer = ({ put }: ReasoningPlace, ...later: object[]) =>
    attempt([USER, put(ANSWER, PROBE), ...later]).includes(ANSWER.content)
  const answerPlace = places.find((place) => reads(attempt([USER, place.put(ANSWER, PROBE)])) && keepsAnswer(place))
  const needsReasoning = answerPlace !== undefined && attempt([USER, ANSWER]) === ''
  const assistant = (fields: object) => {
    const message = { ...ANSWER, ...fields }
    return needsReasoning ? answerPlace.put(message, '') : message
  }

  const { oneCall, writesCalls, ...calls } = probeCalls(attempt, assistant)
  const showsReasoning = (message: object) => reads(attempt([USER, message, RESULT])) || reads(attempt([USER, message]))
  const callPlace = [answerPlace ?? [], places].flat().find(({ put }) => showsReasoning(put(oneCall, PROBE)))
  const last = answerPlace ?? (callPlace && keepsAnswer(callPlace) ? callPlace : USUAL_PLACE)

  const conversations: Record<string, (content: unknown) => object[]> = {
    system: (content) => [{ role: 'system', content }, USER],
    user: (content) => [{ role: 'user', content }],
    assistant: (content) => [USER, assistant({ content })],
    tool: (content) => [USER, oneCall, { ...RESULT, content }],
  }
  const contentForms = new Map<string, 'text' | 'parts' | 'either'>()
  for (const [role, holding] of Object.entries(conversations)) {
    const [text, parts] = [attempt(holding(PROBE)), attempt(holding([{ type: 'text', text: PROBE }]))]
    if (text.includes(PROBE)) contentForms.set(role, text === parts ? 'either' : 'text')
    else if (reads(parts)) contentForms.set(role, 'parts')
  }

  const showsTools = attempt([USER], PROBE).includes(PROBE)
  const toolsNeedSystem = !showsTools && attempt([{ role: 'system', content: '' }, USER], PROBE).includes(PROBE)
  // Some put it before the last message, and only if that is the user's.
  const inLoop = attempt([{ role: 'system', content: PROBE }, USER, oneCall, RESULT])
  const dropsSystem = inLoop.includes(RESULT.content) && !inLoop.includes(PROBE)
  const has = {
    tools: showsTools || toolsNeedSystem,
    calls: writesCalls,
    results: contentForms.has('tool'),
    system: contentForms.has('system') && !dropsSystem,
  }
  return {
    ...calls,
    reasoningPlaces: { last, earlier: keepsAnswer(last, USER) ? last : USUAL_PLACE, calls: callPlace ?? last },
    needsReasoning,
    contentBesideReasoning:
      !callPlace || attempt([USER, callPlace.put({ ...oneCall, content: 'answer' }, PROBE)]) !== '',
    needsResultName: has.results && attempt([USER, oneCall, { ...RESULT, name: undefined }]) === '',
    contentForms,
    toolsNeedSystem,
    lacks: (Object.keys(has) as (keyof typeof has)[]).filter((gap) => !has[gap]),
  }
}

function probeCalls(attempt: Attempt, assistant: (fields: object) => object) {
  // Some templates take a last message for the start of the model's own, and leave its calls out.
  const turn = (message: object) => attempt([USER, message, RESULT]) || attempt([USER, message])
  const call = (args: unknown) => ({ id: ID, type: 'function', function: { name: 'tool', arguments: args } })
  const calling = (content: string | null, args: unknown) => assistant({ content, tool_calls: [call(args)] })
  const writesBeside = (content: string | null) =>
    [{ key: PROBE }, `{"key": "${PROBE}"}`].some((args) => turn(calling(content, args)).includes(PROBE))
  const writesBesideEmpty = writesBeside('')
  const needsNull = !writesBesideEmpty && writesBeside(null)
  const nothing = needsNull ? null : ''

  const cutShort = `{"key":  "${PROBE}"`
  const argumentText = turn(calling(nothing, cutShort)).includes(cutShort)
  const withObject = turn(calling(nothing, { key: PROBE }))
  // A template that means to be given text prints an object as Python does.
  const argumentObjects = withObject.includes(PROBE) && !(argumentText && withObject.includes(`{'key': '${PROBE}'}`))
  const argumentsWith = (key: string) => (argumentObjects ? { key } : JSON.stringify({ key }))

  const [withEmpty = '', withNull = ''] = ['', null].map((content) =>
    attempt([USER, calling(content, argumentsWith(PROBE)), RESULT]),
  )
  const counts = (text: string) => [PROBE, /none|null/i].map((word) => text.split(word).length).join()
  const readsNull = withNull !== '' && withNull !== withEmpty && counts(withNull) === counts(withEmpty)
  return {
    oneCall: calling(nothing, argumentsWith('value')),
    writesCalls: writesBesideEmpty || needsNull,
    textHidesCalls: writesBesideEmpty && !writesBeside('answer'),
    argumentObjects,
    argumentText,
    nullContent: needsNull ? ('needed' as const) : readsNull ? ('read' as const) : ('refused' as const),
  }
}
