/** A JSON Schema object. */
export type JsonSchema = { [keyword: string]: unknown }

/** A tool, as in an OpenAI chat request. */
export interface ChatTool {
  type: 'function'
  function: { name: string; description?: string; parameters?: JsonSchema; strict?: boolean | null }
}

/** `tool_choice`, as in an OpenAI chat request. */
export type ChatToolChoice = 'auto' | 'none' | 'required' | { type: 'function'; function: { name: string } }

export const TEMPLATE_GAPS = [
  'tools',
  'calls',
  'results',
  'system',
  'developer',
  'second-system',
  'late-system',
  'no-user',
  'assistant-first',
  'repeated-role',
  'user-after-result',
  'empty-answer',
  'parallel-calls',
  'text-beside-calls',
  'orphaned-result',
] as const

/** What a chat template refuses, drops or moves. docs/requests.md says what is sent in place of each. */
export type TemplateGap = (typeof TEMPLATE_GAPS)[number]
