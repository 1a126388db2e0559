import { z } from 'zod'
import { type ChatTool, type ChatToolChoice, RequestError, writeJson } from '../common/index.ts'
import { streamSettings } from '../stream/options.ts'
import { Relay } from '../stream/relay.ts'
import {
  type Api,
  type ChatRequest,
  compact,
  type FieldNames,
  hostedToolWarning,
  inClientTerms,
  jsonObject,
  listOr,
  nearestSafe,
  orLarge,
  stored,
  streamFields,
  validate,
} from './api.ts'
import { type ContentPart, Conversation, textPart } from './conversation.ts'
import { anthropicError, MessagesWriter } from './messages-writer.ts'

const text = z.object({ type: z.literal('text'), text: z.string() })
const base64 = z.object({ type: z.literal('base64'), media_type: z.string(), data: z.string() })
const storedFile = z.object({ type: z.literal('file'), file_id: stored })
const image = z.object({
  type: z.literal('image'),
  source: z.discriminatedUnion('type', [base64, storedFile, z.object({ type: z.literal('url'), url: z.string() })]),
})
const document = z.object({
  type: z.literal('document'),
  title: z.string().nullish(),
  source: z.discriminatedUnion('type', [base64, storedFile, z.object({ type: z.literal('text'), data: z.string() })]),
})
const toolReference = z.object({ type: z.literal('tool_reference'), tool_name: z.string() })
const media = z.discriminatedUnion('type', [text, image, document, toolReference])

const userBlock = z.discriminatedUnion('type', [
  ...media.options,
  z.object({ type: z.literal('tool_result'), tool_use_id: z.string(), content: listOr(textPart, media).nullish() }),
])
const assistantBlock = z.discriminatedUnion('type', [
  text,
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('redacted_thinking') }),
  z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: jsonObject }),
])
const message = z.discriminatedUnion('role', [
  z.object({ role: z.literal('user'), content: listOr(textPart, userBlock) }),
  z.object({ role: z.literal('assistant'), content: listOr(textPart, assistantBlock) }),
  z.object({ role: z.literal('system'), content: listOr(textPart, text) }),
])

const outputFormat = z.object({ type: z.literal('json_schema'), schema: jsonObject }).nullish()
const single = { disable_parallel_tool_use: z.boolean().nullish() }

const promptSchema = z.object({
  model: z.string(),
  messages: z.array(message).min(1),
  system: listOr(textPart, text).nullish(),
  tools: z
    .array(
      z.object({
        type: z.string().nullish(),
        name: z.string().min(1).optional(),
        description: z.string().nullish(),
        input_schema: jsonObject.optional(),
        strict: z.boolean().nullish(),
      }),
    )
    .nullish(),
  tool_choice: z
    .discriminatedUnion('type', [
      z.object({ type: z.enum(['auto', 'any', 'none']), ...single }),
      z.object({ type: z.literal('tool'), name: z.string(), ...single }),
    ])
    .nullish(),
  thinking: z
    .object({ type: z.string(), budget_tokens: z.preprocess(nearestSafe, z.int().nonnegative()).nullish() })
    .nullish(),
  output_config: z.object({ format: outputFormat }).nullish(),
  output_format: outputFormat,
  stream: z.boolean().nullish(),
  stop_sequences: z.array(z.string()).nullish(),
  temperature: orLarge(z.number()).nullish(),
  top_p: orLarge(z.number()).nullish(),
  top_k: orLarge(z.int()).nullish(),
  max_tokens: orLarge(z.int().positive()).optional(),
  container: stored.nullish(),
})

type MessagesRequest = z.output<typeof promptSchema>

const FIELD_NAMES: FieldNames = [
  [/^response_format(\.json_schema)?/, 'output_config.format'],
  [/^(tools\[\d+\])\.function\.parameters/, '$1.input_schema'],
  [/^(tools\[\d+\])\.function/, '$1'],
]

/** Anthropic's Messages. */
export const messagesApi = apiOf(promptSchema.extend({ max_tokens: orLarge(z.int().positive()) }))

/** The request of Anthropic's `count_tokens`, which is that of Messages with no need of `max_tokens`. */
export const countTokensApi = apiOf(promptSchema)

