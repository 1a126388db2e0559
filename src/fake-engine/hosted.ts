import { isObject } from '../common/index.ts'
import { type Front, modelList } from './front.ts'

const FIELDS = `model messages stream stream_options max_tokens max_completion_tokens n stop seed temperature top_p
  frequency_penalty presence_penalty logit_bias logprobs top_logprobs user tools tool_choice parallel_tool_calls
  response_format reasoning_effort store metadata service_tier prompt_cache_key safety_identifier verbosity`.split(
  /\s+/,
)
const MESSAGE_FIELDS = ['role', 'content', 'name', 'refusal', 'tool_calls', 'tool_call_id']
const FORMATS: unknown[] = ['text', 'json_object', 'json_schema']

const unknownIn = (holder: unknown, known: string[]) => Object.keys(holder ?? {}).filter((key) => !known.includes(key))

/** A hosted API that has only OpenAI's chat route, and refuses all that OpenAI does not know. */
export const hosted: Front = ({ route, body, model, generate }) => {
  if (route === 'GET /v1/models') return modelList(model, 'acme')
  if (route !== 'POST /v1/chat/completions') return undefined
  const { messages, response_format: format } = body
  const [param] = [
    ...unknownIn(body, FIELDS),
    ...[messages].flat().flatMap((message) => unknownIn(message, MESSAGE_FIELDS)),
    ...(isObject(format) && !FORMATS.includes(format.type) ? ['response_format.type'] : []),
  ]
  if (param === undefined) return generate('chat', body)
  const error = {
    message: `Unknown parameter: '${param}'.`,
    type: 'invalid_request_error',
    param,
    code: 'unknown_parameter',
  }
  return Response.json({ error }, { status: 400 })
}
