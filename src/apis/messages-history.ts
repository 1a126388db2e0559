/** The blocks of a Messages request, as chat messages. */
import { writeJson } from '../common/index.ts'
import { type Omissions, textInFile } from '../common/omissions.ts'
import type { ChatRequest } from './api.ts'
import { type ContentPart, Conversation, textPart } from './conversation.ts'
import type { Block, MessagesRequest } from './messages-schema.ts'

/** Claude Code's attribution block changes with each request, which would spoil the engine's prefix cache. */
const ATTRIBUTION = /^x-anthropic-billing-header:.*$/
/** These say nothing to the model, or only through the list of tools. */
const SILENT_BLOCKS = ['redacted_thinking', 'tool_addition', 'tool_removal']
/** What only Anthropic's server can read in the results of its own tools. */
const OPAQUE_KEY = /^(?:encrypted_\w+|cache_control)$/

export function chatMessages({ system, messages }: MessagesRequest, omissions: Omissions): ChatRequest['messages'] {
  const conversation = new Conversation()
  const shown = (blocks: Block[]) => blocks.flatMap((block) => partsOf(block, omissions, false))
  conversation.system(shown((system ?? []).filter((block) => !(block.type === 'text' && ATTRIBUTION.test(block.text)))))
  const lastUser = messages.findLastIndex(({ role }) => role === 'user')
  for (const [at, message] of messages.entries()) {
    const { content } = message
    if (message.role === 'system') {
      if (message.clear_at !== 'next_user_message' || at > lastUser) conversation.system(shown(content))
    } else if (message.role === 'user') {
      for (const block of content) if (block.type === 'tool_result') addResult(conversation, block, omissions)
      const said = shown(content.filter((block) => block.type !== 'tool_result'))
      conversation.user(said)
    } else for (const block of content) addAssistant(conversation, block, omissions)
  }
  return conversation.finish('messages')
}

/** Chat has no flag for a failure, so a result that would not show it says so. */
function addResult(conversation: Conversation, block: Extract<Block, { type: 'tool_result' }>, omissions: Omissions) {
  const parts = (block.content ?? []).flatMap((each) => partsOf(each, omissions, true))
  const isMute =
    (block.is_error || block.status === 'failed') && parts.every((part) => part.type === 'text' && !part.text)
  conversation.result(block.tool_use_id, isMute ? [textPart('The call failed.')] : parts)
}

function addAssistant(conversation: Conversation, block: Block, omissions: Omissions): void {
  if (block.type === 'thinking') conversation.reasoning(block.thinking)
  else if ('input' in block) conversation.call({ id: block.id, name: block.name, arguments: writeJson(block.input) })
  else if ('tool_use_id' in block) conversation.result(block.tool_use_id, [textPart(hostedResult(block.content))])
  else {
    const parts = partsOf(block, omissions, false)
    if (parts.length > 0) conversation[block.type === 'compaction' ? 'user' : 'answer'](parts)
  }
}

/** The result of a tool that Anthropic's server ran, in a conversation that began there. */
function hostedResult(content: unknown): string {
  if (typeof content === 'string') return content
  return JSON.stringify(content ?? null, (key, value) => {
    if (OPAQUE_KEY.test(key) || value?.type === 'base64') return undefined
    return typeof value === 'bigint' ? String(value) : value
  })
}

function partsOf(block: Block, omissions: Omissions, isInResult: boolean): ContentPart[] {
  const inner = (blocks: Block[]) => blocks.flatMap((each) => partsOf(each, omissions, isInResult))
  const heading = (...lines: unknown[]) => (lines.some(Boolean) ? [textPart(lines.filter(Boolean).join('\n'))] : [])
  switch (block.type) {
    case 'text':
      return [block]
    case 'tool_reference':
      return [textPart(block.tool_name)]
    case 'compaction':
      return heading(block.content)
    case 'search_result':
      return [...heading(block.title, block.source), ...inner(block.content)]
    case 'image': {
      const url = urlOf(block.source)
      if (url) return [{ type: 'image_url', image_url: { url } }]
      break
    }
    case 'document': {
      const { source, title, context } = block
      if (source.type === 'content') return [...heading(title, context), ...inner(source.content)]
      const url = urlOf(source)
      const text = source.type === 'text' ? source.data : textInFile(url)
      if (text !== undefined) return [...heading(title, context), textPart(text)]
      if (source.type !== 'base64' || isInResult)
        return [textPart(omissions.file(title ?? (source.type === 'url' ? url : undefined)))]
      return [{ type: 'file', file: { file_data: url, filename: title ?? 'document' } }]
    }
  }
  if (!SILENT_BLOCKS.includes(block.type)) omissions.item(block.type === 'other' ? block.given : block.type)
  return []
}

function urlOf(source: Extract<Block, { type: 'document' }>['source']): string | undefined {
  if (source.type === 'base64') return `data:${source.media_type};base64,${source.data}`
  return source.type === 'url' ? source.url : undefined
}
