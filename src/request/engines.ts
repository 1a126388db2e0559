import { type Json, OptionsError } from '../common/index.ts'
import type { Format } from '../format/index.ts'

/** The engines that `adjustRequest` knows. */
export const engineNames = ['vllm', 'sglang', 'trtllm', 'dynamo', 'llama.cpp'] as const

/** An inference engine. */
export type EngineName = (typeof engineNames)[number]

/** What enforces constraints in the engine. Only xgrammar runs structural tags. */
export type GrammarBackend = 'xgrammar' | 'llguidance' | 'none'

/** How an engine is told of a constraint, where OpenAI's `response_format` will not do. */
type Spell<Value> = (value: Value) => Json

/** One engine's habits. */
export interface Engine {
  name: EngineName
  /** `'own'` is a grammar engine of its own. With `'unset'`, it ignores constraints unless its operator chose a backend. */
  backend: GrammarBackend | 'own' | 'unset'
  takesTags: boolean
  /** The `tool_choice` under which it shows the tools to the model and leaves calls as text. */
  rawChoice: 'auto' | 'none'
  /** The fields that keep special tokens and put no spaces round them, on each route. */
  chat: Json
  completions: Json
  /** The same, as template variables. */
  kwargs?: Json
  /** The field that lists the markers to keep, where there is no switch for them all. */
  markersField?: string
  /** Turns its own reasoning parser off, on chat. */
  rawReasoning?: Json
  /** It reads an earlier turn's reasoning as `reasoning`. Its older builds, like the others, read `reasoning_content`. */
  readsReasoning?: boolean
  /** The values that its top-level `reasoning_effort` takes. */
  efforts: readonly string[]
  /** It hands that effort on to the template. */
  forwardsEffort?: boolean
  /** Caps reasoning, where it can. `parses` says that the engine's own reasoning parser is on. */
  budget?: (tokens: number, how: { request: Json; parses: boolean; isChat: boolean }) => Json | undefined
  /** The fields that make it count its tokens on every frame of this request's stream. */
  runningUsage: (request: Json) => Json | undefined
  takesStopIds: boolean
  /** Its completions stop after a few tokens unless told otherwise. */
  needsMaxTokens: boolean
  /** For an engine that refuses unknown fields: those that other engines or OpenAI know. */
  refuses?: readonly string[]
  /** The fields in which it takes a caller's constraint as it is. */
  constraintFields: readonly string[]
  completionsSchema?: Spell<unknown>
  regex?: Spell<string>
  grammar: Spell<string>
}

const KEEP = { skip_special_tokens: false }
const KEEP_UNSPACED = { ...KEEP, spaces_between_special_tokens: false }
const continuousUsage = ({ stream_options }: Json) => ({
  stream_options: { ...(stream_options as Json), continuous_usage_stats: true },
})
const OPENAI_EFFORTS = ['low', 'medium', 'high']
const ALL_EFFORTS = ['none', 'minimal', ...OPENAI_EFFORTS, 'xhigh', 'max']
const FOREIGN =
  'return_prompt_text return_token_ids no_stop_trim stream_reasoning include_reasoning reasoning_format preserved_tokens custom_params prompt_cache_key safety_identifier verbosity'.split(
    ' ',
  )

