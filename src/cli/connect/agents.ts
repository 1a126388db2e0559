/** The settings of each agent, as tried with the versions in docs/clients.md. */
import { CODEX_INSTRUCTIONS } from './codex-instructions.ts'
import { opencodeJson, tomlString } from './quote.ts'

/** A model on a running server. */
export interface Served {
  /** Without `/v1`. */
  url: string
  model: string
  contextLength: number
  /** The key is in the variable `KEY_VARIABLE`. */
  needsKey: boolean
  seesImages: boolean
}

export interface Settings {
  /** An empty one must not be set. */
  env: Record<string, string>
  /** The variables that are to hold the server's key. */
  keyIn: string[]
  /** New files for Codex's home, by name. */
  files: Record<string, string>
  /** What then starts the agent. */
  command: string
}

export const KEY_VARIABLE = 'UNBRAID_API_KEY'

/** Agents keep this much of the context free for an answer, and by default more than a small context can spare. */
const outputLimit = (contextLength: number): number => Math.min(32_000, Math.ceil(contextLength / 4))

const modalities = ({ seesImages }: Served) => (seesImages ? ['text', 'image'] : ['text'])

function claude({ url, model, contextLength, needsKey }: Served): Settings {
  const tiers = ['FABLE', 'OPUS', 'SONNET', 'HAIKU'].map((tier) => [`ANTHROPIC_DEFAULT_${tier}_MODEL`, model])
  const env = {
    ANTHROPIC_BASE_URL: url,
    // It would be sent to the server.
    ANTHROPIC_API_KEY: '',
    ...(!needsKey && { ANTHROPIC_AUTH_TOKEN: 'none' }),
    ANTHROPIC_MODEL: model,
    ...Object.fromEntries(tiers),
    CLAUDE_CODE_MAX_CONTEXT_TOKENS: String(contextLength),
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: String(outputLimit(contextLength)),
  }
  // Its search is a tool of Anthropic's server. Without that, the model would make the results up.
  return {
    env,
    keyIn: needsKey ? ['ANTHROPIC_AUTH_TOKEN'] : [],
    files: {},
    command: 'claude --disallowed-tools=WebSearch',
  }
}

/** Codex offers `apply_patch` only to a model that is in its catalog. */
function codex(served: Served): Settings {
  const { url, model, contextLength, needsKey } = served
  const entry = {
    slug: model,
    display_name: model,
    visibility: 'list',
    priority: 1,
    supported_in_api: true,
    supported_reasoning_levels: ['none', 'low', 'medium', 'high'].map((effort) => ({ effort, description: effort })),
    support_verbosity: false,
    input_modalities: modalities(served),
    context_window: contextLength,
    max_context_window: contextLength,
    auto_compact_token_limit: contextLength - outputLimit(contextLength),
    truncation_policy: { mode: 'tokens', limit: Math.min(10_000, Math.ceil(contextLength / 8)) },
    shell_type: 'unified_exec',
    apply_patch_tool_type: 'freeform',
    experimental_supported_tools: [],
    base_instructions: CODEX_INSTRUCTIONS,
  }
  const profile = [
    `model = ${tomlString(model)}`,
    'model_provider = "unbraid"',
    'model_catalog_json = "unbraid.models.json"',
    `model_context_window = ${contextLength}`,
    'web_search = "disabled"',
    '',
    '[model_providers.unbraid]',
    'name = "unbraid"',
    `base_url = ${tomlString(`${url}/v1`)}`,
    'wire_api = "responses"',
    ...(needsKey ? [`env_key = "${KEY_VARIABLE}"`] : []),
  ]
  const files = {
    'unbraid.config.toml': profile.join('\n'),
    'unbraid.models.json': JSON.stringify({ models: [entry] }, null, 2),
  }
  return { env: {}, keyIn: [], files, command: 'codex --profile unbraid' }
}

function opencode(served: Served): Settings {
  const { url, model, contextLength, needsKey } = served
  const key = `{env:${KEY_VARIABLE}}`
  const entry = {
    name: model,
    tool_call: true,
    reasoning: true,
    interleaved: { field: 'reasoning_content' },
    modalities: { input: modalities(served), output: ['text'] },
    limit: { context: contextLength, output: outputLimit(contextLength) },
  }
  const unbraid = {
    npm: '@ai-sdk/openai-compatible',
    options: { baseURL: `${url}/v1`, ...(needsKey && { apiKey: key }) },
    models: { [model]: entry },
  }
  const config = { model: `unbraid/${model}`, small_model: `unbraid/${model}`, provider: { unbraid } }
  return { env: { OPENCODE_CONFIG_CONTENT: opencodeJson(config, key) }, keyIn: [], files: {}, command: 'opencode' }
}

export const agents = { claude, codex, opencode }
