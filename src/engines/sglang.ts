import type { Json } from '../common/index.ts'
import type { Engine } from './engine.ts'
import { ALL_EFFORTS, continuousUsage, KEEP_SPECIAL, textIn, tokenizing } from './shared.ts'

const tokenize = tokenizing('/v1', KEEP_SPECIAL)

export const sglang: Engine<'sglang'> = {
  name: 'sglang',
  owner: 'sglang',
  async describe(ask) {
    const model = (await ask('/model_info')) ?? (await ask('/get_model_info'))
    if (!model?.model_path) return undefined
    const server = await ask('/server_info')
    return {
      source: textIn(model.model_path),
      engineParsesReasoning: Boolean(model.reasoning_parser ?? server?.reasoning_parser),
      engineParsesCalls: Boolean(model.tool_call_parser ?? server?.tool_call_parser),
      grammarWaitsOn: { completions: false },
      grammarBackend: (['llguidance', 'none'] as const).find((backend) => backend === server?.grammar_backend),
    }
  },
  ignoresModelName: true,
  // Its chat route ignores add_generation_prompt, so this route must not be given it either.
  render: (ask, { add_generation_prompt, ...request }) => tokenize(ask, request),
  async renderChat(ask, chat) {
    // It gives a last message of the model's to the user, unless that has reasoning.
    const kept = (message: Json) => (message.role === 'assistant' ? { reasoning_content: '', ...message } : message)
    return (await tokenize(ask, { ...chat, messages: (chat.messages as Json[]).map(kept) }, true)).text
  },
  rawToolChoice: 'auto',
  // Only its Rust server says this.
  lacksParser: /require --tool-call-parser/,
  chatFields: KEEP_SPECIAL,
  completionsFields: () => KEEP_SPECIAL,
  kwargs: { spaces_between_special_tokens: false },
  rawReasoning: { separate_reasoning: false },
  // It cannot stream ids on chat.
  tokenIds: ({ isChat }) => (isChat ? undefined : { return_token_ids: true }),
  keepsReasoningInField: true,
  prefill: 'appended',
  efforts: ALL_EFFORTS,
  budget: (tokens, { isChat, parsesReasoning }, { custom_params }) =>
    isChat && parsesReasoning
      ? { custom_params: { ...(custom_params as object), thinking_budget: tokens } }
      : undefined,
  runningUsage: continuousUsage,
  takesStopIds: true,
  needsMaxTokens: true,
  backend: 'xgrammar',
  takesTags: true,
  constraintFields: ['regex', 'ebnf'],
  regex: (regex) => ({ regex }),
  grammar: (ebnf) => ({ ebnf }),
}
