/** The tools of a Messages request, which its history may add to, and its choice among them. */
import { type ChatToolChoice, RequestError, writeJson } from '../common/index.ts'
import type { Omissions } from '../common/omissions.ts'
import { ANTHROPIC_TOOLS } from './built-in-tools.ts'
import type { Block, MessagesRequest, MessagesTool, ToolChange } from './messages-schema.ts'
import { type Definition, Toolbox } from './toolbox.ts'

export function readTools({ tools, messages, tool_choice: choice }: MessagesRequest, omissions: Omissions): Toolbox {
  const toolbox = new Toolbox(omissions)

  function add(tool: MessagesTool, field: string, how: 'add' | 'declare'): void {
    const definition = definitionOf(tool, field)
    if (!definition) omissions.tool(tool.type)
    else if (!tool.name) throw new RequestError(`${field}.name`, 'Required')
    else toolbox[how]({ name: tool.name, type: 'custom' }, definition, how === 'declare' && tool.defer_loading)
  }

  function change({ type, tool }: ToolChange, field: string): void {
    if (tool.definition) add(tool.definition, `${field}.tool.definition`, 'add')
    else if (tool.type === 'tool_reference') toolbox[type === 'tool_addition' ? 'offer' : 'withdraw'](tool.name ?? '')
    else omissions.tool(tool.type)
  }

  function follow(block: Block, field: () => string): void {
    if (block.type === 'tool_addition' || block.type === 'tool_removal') change(block, field())
    if (block.type === 'compaction') for (const each of block.tool_changes ?? []) change(each, field())
    if (block.type === 'tool_result') for (const each of block.content ?? []) follow(each, field)
    if (block.type === 'tool_reference') toolbox.load(block.tool_name)
    if (block.type === 'tool_use') toolbox.load(block.name)
  }

  for (const [at, tool] of (tools ?? []).entries()) add(tool, `tools[${at}]`, 'declare')
  // Only Anthropic's server could search the deferred tools for the model.
  if (tools?.some(({ type }) => type?.startsWith('tool_search_tool'))) toolbox.loadAll()
  for (const [at, { content }] of messages.entries())
    for (const [index, block] of content.entries()) follow(block, () => `messages[${at}].content[${index}]`)
  if (choice?.type === 'tool') toolbox.load(choice.name)
  if (toolbox.offered.length === 0) toolbox.loadAll()
  return toolbox
}

/** Nothing for a tool that only Anthropic's server can run. */
function definitionOf(tool: MessagesTool, field: string): Definition | undefined {
  const { type, description, input_schema: parameters, input_examples: examples, strict } = tool
  if (type && type !== 'custom') return ANTHROPIC_TOOLS.get(type.replace(/_\d{8}$/, ''))
  if (!parameters) throw new RequestError(`${field}.${tool.name ? 'input_schema' : 'name'}`, 'Required')
  if (!examples?.length) return { description, parameters, strict }
  const lines = [description, 'Examples of its arguments:', ...examples.map((each) => writeJson(each))]
  return { description: lines.filter(Boolean).join('\n'), parameters, strict }
}

export function chooseTool(
  { tool_choice: choice, tools }: MessagesRequest,
  toolbox: Toolbox,
): ChatToolChoice | undefined {
  if (choice?.type === 'any') return 'required'
  if (choice?.type !== 'tool') return toolbox.offered.length > 0 ? choice?.type : undefined
  const { name } = choice
  if (!toolbox.has(name) && tools?.some((tool) => tool.name === name))
    throw new RequestError('tool_choice', `only Anthropic's own API can run the tool ${JSON.stringify(name)}`)
  return { type: 'function', function: { name } }
}
