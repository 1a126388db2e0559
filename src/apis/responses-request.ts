import { z } from 'zod'
import { type ChatTool, type ChatToolChoice, type Diagnostic, isObject, type Json } from '../common/index.ts'
import {
  type ChatRequest,
  compact,
  hostedToolWarning,
  jsonObject,
  listOr,
  orLarge,
  stored,
  streamFields,
} from './api.ts'
import { type ContentPart, Conversation, textPart } from './conversation.ts'

/** Begins the `encrypted_content` that we write. It is the reasoning itself, which the client has seen anyway. */
export const OWN_REASONING = 'unbraid:'

const part = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['input_text', 'output_text', 'text']), text: z.string() }),
  z.object({ type: z.literal('refusal'), refusal: z.string() }),
  z.object({
    type: z.literal('input_image'),
    file_id: stored.nullish(),
    image_url: z.string(),
    detail: z.string().nullish(),
  }),
  z.object({
    type: z.literal('input_file'),
    file_id: stored.nullish(),
    file_data: z.string(),
    filename: z.string().nullish(),
  }),
])
const parts = listOr(textPart, part)
const texts = z.array(z.object({ text: z.string() })).nullish()
const called = { call_id: z.string(), name: z.string(), namespace: z.string().nullish() }

const item = z.preprocess(
  (value) => (isObject(value) ? withType(value as Json) : value),
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('message'),
      role: z.enum(['system', 'developer', 'user', 'assistant']),
      content: parts,
    }),
    z.object({ type: z.literal('reasoning'), content: texts, summary: texts, encrypted_content: z.string().nullish() }),
    z.object({ type: z.literal('function_call'), ...called, arguments: z.string() }),
    z.object({ type: z.literal('custom_tool_call'), ...called, input: z.string() }),
    z.object({ type: z.enum(['function_call_output', 'custom_tool_call_output']), call_id: z.string(), output: parts }),
    z.object({ type: z.literal('item_reference'), id: stored }),
  ]),
)

type InputItem = z.output<typeof item>

/** Messages and references may leave their type out. */
function withType(item: Json): Json {
  if (item.type != null) return item
  const { type, ...fields } = item
  return { type: item.id && !item.role && !item.content ? 'item_reference' : 'message', ...fields }
}

const described = { name: z.string().min(1), description: z.string().nullish() }
const ownTool = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('function'),
    ...described,
    parameters: jsonObject.nullish(),
    strict: z.boolean().nullish(),
  }),
  z.object({
    type: z.literal('custom'),
    ...described,
    format: z.object({ syntax: z.string().optional(), definition: z.string().optional() }).nullish(),
  }),
])
const OWN_TOOLS = ['function', 'custom', 'namespace']
const tool = z.preprocess(
  (value) => {
    const type = (value as Json | null)?.type
    return typeof type === 'string' && !OWN_TOOLS.includes(type) ? { type: 'hosted', hosted: type } : value
  },
  z.discriminatedUnion('type', [
    ...ownTool.options,
    z.object({ type: z.literal('namespace'), ...described, tools: z.array(ownTool) }),
    z.object({ type: z.literal('hosted'), hosted: z.string() }),
  ]),
)

const namedTool = z.object({ type: z.enum(['function', 'custom']), name: z.string() })

/** A Responses request, as far as it can be served. */
export const responsesSchema = z.object({
  previous_response_id: stored.nullish(),
  conversation: stored.nullish(),
  prompt: stored.nullish(),
  background: z.literal(false, 'This server stores nothing, so it cannot answer in the background').nullish(),
  model: z.string().optional(),
  instructions: z.string().nullish(),
  input: listOr((content) => ({ role: 'user', content }), item),
  tools: z.array(tool).nullish(),
  tool_choice: z
    .union([
      z.enum(['auto', 'none', 'required']),
      z.discriminatedUnion('type', [
        namedTool,
        z.object({ type: z.literal('allowed_tools'), mode: z.enum(['auto', 'required']), tools: z.array(namedTool) }),
      ]),
    ])
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  reasoning: z.object({ effort: z.string().nullish() }).nullish(),
  text: z
    .object({
      format: z
        .discriminatedUnion('type', [
          z.object({ type: z.enum(['text', 'json_object']) }),
          z.object({
            type: z.literal('json_schema'),
            name: z.string().default('output'),
            description: z.string().nullish(),
            schema: jsonObject,
            strict: z.boolean().nullish(),
          }),
        ])
        .nullish(),
    })
    .nullish(),
  include: z.array(z.string()).nullish(),
  max_output_tokens: orLarge(z.int().positive()).nullish(),
  temperature: orLarge(z.number()).nullish(),
  top_p: orLarge(z.number()).nullish(),
  stream: z.boolean().nullish(),
  chat_template_kwargs: jsonObject.nullish(),
})

/** A Responses request that has been checked. */
export type ResponsesRequest = z.output<typeof responsesSchema>

/** How the client knows a tool that the model knows as a plain function. */
export interface ClientTool {
  name: string
  namespace?: string
  /** It takes free text, which the model gives as the argument `input`. */
  custom: boolean
}

