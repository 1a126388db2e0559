import { z } from 'zod'
import { type Json, merged, writeJson } from '../common/index.ts'
import { ChatWriter, OpenAiWriter } from '../stream/chat-writer.ts'
import { openAiError } from '../stream/errors.ts'
import type { ParsedChunk } from '../stream/events.ts'
import { impliedBy, type StreamOptions, streamSettings } from '../stream/options.ts'
import { Relay } from '../stream/relay.ts'
import { chatCompletion } from '../stream/wrap.ts'
import { type Api, type ChatRequest, orLarge, validate } from './api.ts'

/** Only what is read on the way is checked. The rest is the engine's to judge. */
const common = z.looseObject({
  model: z.string().optional(),
  stream: z.boolean().nullish(),
  n: z.int().positive().nullish(),
  max_tokens: orLarge(z.int()).nullish(),
  temperature: orLarge(z.number()).nullish(),
  top_p: orLarge(z.number()).nullish(),
  stop: z.union([z.string(), z.array(z.string())]).nullish(),
  response_format: z.looseObject({ type: z.string() }).nullish(),
})

const named = z.looseObject({ name: z.string().min(1) })

const functionOrCustom = { function: named.nullish(), custom: named.nullish() }

/** A function or a custom tool, or a call to one, is described under the key of its type. */
const hasOwnKeys = Object.keys(functionOrCustom).map((key) =>
  z.refine<Json>((value) => (value.type ?? 'function') !== key || value[key], {
    path: [key],
    message: 'Invalid input: expected object',
  }),
)

const chatSchema = common.extend({
  messages: z
    .array(
      z.looseObject({
        role: z.string(),
        content: z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]).nullish(),
        tool_calls: z.array(z.looseObject(functionOrCustom).check(...hasOwnKeys)).nullish(),
      }),
    )
    .min(1),
  tools: z.array(z.looseObject({ type: z.string(), ...functionOrCustom }).check(...hasOwnKeys)).nullish(),
  tool_choice: z.union([z.enum(['auto', 'none', 'required']), z.looseObject({ type: z.string() })]).nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  max_completion_tokens: orLarge(z.int()).nullish(),
  chat_template_kwargs: z.looseObject({}).nullish(),
})

const completionSchema = common.extend({ prompt: z.union([z.string(), z.array(z.unknown())]) })

/** OpenAI's Chat Completions. The request is already in the engine's terms, so it goes on as it came. */
export const chatApi: Api = {
  errorBody: openAiError,
  translate(body) {
    const request = validate(chatSchema, body)
    const implied = impliedBy(request)
    const asked = (options: StreamOptions) => merged(implied, options)
    return {
      request: body as ChatRequest,
      ...commonFields(request),
      relay(options) {
        const settings = streamSettings(asked(options))
        return new Relay(settings, new ChatWriter(settings))
      },
      respond: (response, options, read) => writeJson(chatCompletion(response, asked(options), read)),
    }
  },
}

/** OpenAI's Completions. Text stays text: nothing is parsed, but a stream that fails still ends in an error. */
export const completionsApi: Api<Json> = {
  errorBody: openAiError,
  translate: (body) => ({
    request: body as Json,
    ...commonFields(validate(completionSchema, body)),
    relay: verbatimRelay,
    respond: (response) => writeJson(response),
  }),
}

function commonFields({ stream, response_format }: z.output<typeof common>) {
  const formatField = response_format && response_format.type !== 'text' && ('response_format' as const)
  return { stream: stream ?? false, warnings: [], ...(formatField && { formatField }) }
}

/** Passes the engine's frames on as they are, and adds only keep-alives and the error of a stream that fails. */
export function verbatimRelay({ maxEventSize, onFailure }: StreamOptions): Relay {
  return new Relay(streamSettings({ maxEventSize, onFailure, parse: false }), new VerbatimWriter())
}

class VerbatimWriter extends OpenAiWriter {
  write(_: ParsedChunk, data?: string): string {
    // A line break in JSON is only spacing, but it would end the SSE field.
    return data ? `data: ${data.replaceAll('\n', ' ')}\n\n` : ''
  }
}
