/** A JSON Schema object. */
export type JsonSchema = { [keyword: string]: unknown }

/** A tool, as in an OpenAI chat request. */
export interface ChatTool {
  type: 'function'
  function: { name: string; description?: string; parameters?: JsonSchema; strict?: boolean | null }
}

/** `tool_choice`, as in an OpenAI chat request. */
export type ChatToolChoice = 'auto' | 'none' | 'required' | { type: 'function'; function: { name: string } }
