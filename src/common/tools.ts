/** A JSON Schema object. */
export type JsonSchema = { [keyword: string]: unknown }

/** A tool, as in an OpenAI chat request. */
export interface ChatTool {
  type: 'function'
  function: { name: string; description?: string; parameters?: JsonSchema; strict?: boolean | null }
}

/** `tool_choice`, as in an OpenAI chat request. */
export type ChatToolChoice = 'auto' | 'none' | 'required' | { type: 'function'; function: { name: string } }

export const TEMPLATE_GAPS = ['tools', 'calls', 'results', 'system'] as const

/** What a chat template cannot write: the list of tools, earlier calls, their results, or a system message. */
export type TemplateGap = (typeof TEMPLATE_GAPS)[number]