/** The request's tools as chat tools, and by the names that the model sees. */
export function readTools({ tools }: ResponsesRequest) {
  const chatTools: ChatTool[] = []
  const byName = new Map<string, ClientTool>()
  const warnings: Diagnostic[] = []
  function add(own: z.output<typeof ownTool>, namespace?: string): void {
    const name = qualified(own.name, namespace)
    byName.set(name, { name: own.name, namespace, custom: own.type === 'custom' })
    const { description, parameters, strict } = own.type === 'custom' ? asFunction(own) : own
    chatTools.push({ type: 'function', function: compact({ name, description, parameters, strict }) })
  }
  for (const each of tools ?? []) {
    if (each.type === 'hosted') warnings.push(hostedToolWarning(each.hosted))
    else if (each.type === 'namespace') for (const own of each.tools) add(own, each.name)
    else add(each)
  }
  return { chatTools, byName, warnings }
}

function qualified(name: string, namespace?: string | null): string {
  return namespace ? `${namespace.replace(/_+$/, '')}__${name}` : name
}

/** Open models have no free-form calls, so the text is a function's one argument, and its grammar is described. */
function asFunction({ description, format }: Extract<z.output<typeof ownTool>, { type: 'custom' }>) {
  const grammar = format?.definition ? ` It must match this ${format.syntax} grammar:\n${format.definition}` : ''
  const input = { type: 'string', description: `The tool's whole input, as plain text.${grammar}` }
  return { description, parameters: { type: 'object', properties: { input }, required: ['input'] }, strict: undefined }
}

/** The chat request that asks the same of the model. */
export function chatRequest(asked: ResponsesRequest, declared: ChatTool[]): ChatRequest {
  const { model, temperature, top_p, chat_template_kwargs } = asked
  const { tools, choice } = chooseTools(asked, declared)
  const forced = choice !== 'auto' && choice !== 'none'
  return compact({
    model,
    messages: chatMessages(asked),
    max_tokens: asked.max_output_tokens,
    temperature,
    top_p,
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: tools.length > 0 || forced ? choice : undefined,
    parallel_tool_calls: tools.length > 0 ? asked.parallel_tool_calls : undefined,
    reasoning_effort: asked.reasoning?.effort,
    response_format: responseFormat(asked),
    chat_template_kwargs,
    ...streamFields(asked.stream ?? false),
  })
}

function chooseTools(
  { tool_choice: choice }: ResponsesRequest,
  tools: ChatTool[],
): { tools: ChatTool[]; choice?: ChatToolChoice } {
  if (!choice || typeof choice === 'string') return { tools, choice: choice ?? undefined }
  if (choice.type !== 'allowed_tools') return { tools, choice: { type: 'function', function: { name: choice.name } } }
  const allowed = new Set(choice.tools.map(({ name }) => name))
  return { tools: tools.filter((each) => allowed.has(each.function.name)), choice: choice.mode }
}

function responseFormat({ text }: ResponsesRequest): Json | undefined {
  if (!text?.format || text.format.type === 'text') return undefined
  const { type, ...schema } = text.format
  return type === 'json_schema' ? { type, json_schema: compact(schema) } : { type }
}

function chatMessages({ instructions, input }: ResponsesRequest): ChatRequest['messages'] {
  const conversation = new Conversation()
  conversation.system([textPart(instructions ?? '')])
  for (const each of input) addItem(conversation, each)
  return conversation.finish('input')
}

function addItem(conversation: Conversation, each: InputItem): void {
  switch (each.type) {
    case 'message': {
      const add = ({ system: 'system', developer: 'system', user: 'user', assistant: 'answer' } as const)[each.role]
      conversation[add](each.content.map(partOf))
      break
    }
    case 'reasoning':
      conversation.reasoning(reasoningOf(each))
      break
    case 'function_call':
    case 'custom_tool_call': {
      const text = each.type === 'function_call' ? each.arguments || '{}' : JSON.stringify({ input: each.input })
      conversation.call({ id: each.call_id, name: qualified(each.name, each.namespace), arguments: text })
      break
    }
    case 'function_call_output':
    case 'custom_tool_call_output':
      conversation.result(each.call_id, each.output.map(partOf))
  }
}

/** Clients hand reasoning back in whichever of three fields they kept. */
function reasoningOf({ content, summary, encrypted_content }: Extract<InputItem, { type: 'reasoning' }>): string {
  const own = encrypted_content?.startsWith(OWN_REASONING) ? encrypted_content.slice(OWN_REASONING.length) : ''
  return content?.map(({ text }) => text).join('') || own || (summary ?? []).map(({ text }) => text).join('\n\n')
}

function partOf(each: z.output<typeof part>): ContentPart {
  switch (each.type) {
    case 'input_image':
      return { type: 'image_url', image_url: compact({ url: each.image_url, detail: each.detail }) }
    case 'input_file':
      return { type: 'file', file: compact({ file_data: each.file_data, filename: each.filename }) }
    case 'refusal':
      return textPart(each.refusal)
    default:
      return textPart(each.text)
  }
}
