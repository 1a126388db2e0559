import { type ChatTool, isObject, type Json } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import type { Ask, Engine, EngineDetails } from './engine.ts'
import { idsIn, sizeIn, textIn } from './shared.ts'

const [QUESTION, PREFILL] = ['Is this kept?', 'This is kept']
const PREFILLED = [
  { role: 'user', content: QUESTION },
  { role: 'assistant', content: PREFILL },
]

export const llamaCpp: Engine<'llama.cpp'> = {
  name: 'llama.cpp',
  owner: 'llamacpp',
  describe: (ask) => propsAt(ask, '/props'),
  async describeModel(ask, model, { chatTemplate }) {
    // A router has no template, and loads the model that it is asked about.
    const routed = chatTemplate ? {} : await propsAt(ask, `/props?model=${encodeURIComponent(model)}`)
    // Nothing tells of --skip-chat-parsing, but under it a prefill is lost.
    const prompt = textIn((await ask('/apply-template', { model, messages: PREFILLED }))?.prompt)
    return routed && { ...routed, chatIsPlain: prompt?.includes(QUESTION) && !prompt.includes(PREFILL) }
  },
  ignoresModelName: true,
  // It renders to text, in which a user's `<|end|>` looks like the template's. So each look-alike is broken by a
  // random mark, and the prompt is tokenized in pieces that part at the marks.
  async render(ask, request, { format, bosToken, needsIds }) {
    const mark = crypto.getRandomValues(new Uint32Array(4)).join('x')
    const rendered = await ask('/apply-template', needsIds ? breakControls(request, format, mark) : request)
    const pieces = textIn(rendered?.prompt)?.split(mark)
    const text = pieces?.join('')
    if (!pieces || !needsIds) return { text }
    const add_special = !(bosToken && text?.startsWith(bosToken))
    const content = pieces.length > 1 ? pieces : text
    return { text, ids: idsIn((await ask('/tokenize', { model: request.model, content, add_special }))?.tokens) }
  },
  encode: async (ask, model, content) => idsIn((await ask('/tokenize', { model, content }))?.tokens),
  routeFor({ hasGrammar, forcesCall, mayThink }, { chatIsPlain }) {
    if (!hasGrammar) return undefined
    // Its own "required" lets the model talk first, for ever if it likes. Only a thought is worth that.
    return chatIsPlain || (forcesCall && !mayThink) ? 'completions' : 'chat'
  },
  parsesUnderGrammar: true,
  // It takes any choice that is an object for "auto".
  choiceFields({ tools, tool_choice: choice }, callable, isSingle) {
    if (!isObject(choice)) return undefined
    return {
      tools: (tools as ChatTool[]).filter((tool) => callable.includes(tool.function.name)),
      tool_choice: isObject(choice.allowed_tools) ? choice.allowed_tools.mode : 'required',
      ...(isSingle && { parallel_tool_calls: false }),
    }
  },
  repeatsPrompt: true,
  // Only completions heed preserved_tokens.
  altersOnChat: ({ request }) => request?.specialMarkers,
  rawToolChoice: 'none',
  completionsFields: ({ markers }) => ({ preserved_tokens: markers }),
  rawReasoning: { reasoning_format: 'none' },
  parsedReasoning: { reasoning_format: 'deepseek' },
  budget: (tokens, { isChat }) => (isChat ? { thinking_budget_tokens: tokens } : undefined),
  runningUsage: () => ({ timings_per_token: true }),
  backend: 'own',
  constraintFields: ['grammar', 'json_schema'],
  completionsIgnoreFormat: true,
  completionsSchema: (schema) => ({ json_schema: schema }),
  grammar: (grammar) => ({ grammar }),
}

async function propsAt(ask: Ask, path: string): Promise<EngineDetails | undefined> {
  const {
    build_info,
    model_path,
    chat_template,
    bos_token,
    eos_token,
    default_generation_settings: slot,
  } = (await ask(path)) ?? {}
  if (!build_info && !chat_template) return undefined
  return {
    source: textIn(model_path),
    chatTemplate: textIn(chat_template),
    bosToken: textIn(bos_token),
    eosToken: textIn(eos_token),
    slotLength: sizeIn((slot as Json | undefined)?.n_ctx),
  }
}

function breakControls(request: Json, format: Format | undefined, mark: string): Json {
  const declared = [...(format?.stops ?? []), ...(format?.controls ?? [])].map((token) => token.replace(/\W/g, '\\$&'))
  const control = new RegExp(['<[|｜]', '</?s>', '\\[/?[A-Z_]{3,}\\]', ...declared].join('|'), 'g')
  const broken = (value: unknown): unknown => {
    if (typeof value === 'string') return value.replace(control, (token) => token[0] + mark + token.slice(1))
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) return value.map(broken)
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [broken(key), broken(item)]))
  }
  return { ...request, messages: broken(request.messages), tools: broken(request.tools) }
}
