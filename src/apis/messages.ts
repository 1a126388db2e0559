import type { z } from 'zod'
import { Omissions } from '../common/omissions.ts'
import { type Warning, warnInto } from '../common/warnings.ts'
import { streamSettings } from '../stream/options.ts'
import { Relay } from '../stream/relay.ts'
import { type Api, type ChatRequest, compact, type FieldNames, inClientTerms, streamFields, validate } from './api.ts'
import { chatMessages } from './messages-history.ts'
import { type MessagesRequest, messagesSchema, promptSchema } from './messages-schema.ts'
import { chooseTool, readTools } from './messages-tools.ts'
import { anthropicError, MessagesWriter } from './messages-writer.ts'
import { refuseThread } from './stateless.ts'

const FIELD_NAMES: FieldNames = [
  [/^reasoning_effort/, 'output_config.effort'],
  [/^response_format(\.json_schema)?/, 'output_config.format'],
  [/^(tools\[\d+\])\.function\.parameters/, '$1.input_schema'],
  [/^(tools\[\d+\])\.function/, '$1'],
]

/** Clients send `between_tools` to the models of Anthropic's that cannot be `disabled`. */
const THINKING_OFF = ['disabled', 'between_tools']

/** Anthropic's Messages. */
export const messagesApi = apiOf(messagesSchema)

/** The request of Anthropic's `count_tokens`, which is that of Messages with no need of `max_tokens`. */
export const countTokensApi = apiOf(promptSchema)

function apiOf(schema: z.ZodType<MessagesRequest>): Api {
  return {
    errorBody: (failure) => anthropicError(inClientTerms(failure, FIELD_NAMES)),
    translate(body) {
      refuseThread(body)
      const asked = validate(schema, body)
      const warnings: Warning[] = []
      const omissions = new Omissions(warnInto(warnings))
      const request = chatRequest(asked, omissions)
      reportServices(asked, omissions)
      const { model, thinking, stop_sequences } = asked
      const writer = (areCallsHeld?: boolean) => new MessagesWriter(model, stop_sequences ?? [], areCallsHeld)
      return {
        request,
        stream: asked.stream ?? false,
        thinking: thinking ? !THINKING_OFF.includes(thinking.type) : undefined,
        thinkingBudget: thinking?.budget_tokens ?? undefined,
        extensions: ['top_k', 'continue_final_message', 'add_generation_prompt'],
        formatField: request.response_format ? 'output_config.format' : undefined,
        warnings,
        relay: (options) => {
          const settings = streamSettings(options)
          return new Relay(settings, writer(settings.holdCalls))
        },
        respond: (...answer) => writer().respond(...answer),
      }
    },
  }
}

function chatRequest(asked: MessagesRequest, omissions: Omissions): ChatRequest {
  const { model, max_tokens, temperature, top_p, top_k, stop_sequences, output_config } = asked
  const messages = chatMessages(asked, omissions)
  const toolbox = readTools(asked, omissions)
  const tools = toolbox.offered
  const format = output_config?.format ?? asked.output_format
  const last = messages.at(-1)
  return compact({
    model,
    messages,
    // 0 asks only that the prompt be cached, and engines take no less than 1.
    max_tokens: max_tokens === 0 ? 1 : max_tokens,
    temperature,
    top_p,
    top_k,
    stop: stop_sequences?.length ? stop_sequences : undefined,
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: chooseTool(asked, toolbox),
    parallel_tool_calls: asked.tool_choice?.disable_parallel_tool_use && tools.length > 0 ? false : undefined,
    reasoning_effort: effortOf(asked),
    response_format: format && { type: 'json_schema', json_schema: { name: 'output', schema: format.schema } },
    // An assistant's message at the end is the start of its answer.
    ...(last?.role === 'assistant' &&
      !last.tool_calls && { continue_final_message: true, add_generation_prompt: false }),
    ...streamFields(asked.stream ?? false),
  })
}

/** A system message may change the effort. With thinking off, an effort would switch some models on again. */
function effortOf({ thinking, output_config, messages }: MessagesRequest): string | null | undefined {
  if (THINKING_OFF.includes(thinking?.type ?? '')) return undefined
  const changes = messages.map((message) => (message.role === 'system' ? message.output_config?.effort : undefined))
  return changes.findLast(Boolean) ?? output_config?.effort
}

/** Warns of the fields that ask for a service of Anthropic's own, where the answer is still of use without it. */
function reportServices({ mcp_servers, context_management, output_config }: MessagesRequest, omissions: Omissions) {
  if (mcp_servers?.length) omissions.field('mcp_servers')
  if (context_management?.edits?.some(({ keep }) => keep !== 'all')) omissions.field('context_management')
  if (output_config?.task_budget) omissions.field('output_config.task_budget')
}
