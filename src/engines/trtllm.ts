import type { Engine } from './engine.ts'
import { continuousUsage, FOREIGN_FIELDS, KEEP_UNSPACED, OPENAI_EFFORTS } from './shared.ts'

export const trtllm: Engine<'trtllm'> = {
  name: 'trtllm',
  owner: 'tensorrt_llm',
  ignoresModelName: true,
  altersOnChat: ({ request }) => request?.builtIntoEngines,
  rawToolChoice: 'auto',
  lacksParser: /requires --tool_parser/,
  chatFields: KEEP_UNSPACED,
  completionsFields: () => ({ ...KEEP_UNSPACED, add_special_tokens: false }),
  prefill: 'variable',
  unreadVariables: ['enable_thinking', 'thinking'],
  efforts: OPENAI_EFFORTS,
  budget: (tokens) => ({ thinking_token_budget: tokens }),
  runningUsage: continuousUsage,
  takesStopIds: true,
  refuses: [...FOREIGN_FIELDS, 'nvext', 'store', 'metadata', 'service_tier'],
  backend: 'unset',
  takesTags: true,
  regex: (regex) => ({ response_format: { type: 'regex', regex } }),
  grammar: (ebnf) => ({ response_format: { type: 'ebnf', ebnf } }),
}
