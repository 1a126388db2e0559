import type { Json } from '../common/index.ts'
import type { Omissions } from '../common/omissions.ts'
import { type ChatRequest, compact, streamFields } from './api.ts'
import { chatMessages } from './responses-history.ts'
import type { ResponsesRequest } from './responses-schema.ts'
import { chooseTools } from './responses-tools.ts'
import type { Toolbox } from './toolbox.ts'

/** The chat request that asks the same of the model. */
export function chatRequest(asked: ResponsesRequest, toolbox: Toolbox, omissions: Omissions): ChatRequest {
  const { model, temperature, top_p, chat_template_kwargs } = asked
  const { tools, choice } = chooseTools(asked, toolbox)
  const forced = choice !== 'auto' && choice !== 'none'
  const settings = [asked, ...asked.input.filter((item) => item.type === 'configuration_update')]
  return compact({
    model,
    messages: chatMessages(asked, omissions),
    max_tokens: asked.max_output_tokens,
    temperature,
    top_p,
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: tools.length > 0 || forced ? choice : undefined,
    parallel_tool_calls: tools.length > 0 ? asked.parallel_tool_calls : undefined,
    reasoning_effort: settings.findLast(({ reasoning }) => reasoning?.effort)?.reasoning?.effort,
    response_format: responseFormat(settings.findLast(({ text }) => text?.format)?.text),
    chat_template_kwargs,
    ...streamFields(asked.stream ?? false),
  })
}

/** Warns of the fields that ask for a service of OpenAI's own, where the answer is still of use without it. */
export function reportServices(body: Json, omissions: Omissions): void {
  const { context_management: edits, truncation, top_logprobs, moderation, multi_agent } = body
  const asked = {
    context_management: Array.isArray(edits) && edits.length > 0,
    truncation: truncation === 'auto',
    multi_agent: (multi_agent as Json | undefined)?.enabled,
    top_logprobs,
    moderation,
  }
  for (const [field, isAsked] of Object.entries(asked)) if (isAsked) omissions.field(field)
}

function responseFormat(text: ResponsesRequest['text']): Json | undefined {
  if (!text?.format || text.format.type === 'text') return undefined
  const { type, ...schema } = text.format
  return type === 'json_schema' ? { type, json_schema: compact(schema) } : { type }
}
