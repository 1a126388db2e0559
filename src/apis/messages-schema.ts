/** A Messages request, as far as it can be served. */
import { z } from 'zod'
import { jsonObject, listOr, nearestSafe, orLarge, orOther, stored } from './api.ts'
import { textPart } from './conversation.ts'

const maybeText = z.string().nullish()

const tool = z.object({
  type: maybeText,
  name: z.string().min(1).optional(),
  description: maybeText,
  input_schema: jsonObject.optional(),
  input_examples: z.array(jsonObject).nullish(),
  strict: z.boolean().nullish(),
  defer_loading: z.boolean().nullish(),
})

const text = z.object({ type: z.literal('text'), text: z.string() })
const sources = [
  z.object({ type: z.literal('base64'), media_type: z.string(), data: z.string() }),
  z.object({ type: z.literal('url'), url: z.string() }),
  z.object({ type: z.literal('file'), file_id: stored }),
] as const
const image = z.object({ type: z.literal('image'), source: orOther(sources) })
const media = [
  text,
  image,
  z.object({
    type: z.literal('document'),
    title: maybeText,
    context: maybeText,
    source: orOther([
      ...sources,
      z.object({ type: z.literal('text'), data: z.string() }),
      z.object({ type: z.literal('content'), content: listOr(textPart, orOther([text, image])) }),
    ]),
  }),
  z.object({
    type: z.literal('search_result'),
    title: maybeText,
    source: maybeText,
    content: listOr(textPart, orOther([text])),
  }),
  z.object({ type: z.literal('tool_reference'), tool_name: z.string() }),
] as const
const shown = orOther(media)

const toolChange = z.object({
  type: z.enum(['tool_addition', 'tool_removal']),
  tool: z.object({ type: z.string(), name: maybeText, definition: tool.optional() }),
})
const HOSTED_RESULTS = [
  'mcp',
  'advisor',
  'web_search',
  'web_fetch',
  'tool_search',
  'code_execution',
  'bash_code_execution',
  'text_editor_code_execution',
] as const

const block = orOther([
  ...media,
  toolChange,
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('redacted_thinking') }),
  z.object({ type: z.literal('compaction'), content: maybeText, tool_changes: z.array(toolChange).nullish() }),
  z.object({
    type: z.enum(['tool_use', 'server_tool_use', 'mcp_tool_use']),
    id: z.string(),
    name: z.string(),
    input: jsonObject,
  }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    content: listOr(textPart, shown).nullish(),
    is_error: z.boolean().nullish(),
    status: maybeText,
  }),
  z.object({
    type: z.enum(HOSTED_RESULTS.map((name) => `${name}_tool_result` as const)),
    tool_use_id: z.string(),
    content: z.unknown().optional(),
  }),
])
const blocks = listOr(textPart, block)

const message = z.discriminatedUnion('role', [
  z.object({ role: z.enum(['user', 'assistant']), content: blocks }),
  z.object({
    role: z.literal('system'),
    content: blocks.default([]),
    clear_at: maybeText,
    output_config: z.object({ effort: maybeText }).nullish(),
  }),
])

const outputFormat = z.object({ type: z.literal('json_schema'), schema: jsonObject }).nullish()
const single = { disable_parallel_tool_use: z.boolean().nullish() }
const maxTokens = orLarge(z.int().nonnegative())

/** The request of `count_tokens`. */
export const promptSchema = z.object({
  model: z.string(),
  messages: z.array(message).min(1),
  system: listOr(textPart, orOther([text])).nullish(),
  tools: z.array(tool).nullish(),
  tool_choice: z
    .discriminatedUnion('type', [
      z.object({ type: z.enum(['auto', 'any', 'none']), ...single }),
      z.object({ type: z.literal('tool'), name: z.string(), ...single }),
    ])
    .nullish(),
  thinking: z
    .object({ type: z.string(), budget_tokens: z.preprocess(nearestSafe, z.int().nonnegative()).nullish() })
    .nullish(),
  output_config: z.object({ format: outputFormat, effort: maybeText, task_budget: z.unknown().optional() }).nullish(),
  output_format: outputFormat,
  stream: z.boolean().nullish(),
  stop_sequences: z.array(z.string()).nullish(),
  temperature: orLarge(z.number()).nullish(),
  top_p: orLarge(z.number()).nullish(),
  top_k: orLarge(z.int()).nullish(),
  max_tokens: maxTokens.optional(),
  container: stored.nullish(),
  mcp_servers: z.array(z.unknown()).nullish(),
  context_management: z.object({ edits: z.array(jsonObject).nullish() }).nullish(),
})

export const messagesSchema = promptSchema.extend({
  max_tokens: maxTokens,
  compaction: z.never('This server cannot compact a conversation, so ask the model for a summary instead').nullish(),
})

/** A Messages request that has been checked, and its pieces. */
export type MessagesRequest = z.output<typeof promptSchema>
export type Block = z.output<typeof block>
export type MessagesTool = z.output<typeof tool>
export type ToolChange = z.output<typeof toolChange>
