/** The items of a Responses request, as chat messages. */
import { customArguments } from '../common/custom-tools.ts'
import { isObject, type Json, without, writeJson } from '../common/index.ts'
import { type Omissions, textInFile } from '../common/omissions.ts'
import { type ChatRequest, compact } from './api.ts'
import { type ContentPart, Conversation, textPart } from './conversation.ts'
import type { InputItem, InputPart, ResponsesRequest } from './responses-schema.ts'
import { shownNames } from './responses-tools.ts'
import { qualified } from './toolbox.ts'

/** Begins the `encrypted_content` that we write. It is the reasoning itself, which the client has seen anyway. */
export const OWN_REASONING = 'unbraid:'

const SPEAKERS = { system: 'system', developer: 'system', user: 'user', assistant: 'answer' } as const
const SILENT_ITEMS = ['other', 'additional_tools', 'configuration_update', 'reasoning']
/** Codex hands a model's message to another agent on as "encrypted", though only OpenAI's models encrypt one. */
const CIPHERTEXT = /^[\w+/=-]{80,}$/

export function chatMessages({ instructions, input }: ResponsesRequest, omissions: Omissions): ChatRequest['messages'] {
  const conversation = new Conversation()
  conversation.system([textPart(instructions ?? '')])
  if (!instructions && input.every(({ type }) => SILENT_ITEMS.includes(type))) conversation.user([textPart('')])
  for (const [at, item] of input.entries()) addItem(conversation, item, `item_${at}`, omissions)
  return conversation.finish('input')
}

/** `place` stands for an id that the item lacks. */
function addItem(conversation: Conversation, item: InputItem, place: string, omissions: Omissions): void {
  const shown = (parts: InputPart[]) => parts.flatMap((part) => partsOf(part, omissions))
  const call = (id: string, name: string, text: string) => conversation.call({ id, name, arguments: text })
  const result = (id: string, text: string) => conversation.result(id, [textPart(text)])
  switch (item.type) {
    case 'message':
      conversation[SPEAKERS[item.role]](shown(item.content))
      break
    case 'agent_message':
      conversation.user([textPart(`From the agent ${item.author ?? 'with no name'}:`), ...shown(item.content)])
      break
    case 'current_time_reminder':
      conversation.system([textPart(`The time is ${item.current_time}.`)])
      break
    case 'reasoning':
      conversation.reasoning(reasoningOf(item))
      break
    case 'function_call':
      call(item.call_id, qualified(item.name, item.namespace), item.arguments || '{}')
      break
    case 'custom_tool_call':
      call(item.call_id, qualified(item.name, item.namespace), customArguments(item.input))
      break
    case 'function_call_output':
    case 'custom_tool_call_output': {
      const parts = shown(item.output).map((part) => inResult(part, omissions))
      if (item.call_id != null) conversation.result(item.call_id, parts)
      else conversation.user([textPart(`From the tool ${item.name}:`), ...parts])
      break
    }
    case 'apply_patch_call': {
      const { type, path, diff } = item.operation
      call(item.call_id, 'apply_patch', writeJson(compact({ type, path, diff })))
      break
    }
    case 'apply_patch_call_output':
      result(item.call_id, [item.status, item.output].filter(Boolean).join(': '))
      break
    case 'shell_call':
    case 'local_shell_call': {
      const action = compact(without(item.action, ['type', 'env']))
      call(item.call_id ?? item.id ?? place, item.type.replace('_call', ''), writeJson(action))
      break
    }
    case 'shell_call_output':
    case 'local_shell_call_output': {
      const { output } = item
      const text = typeof output === 'string' ? output : output.map(commandOutput).join('\n\n')
      result(item.call_id ?? item.id ?? place, text)
      break
    }
    // A search that a server ran has no id, and shows only in the tools that it loaded.
    case 'tool_search_call':
      if (item.call_id) call(item.call_id, 'tool_search', argumentsOf(item.arguments))
      break
    case 'tool_search_output':
      if (item.call_id) result(item.call_id, `Loaded: ${shownNames(item.tools, omissions).join(', ') || 'no tools'}`)
      break
    case 'web_search_call':
    case 'file_search_call':
    case 'code_interpreter_call':
    case 'mcp_call': {
      const { name, given, output } = hostedCall(item)
      const id = typeof item.id === 'string' ? item.id : place
      call(id, name, argumentsOf(given))
      result(id, typeof output === 'string' ? output : output ? writeJson(output) : 'The result was not kept.')
      break
    }
    case 'other':
      omissions.item(item.given)
  }
}

/** A call that the vendor's server ran, in a conversation that began there. One item has the call and its result. */
function hostedCall(item: Json): { name: string; given: unknown; output: unknown } {
  const { type, action, queries, code } = item
  const { sources, ...asked } = isObject(action) ? action : compact({ queries, code, sources: undefined })
  const name = typeof item.name === 'string' ? item.name : String(type).replace('_call', '')
  const output = item.output ?? item.results ?? item.outputs ?? sources ?? item.error
  return { name, given: item.arguments ?? asked, output }
}

function argumentsOf(given: unknown): string {
  return typeof given === 'string' ? given : writeJson(given ?? {})
}

function commandOutput({ stdout, stderr, outcome }: Json): string {
  const { type, exit_code } = isObject(outcome) ? outcome : ({} as Json)
  const ending = type === 'timeout' ? 'Timed out' : exit_code !== undefined && `Exit code: ${exit_code}`
  return [ending, stdout, stderr && `Standard error:\n${stderr}`].filter(Boolean).join('\n')
}

/** Clients hand reasoning back in whichever of three fields they kept. */
function reasoningOf({ content, summary, encrypted_content }: Extract<InputItem, { type: 'reasoning' }>): string {
  const own = encrypted_content?.startsWith(OWN_REASONING) ? encrypted_content.slice(OWN_REASONING.length) : ''
  return content?.map(({ text }) => text).join('') || own || (summary ?? []).map(({ text }) => text).join('\n\n')
}

function inResult(part: ContentPart, omissions: Omissions): ContentPart {
  return part.type === 'file' ? textPart(omissions.file(part.file.filename as string | undefined)) : part
}

function partsOf(part: InputPart, omissions: Omissions): ContentPart[] {
  switch (part.type) {
    case 'input_image':
      return [{ type: 'image_url', image_url: compact({ url: part.image_url, detail: part.detail }) }]
    case 'input_file': {
      const { file_data, filename, file_url } = part
      const text = file_data ? textInFile(file_data) : omissions.file(filename ?? file_url)
      return [text === undefined ? { type: 'file', file: compact({ file_data, filename }) } : textPart(text)]
    }
    case 'refusal':
      return [textPart(part.refusal)]
    case 'encrypted_content':
      if (!CIPHERTEXT.test(part.encrypted_content)) return [textPart(part.encrypted_content)]
      break
    case 'other':
      break
    default:
      return [textPart(part.text)]
  }
  omissions.item(part.type === 'other' ? part.given : part.type)
  return []
}
