import type { Json } from '../common/index.ts'
import { Omissions } from '../common/omissions.ts'
import { type Warning, warnInto } from '../common/warnings.ts'
import { openAiError } from '../stream/errors.ts'
import { streamSettings } from '../stream/options.ts'
import { Relay } from '../stream/relay.ts'
import { type Api, type FieldNames, inClientTerms, validate } from './api.ts'
import { chatRequest, reportServices } from './responses-request.ts'
import { responsesSchema } from './responses-schema.ts'
import { readTools } from './responses-tools.ts'
import { ResponsesWriter } from './responses-writer.ts'
import { refuseReferences } from './stateless.ts'

/** The request's fields that a response repeats, with their defaults. */
const ECHOED: Json = {
  model: '',
  instructions: null,
  tools: [],
  tool_choice: 'auto',
  parallel_tool_calls: true,
  reasoning: null,
  text: { format: { type: 'text' } },
  max_output_tokens: null,
  temperature: null,
  top_p: null,
  metadata: {},
}

const FIELD_NAMES: FieldNames = [
  [/^messages.*/, 'input'],
  [/^reasoning_effort/, 'reasoning.effort'],
  [/^response_format(\.json_schema)?/, 'text.format'],
  [/^(tools\[\d+\])\.function/, '$1'],
]

/** OpenAI's Responses. A request must hold its whole conversation, as the client or a store gives it. */
export const responsesApi: Api = {
  errorBody: (failure) => openAiError(inClientTerms(failure, FIELD_NAMES)),
  translate(body, state = { store: false, previous_response_id: null }) {
    refuseReferences(body)
    const asked = validate(responsesSchema, body)
    const warnings: Warning[] = []
    const omissions = new Omissions(warnInto(warnings))
    const tools = readTools(asked, omissions)
    const request = chatRequest(asked, tools, omissions)
    reportServices(body as Json, omissions)
    const echoed = Object.entries(ECHOED).map(([field, otherwise]) => [field, (body as Json)[field] ?? otherwise])
    const context = {
      echoed: { ...state, ...Object.fromEntries(echoed) },
      tools,
      // OpenAI gives it unasked, and for some clients it is the only way back for reasoning that is not kept here.
      encryptsReasoning: !state.store || (asked.include?.includes('reasoning.encrypted_content') ?? false),
    }
    return {
      request,
      stream: asked.stream ?? false,
      extensions: [],
      formatField: request.response_format ? 'text.format' : undefined,
      warnings,
      relay: (options, userAgent) => new Relay(streamSettings(options), new ResponsesWriter(context, userAgent)),
      respond: (...answer) => new ResponsesWriter(context).respond(...answer),
    }
  },
}
