import type { Json } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import type { Engine } from './engine.ts'
import { idsIn, textIn } from './shared.ts'

export const llamaCpp: Engine<'llama.cpp'> = {
  name: 'llama.cpp',
  owner: 'llamacpp',
  async describe(ask) {
    const { build_info, model_path, chat_template, bos_token } = (await ask('/props')) ?? {}
    if (!build_info && !chat_template) return undefined
    return { source: textIn(model_path), chatTemplate: textIn(chat_template), bosToken: textIn(bos_token) }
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
  // Only completions heed preserved_tokens.
  altersOnChat: ({ request }) => request?.specialMarkers,
  rawChoice: 'none',
  completions: ({ markers }) => ({ preserved_tokens: markers }),
  rawReasoning: { reasoning_format: 'none' },
  budget: (tokens, { isChat }) => (isChat ? { thinking_budget_tokens: tokens } : undefined),
  runningUsage: () => ({ timings_per_token: true }),
  backend: 'own',
  constraintFields: ['grammar', 'json_schema'],
  completionsIgnoreFormat: true,
  completionsSchema: (schema) => ({ json_schema: schema }),
  grammar: (grammar) => ({ grammar }),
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
