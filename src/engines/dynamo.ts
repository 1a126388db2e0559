import type { Engine } from './engine.ts'
import { continuousUsage, FOREIGN_FIELDS, KEEP_SPECIAL, OPENAI_EFFORTS } from './shared.ts'

export const dynamo: Engine<'dynamo'> = {
  name: 'dynamo',
  owner: 'nvidia',
  rawToolChoice: 'auto',
  chatFields: KEEP_SPECIAL,
  completionsFields: () => KEEP_SPECIAL,
  efforts: OPENAI_EFFORTS,
  budget: (tokens, { isChat }) => (isChat ? { thinking_token_budget: tokens } : undefined),
  runningUsage: continuousUsage,
  takesStopIds: true,
  needsMaxTokens: true,
  refuses: [...FOREIGN_FIELDS, 'spaces_between_special_tokens', 'add_special_tokens'],
  backend: 'xgrammar',
  mayBindAtOnce: true,
  constraintFields: ['guided_json', 'guided_regex', 'guided_grammar', 'guided_choice'],
  completionsSchema: (schema) => ({ guided_json: schema }),
  regex: (regex) => ({ guided_regex: regex }),
  grammar: (grammar) => ({ guided_grammar: grammar }),
}
