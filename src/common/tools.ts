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

interface ToolTurn {
  role?: unknown
  tool_calls?: readonly { id?: unknown }[] | null | undefined
  tool_call_id?: unknown
}

/** Turns parallel calls into a call and its result, then the next, so that a template that writes one loses none. */
export function oneCallATurn<Message extends ToolTurn>(messages: Message[]): Message[] {
  const turns: { lead: Message; results: Message[] }[] = []
  for (const message of messages) {
    const last = turns.at(-1)
    if (last && message.role === 'tool') last.results.push(message)
    else turns.push({ lead: message, results: [] })
  }
  return turns.flatMap(({ lead, results }) => {
    const pairs = lead.tool_calls?.flatMap((call, n) => {
      const answered = results.findIndex((result) => (result.tool_call_id ?? call.id) === call.id)
      const result = answered < 0 ? [] : results.splice(answered, 1)
      return [{ ...(n === 0 ? lead : { role: lead.role }), tool_calls: [call] } as unknown as Message, ...result]
    })
    return [...(pairs?.length ? pairs : [lead]), ...results]
  })
}