function apiOf(schema: z.ZodType<MessagesRequest>): Api {
  return {
    errorBody: (failure) => anthropicError(inClientTerms(failure, FIELD_NAMES)),
    translate(body) {
      const asked = validate(schema, body)
      const request = chatRequest(asked)
      const { model, thinking, tools } = asked
      const writer = () => new MessagesWriter(model, asked.stop_sequences ?? [])
      return {
        request,
        stream: asked.stream ?? false,
        thinking: thinking ? thinking.type !== 'disabled' : undefined,
        thinkingBudget: thinking?.budget_tokens ?? undefined,
        extensions: ['top_k', 'continue_final_message', 'add_generation_prompt'],
        formatField: request.response_format ? 'output_config.format' : undefined,
        warnings: (tools ?? []).flatMap(({ type }) => (isHosted(type) ? hostedToolWarning(type) : [])),
        relay: (options) => new Relay(streamSettings(options), writer()),
        respond: (response, options) => writer().respond(response, options),
      }
    },
  }
}

function chatRequest(asked: MessagesRequest): ChatRequest {
  const { model, max_tokens, temperature, top_p, top_k, stop_sequences, output_config } = asked
  const messages = chatMessages(asked)
  const tools = chatTools(asked)
  const format = output_config?.format ?? asked.output_format
  const last = messages.at(-1)
  return compact({
    model,
    messages,
    max_tokens,
    temperature,
    top_p,
    top_k,
    stop: stop_sequences?.length ? stop_sequences : undefined,
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: chatToolChoice(asked, tools),
    parallel_tool_calls: asked.tool_choice?.disable_parallel_tool_use && tools.length > 0 ? false : undefined,
    response_format: format && { type: 'json_schema', json_schema: { name: 'output', schema: format.schema } },
    // An assistant's message at the end is the start of its answer.
    ...(last?.role === 'assistant' &&
      !last.tool_calls && { continue_final_message: true, add_generation_prompt: false }),
    ...streamFields(asked.stream ?? false),
  })
}

function chatMessages({ system, messages }: MessagesRequest): ChatRequest['messages'] {
  const conversation = new Conversation()
  // Claude Code's attribution block changes with each request, which would spoil the engine's prefix cache.
  conversation.system((system ?? []).filter((block) => !/^x-anthropic-billing-header:.*$/.test(block.text)))
  for (const { role, content } of messages) {
    if (role === 'system') conversation.system(content)
    else if (role === 'user') addUser(conversation, content)
    else for (const block of content) addAssistant(conversation, block)
  }
  return conversation.finish('messages')
}

function addUser(conversation: Conversation, blocks: z.output<typeof userBlock>[]): void {
  for (const block of blocks) {
    if (block.type === 'tool_result') conversation.result(block.tool_use_id, (block.content ?? []).map(partOf))
  }
  const said = blocks.filter((block) => block.type !== 'tool_result')
  if (said.length > 0) conversation.user(said.map(partOf))
}

function addAssistant(conversation: Conversation, block: z.output<typeof assistantBlock>): void {
  if (block.type === 'text') conversation.answer([block])
  if (block.type === 'thinking') conversation.reasoning(block.thinking)
  if (block.type === 'tool_use')
    conversation.call({ id: block.id, name: block.name, arguments: writeJson(block.input) })
}

function partOf(block: z.output<typeof media>): ContentPart {
  if (block.type === 'text') return block
  if (block.type === 'tool_reference') return textPart(block.tool_name)
  const source = block.source as Exclude<typeof block.source, { type: 'file' }>
  if (source.type === 'text') return textPart(source.data)
  const url = source.type === 'url' ? source.url : `data:${source.media_type};base64,${source.data}`
  if (block.type === 'image') return { type: 'image_url', image_url: { url } }
  return { type: 'file', file: { file_data: url, filename: block.title ?? 'document' } }
}

function isHosted(type: string | null | undefined): type is string {
  return Boolean(type) && type !== 'custom'
}

function chatTools({ tools }: MessagesRequest): ChatTool[] {
  return (tools ?? []).flatMap(({ type, name, description, input_schema, strict }, at): ChatTool[] => {
    if (isHosted(type)) return []
    if (!name || !input_schema) throw new RequestError(`tools[${at}].${name ? 'input_schema' : 'name'}`, 'Required')
    return [{ type: 'function', function: compact({ name, description, parameters: input_schema, strict }) }]
  })
}

function chatToolChoice({ tool_choice: choice }: MessagesRequest, tools: ChatTool[]): ChatToolChoice | undefined {
  if (choice?.type === 'tool') return { type: 'function', function: { name: choice.name } }
  if (choice?.type === 'any') return 'required'
  return tools.length > 0 ? choice?.type : undefined
}
