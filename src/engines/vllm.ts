import type { Engine } from './engine.ts'
import { ALL_EFFORTS, continuousUsage, KEEP_UNSPACED, textIn, tokenize } from './shared.ts'

export const vllm: Engine<'vllm'> = {
  name: 'vllm',
  owner: 'vllm',
  async describe(ask) {
    const chatTemplate = textIn((await ask('/tokenizer_info'))?.chat_template)
    return chatTemplate ? { chatTemplate } : undefined
  },
  // It refuses to continue a message unless it is also told not to open another.
  render: (ask, { tool_choice, ...request }) =>
    tokenize(ask, '', request.continue_final_message ? { ...request, add_generation_prompt: false } : request),
  // A template that reads tool_choice would pass our "none" on to the model.
  altersOnChat: ({ request }) => request?.builtIntoEngines || request?.variables?.includes('tool_choice'),
  rawChoice: 'none',
  chat: { ...KEEP_UNSPACED, return_prompt_text: true },
  completions: () => ({ ...KEEP_UNSPACED, add_special_tokens: false }),
  tokenIds: ({ isChat, parsesReasoning }) => (isChat && parsesReasoning ? undefined : { return_token_ids: true }),
  readsReasoning: true,
  efforts: ALL_EFFORTS,
  forwardsEffort: true,
  budget: (tokens) => ({ thinking_token_budget: tokens }),
  runningUsage: continuousUsage,
  takesStopIds: true,
  needsMaxTokens: true,
  backend: 'xgrammar',
  takesTags: true,
  turnsToLlguidance: true,
  constraintFields: ['structured_outputs'],
  regex: (regex) => ({ structured_outputs: { regex } }),
  grammar: (grammar) => ({ structured_outputs: { grammar } }),
}