const ENGINES: readonly Engine[] = [
  {
    name: 'vllm',
    backend: 'xgrammar',
    takesTags: true,
    rawChoice: 'none',
    chat: { ...KEEP_UNSPACED, return_prompt_text: true },
    completions: { ...KEEP_UNSPACED, add_special_tokens: false },
    readsReasoning: true,
    efforts: ALL_EFFORTS,
    forwardsEffort: true,
    budget: (tokens) => ({ thinking_token_budget: tokens }),
    runningUsage: continuousUsage,
    takesStopIds: true,
    needsMaxTokens: true,
    constraintFields: ['structured_outputs'],
    regex: (regex) => ({ structured_outputs: { regex } }),
    grammar: (grammar) => ({ structured_outputs: { grammar } }),
  },
  {
    name: 'sglang',
    backend: 'xgrammar',
    takesTags: true,
    rawChoice: 'auto',
    chat: KEEP,
    completions: KEEP,
    kwargs: { spaces_between_special_tokens: false },
    rawReasoning: { separate_reasoning: false },
    efforts: ALL_EFFORTS,
    budget: (tokens, { request, parses }) =>
      parses ? { custom_params: { ...(request.custom_params as Json), thinking_budget: tokens } } : undefined,
    runningUsage: continuousUsage,
    takesStopIds: true,
    needsMaxTokens: true,
    constraintFields: ['regex', 'ebnf'],
    regex: (regex) => ({ regex }),
    grammar: (ebnf) => ({ ebnf }),
  },
  {
    name: 'trtllm',
    backend: 'unset',
    takesTags: true,
    rawChoice: 'auto',
    chat: KEEP_UNSPACED,
    completions: { ...KEEP_UNSPACED, add_special_tokens: false },
    efforts: OPENAI_EFFORTS,
    runningUsage: continuousUsage,
    takesStopIds: true,
    needsMaxTokens: false,
    refuses: [...FOREIGN, 'nvext', 'store', 'metadata', 'service_tier'],
    constraintFields: [],
    regex: (regex) => ({ response_format: { type: 'regex', regex } }),
    grammar: (ebnf) => ({ response_format: { type: 'ebnf', ebnf } }),
  },
  {
    name: 'dynamo',
    backend: 'xgrammar',
    takesTags: false,
    rawChoice: 'auto',
    chat: KEEP,
    completions: KEEP,
    efforts: OPENAI_EFFORTS,
    runningUsage: continuousUsage,
    takesStopIds: true,
    needsMaxTokens: true,
    refuses: [...FOREIGN, 'spaces_between_special_tokens', 'add_special_tokens'],
    constraintFields: ['guided_json', 'guided_regex', 'guided_grammar', 'guided_choice'],
    completionsSchema: (schema) => ({ guided_json: schema }),
    regex: (regex) => ({ guided_regex: regex }),
    grammar: (grammar) => ({ guided_grammar: grammar }),
  },
  {
    name: 'llama.cpp',
    backend: 'own',
    takesTags: false,
    rawChoice: 'none',
    chat: {},
    completions: {},
    markersField: 'preserved_tokens',
    rawReasoning: { reasoning_format: 'none' },
    efforts: [],
    budget: (tokens, { isChat }) => (isChat ? { thinking_budget_tokens: tokens } : undefined),
    runningUsage: () => ({ timings_per_token: true }),
    takesStopIds: false,
    needsMaxTokens: false,
    constraintFields: ['grammar', 'json_schema'],
    completionsSchema: (schema) => ({ json_schema: schema }),
    grammar: (grammar) => ({ grammar }),
  },
]

export function engineNamed(name: unknown = 'vllm'): Engine {
  const engine = ENGINES.find((each) => each.name === String(name).toLowerCase())
  if (engine) return engine
  throw new OptionsError(`Unknown engine ${JSON.stringify(name)}. Set "engine" to one of: ${engineNames.join(', ')}.`)
}

/**
 * Whether an engine's chat route can give a format's raw text. If not, render the prompt and use
 * `route: 'completions'`, or leave the parsing to the engine.
 */
export function isChatRaw(format: Format, engine: EngineName): boolean {
  return !format.request?.completionsOn?.includes(engineNamed(engine).name)
}

/**
 * A stop string cancels the engine before it has reported usage. These fields have it count as it goes, unless this
 * request wants no usage frame or asks for that already.
 */
export function runningUsageFields(request: Json, engine: EngineName): Json | undefined {
  const { include_usage, continuous_usage_stats } = (request.stream_options ?? {}) as Json
  return request.stream && include_usage && !continuous_usage_stats
    ? engineNamed(engine).runningUsage(request)
    : undefined
}
