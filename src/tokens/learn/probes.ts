/** The conversations that a template is asked to render. Every text in them is one that no template holds. */
import type { CallValue } from '../../bodies/body.ts'
import type { ChatTool, Json } from '../../common/index.ts'
import type { TurnValue } from '../../format/index.ts'
import type { PromptMessage, PromptRequest } from '../request.ts'

export const QUESTION = 'Qzquestion'
export const FOLLOW_UP = 'Qzfollowup'
export const RESULT = 'Qzresult'
export const THOUGHT = 'Qzthought'
export const ANSWER = 'Qzanswer'

/** Nine letters and digits, which is all that some templates allow. */
export const IDS = ['qzid1aaaa', 'qzid2bbbb'] as const
export const LONG_ID = 'call_qzid3cccccccccccccccccc'

/** Their keys stay in this order in a template that sorts them. */
export const FIRST_CALL = { name: 'qz_find', arguments: { qza: 'Qzone', qzb: 'Qztwo' } }
export const SECOND_CALL = { name: 'qz_find', arguments: { qza: 'Qzthree', qzb: 'Qzfour' } }
/** Its second key moves in a template that sorts them: to the front, or to the end if case is ignored. */
export const TYPED_CALL = {
  name: 'qz_set',
  arguments: {
    qzc: '2048',
    qzZ: 'Qzsorted',
    qzd: -731,
    qze: true,
    qzf: 6.25,
    qzg: ['Qzitem', 'b, c'],
    qzh: { qzi: 'Qzinner', qzj: [3, 4], qzk: false },
  },
}
export const AWKWARD_TEXT = "if (a < b && c) {\n\tsay(\"it's\", 'C:\\new') // é 🌊\n}"
export const PADDED_TEXT = '\n  Qzpadded\n'

const finding = (qza: string): CallValue => ({ name: FIRST_CALL.name, arguments: { qza, qzb: 'Qztwo' } })

/** The turns that a format must read back. */
export const TURNS = {
  answer: { content: ANSWER },
  thought: { reasoning: THOUGHT, content: ANSWER },
  call: { toolCalls: [FIRST_CALL] },
  twoCalls: { toolCalls: [FIRST_CALL, SECOND_CALL] },
  thoughtAndCall: { reasoning: THOUGHT, toolCalls: [FIRST_CALL] },
  textAndCall: { content: ANSWER, toolCalls: [FIRST_CALL] },
  noArguments: { toolCalls: [{ name: 'qz_ping', arguments: {} }] },
  typedValues: { toolCalls: [TYPED_CALL] },
  awkwardText: { toolCalls: [finding(AWKWARD_TEXT)] },
  paddedText: { toolCalls: [finding(PADDED_TEXT)] },
} satisfies Record<string, TurnValue>

export type TurnName = keyof typeof TURNS

function schemaOf(value: unknown): Json {
  const description = 'A value.'
  if (Array.isArray(value)) return { type: 'array', description, items: schemaOf(value[0]) }
  if (typeof value !== 'object') return { type: Number.isInteger(value) ? 'integer' : typeof value, description }
  const properties = Object.entries(value as Json).map(([key, inner]) => [key, schemaOf(inner)])
  return { type: 'object', description, properties: Object.fromEntries(properties), required: [] }
}

export const TOOLS: ChatTool[] = [FIRST_CALL, TYPED_CALL, ...TURNS.noArguments.toolCalls].map((call) => ({
  type: 'function',
  function: { name: call.name, description: 'A tool.', parameters: schemaOf(call.arguments) },
}))

/** What every probe of one template is sent with. */
export type Setting = Pick<PromptRequest, 'tools' | 'chat_template_kwargs'>

const question = { role: 'user', content: QUESTION }

/** The question and what follows it, ready for the model to go on. */
export function prompt(setting: Setting, ...messages: PromptMessage[]): PromptRequest {
  return { ...setting, messages: [question, ...messages], add_generation_prompt: true }
}

/** The question and what follows it, as a finished conversation. */
export function history(setting: Setting, ...messages: PromptMessage[]): PromptRequest {
  return { ...prompt(setting, ...messages), add_generation_prompt: false }
}

export function messageOf({ reasoning, content = '', toolCalls }: TurnValue, ids: readonly string[] = IDS) {
  const calls = toolCalls?.map(({ name, arguments: values }, index) => ({
    id: ids[index],
    type: 'function',
    function: { name, arguments: JSON.stringify(values) },
  }))
  const thought = reasoning && { reasoning_content: reasoning, reasoning }
  return { role: 'assistant', content, ...thought, ...(calls && { tool_calls: calls }) }
}

/** A prompt in which the model has answered once, and is asked again. */
export function followedUp(setting: Setting, content: string): PromptRequest {
  return prompt(setting, messageOf({ content }), { role: 'user', content: FOLLOW_UP })
}

/** A prompt in which the model's call has its result. */
export function withResult(setting: Setting, id: string): PromptRequest {
  const result = { role: 'tool', tool_call_id: id, name: FIRST_CALL.name, content: RESULT }
  return prompt(setting, messageOf(TURNS.call, [id]), result)
}

/** Steps that need conversations rendered. They yield a batch, and get each text, or nothing where rendering failed. */
export type Probing<Result> = Generator<PromptRequest[], Result, (string | undefined)[]>

/** Renders one batch. A rendering that failed is empty. */
export function* render<Name extends string>(chats: Record<Name, PromptRequest>): Probing<Record<Name, string>> {
  const texts = yield Object.values(chats)
  return Object.fromEntries(Object.keys(chats).map((name, at) => [name, texts[at] ?? ''])) as Record<Name, string>
}
