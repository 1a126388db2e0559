/** A Responses request, as far as it can be served. */
import { z } from 'zod'
import { isObject, type Json } from '../common/index.ts'
import { jsonObject, listOr, orLarge, orOther, stored } from './api.ts'
import { textPart } from './conversation.ts'

const maybeText = z.string().nullish()

const part = orOther([
  z.object({ type: z.enum(['input_text', 'output_text', 'text', 'summary_text']), text: z.string() }),
  z.object({ type: z.literal('refusal'), refusal: z.string() }),
  z.object({ type: z.literal('encrypted_content'), encrypted_content: z.string() }),
  z.object({ type: z.literal('input_image'), file_id: stored.nullish(), image_url: z.string(), detail: maybeText }),
  z.object({
    type: z.literal('input_file'),
    file_id: stored.nullish(),
    file_data: maybeText,
    file_url: maybeText,
    filename: maybeText,
  }),
])
const parts = listOr(textPart, part)

const described = { name: z.string().min(1), description: maybeText, defer_loading: z.boolean().nullish() }
const ownTools = [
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
] as const
const tool = orOther([
  ...ownTools,
  z.object({ type: z.literal('namespace'), ...described, tools: z.array(orOther(ownTools)) }),
  z.object({ type: z.enum(['apply_patch', 'local_shell']) }),
  z.object({
    type: z.literal('shell'),
    environment: z.object({ type: z.string(), skills: z.array(jsonObject).nullish() }).nullish(),
  }),
  z.object({
    type: z.literal('tool_search'),
    execution: maybeText,
    description: maybeText,
    parameters: jsonObject.nullish(),
  }),
])
const tools = z.array(tool)
const reference = z.object({ type: z.string(), name: maybeText, namespace: maybeText })
const toolChanges = z.array(z.object({ definition: tool.optional(), reference: reference.optional() })).nullish()

const reasoning = z.object({ effort: maybeText }).nullish()
const text = z
  .object({
    format: z
      .discriminatedUnion('type', [
        z.object({ type: z.enum(['text', 'json_object']) }),
        z.object({
          type: z.literal('json_schema'),
          name: z.string().default('output'),
          description: maybeText,
          schema: jsonObject,
          strict: z.boolean().nullish(),
        }),
      ])
      .nullish(),
  })
  .nullish()

const texts = z.array(z.object({ text: z.string() })).nullish()
const callId = { call_id: z.string() }
const called = { ...callId, name: z.string(), namespace: maybeText }

const item = z.preprocess(
  (value) => (isObject(value) ? withType(value) : value),
  orOther([
    z.object({
      type: z.literal('message'),
      role: z.enum(['system', 'developer', 'user', 'assistant']),
      content: parts,
    }),
    z.object({ type: z.literal('agent_message'), author: maybeText, content: parts }),
    z.object({ type: z.literal('current_time_reminder'), current_time: z.string() }),
    z.object({ type: z.literal('reasoning'), content: texts, summary: texts, encrypted_content: maybeText }),
    z.object({ type: z.literal('function_call'), ...called, arguments: z.string() }),
    z.object({ type: z.literal('custom_tool_call'), ...called, input: z.string() }),
    z
      .object({
        type: z.enum(['function_call_output', 'custom_tool_call_output']),
        call_id: maybeText,
        name: maybeText,
        output: parts,
      })
      .refine(({ call_id, name }) => (call_id ?? name) != null, { path: ['call_id'], message: 'Required' }),
    z.object({ type: z.literal('apply_patch_call'), ...callId, operation: jsonObject }),
    z.object({ type: z.literal('apply_patch_call_output'), ...callId, status: maybeText, output: maybeText }),
    z.object({
      type: z.enum(['shell_call', 'local_shell_call']),
      call_id: maybeText,
      id: maybeText,
      action: jsonObject,
    }),
    z.object({
      type: z.enum(['shell_call_output', 'local_shell_call_output']),
      call_id: maybeText,
      id: maybeText,
      output: z.union([z.string(), z.array(jsonObject)]),
    }),
    z.object({ type: z.literal('tool_search_call'), call_id: maybeText, arguments: z.unknown().optional() }),
    z.object({ type: z.literal('tool_search_output'), call_id: maybeText, tools }),
    z.object({ type: z.literal('additional_tools'), tools }),
    z.object({
      type: z.literal('configuration_update'),
      reasoning,
      text,
      tools: z.object({ replace: toolChanges, add: toolChanges, remove: z.array(reference).nullish() }).nullish(),
    }),
    z.looseObject({ type: z.enum(['web_search_call', 'file_search_call', 'code_interpreter_call', 'mcp_call']) }),
    z.object({ type: z.literal('compaction_trigger') }).refine(() => false, {
      message: 'This server cannot compact a conversation, so ask the model for a summary instead',
    }),
  ]),
)

/** A message may leave its type out. */
function withType(item: Json): Json {
  if (item.type != null) return item
  const { type, ...fields } = item
  return { type: 'message', ...fields }
}

export const responsesSchema = z.object({
  conversation: stored.nullish(),
  prompt: stored.nullish(),
  background: z.literal(false, 'This server cannot answer in the background').nullish(),
  model: z.string().optional(),
  instructions: maybeText,
  input: listOr((content) => ({ role: 'user', content }), item),
  tools: tools.nullish(),
  tool_choice: z
    .preprocess(
      (choice) => (typeof choice === 'string' ? { type: choice } : choice),
      reference.extend({ mode: z.enum(['auto', 'required']).nullish(), tools: z.array(reference).nullish() }),
    )
    .nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  reasoning,
  text,
  include: z.array(z.string()).nullish(),
  max_output_tokens: orLarge(z.int().positive()).nullish(),
  temperature: orLarge(z.number()).nullish(),
  top_p: orLarge(z.number()).nullish(),
  stream: z.boolean().nullish(),
  chat_template_kwargs: jsonObject.nullish(),
})

/** A Responses request that has been checked, and its pieces. */
export type ResponsesRequest = z.output<typeof responsesSchema>
export type InputItem = z.output<typeof item>
export type InputPart = z.output<typeof part>
export type InputTool = z.output<typeof tool>
export type ToolReference = z.output<typeof reference>
