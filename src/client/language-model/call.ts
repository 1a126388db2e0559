/** A call of the AI SDK as a chat request, and an adjusted request as a call again. */
import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3ToolChoice } from '@ai-sdk/provider'
import { type ChatTool, isObject, type Json, without, writeJson } from '../../common/index.ts'
import { Conversation } from './prompt.ts'

/** The fields that the next version of the SDK has added. */
export type Params = LanguageModelV3CallOptions & { reasoning?: string }

const SETTINGS = Object.entries({
  max_tokens: 'maxOutputTokens',
  temperature: 'temperature',
  top_p: 'topP',
  frequency_penalty: 'frequencyPenalty',
  presence_penalty: 'presencePenalty',
  seed: 'seed',
  stop: 'stopSequences',
} as const)

/** The fields that have a place among a call's own. Any other goes to the provider as an option. */
const PLACED = [
  ...SETTINGS.map(([field]) => field),
  ...'model messages tools tool_choice response_format reasoning_effort stream stream_options'.split(' '),
]

/** Every OpenAI-compatible provider reads options under this name too. */
const SHARED = 'openaiCompatible'

export class SdkCall {
  readonly request: Json
  readonly #params: Params
  readonly #conversation: Conversation
  /** The key of the options that the provider adds to its request. */
  readonly #key: string

  constructor({ provider, modelId }: LanguageModelV3, params: Params, stream: boolean) {
    const { providerOptions = {}, toolChoice, responseFormat, reasoning } = params
    const name = provider.split('.')[0]?.trim() ?? ''
    const inCamelCase = name.replace(/[_-]([a-z])/g, (_, letter) => letter.toUpperCase())
    this.#key = inCamelCase in providerOptions ? inCamelCase : name
    this.#params = params
    this.#conversation = new Conversation(params.prompt)
    const { reasoningEffort = providerOptions[SHARED]?.reasoningEffort, ...own } = providerOptions[this.#key] ?? {}
    const tools = params.tools?.flatMap((tool) => {
      if (tool.type !== 'function') return []
      const { name, description, inputSchema: parameters, strict } = tool
      return { type: 'function', function: { name, description, parameters, strict } }
    })
    const request = {
      ...Object.fromEntries(SETTINGS.map(([field, setting]) => [field, params[setting]])),
      response_format: responseFormat?.type === 'json' ? formatOf(responseFormat) : undefined,
      reasoning_effort: reasoningEffort ?? (reasoning === 'provider-default' ? undefined : reasoning),
      ...own,
      model: modelId,
      messages: this.#conversation.messages,
      ...(tools?.length && { tools, tool_choice: toolChoice && choiceOf(toolChoice) }),
      ...(stream && { stream }),
    }
    // As over the wire, a field with no value is no field.
    this.request = JSON.parse(JSON.stringify(request))
  }

  /** The call that has the provider send `body`, as nearly as it can. What is as it was stays untouched. */
  paramsFor(body: Json): Params {
    const { request } = this
    const params = { ...this.#params, prompt: this.#conversation.promptFor(body.messages as Json[]) }
    const differs = (field: string) => writeJson([body[field]]) !== writeJson([request[field]])
    const own = without(body, PLACED)
    const options: Record<string, Json> = { ...params.providerOptions }
    const reasoningEffort = options[this.#key]?.reasoningEffort
    if (reasoningEffort !== undefined) own.reasoningEffort = reasoningEffort
    for (const field of PLACED) if (field in (options[this.#key] ?? {}) && field in body) own[field] = body[field]

    for (const [field, setting] of SETTINGS) if (differs(field)) Object.assign(params, { [setting]: body[field] })
    if (differs('tools')) params.tools = this.#toolsFor(body)
    if (differs('tool_choice')) params.toolChoice = choiceFor(body.tool_choice)
    if (differs('model')) own.model = body.model
    if (differs('response_format')) {
      params.responseFormat = undefined
      own.response_format = body.response_format
    }
    if (differs('reasoning_effort')) {
      params.reasoning = body.reasoning_effort === 'none' ? 'none' : undefined
      own.reasoningEffort = body.reasoning_effort
      if (options[SHARED]) options[SHARED] = without(options[SHARED], ['reasoningEffort'])
    }
    if (!options[this.#key] && Object.keys(own).length === 0) return params
    return { ...params, providerOptions: { ...options, [this.#key]: own } as Params['providerOptions'] }
  }

  #toolsFor({ tools = [] }: Json): Params['tools'] {
    const given = this.#params.tools ?? []
    const functions = (tools as ChatTool[]).map(({ function: { name, description, parameters } }) => ({
      ...given.find((tool) => tool.name === name),
      type: 'function' as const,
      name,
      description,
      inputSchema: parameters ?? {},
    }))
    return [...functions, ...given.filter(({ type }) => type !== 'function')] as Params['tools']
  }
}

function formatOf({ schema, name = 'response', description }: Json): Json {
  return schema ? { type: 'json_schema', json_schema: { name, description, schema } } : { type: 'json_object' }
}

function choiceOf(choice: LanguageModelV3ToolChoice): unknown {
  return choice.type === 'tool' ? { type: 'function', function: { name: choice.toolName } } : choice.type
}

function choiceFor(choice: unknown): LanguageModelV3ToolChoice | undefined {
  if (typeof choice === 'string') return { type: choice as 'auto' }
  return isObject(choice) && isObject(choice.function)
    ? { type: 'tool', toolName: String(choice.function.name) }
    : undefined
}
