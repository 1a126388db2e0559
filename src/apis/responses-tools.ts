/** The tools of a Responses request, which its history may add to, and its choice among them. */
import { customParameters } from '../common/custom-tools.ts'
import { type ChatTool, type ChatToolChoice, RequestError, writeJson } from '../common/index.ts'
import type { Omissions } from '../common/omissions.ts'
import { OPENAI_TOOLS } from './built-in-tools.ts'
import type { InputItem, InputTool, ResponsesRequest, ToolReference } from './responses-schema.ts'
import { type ClientTool, type Definition, qualified, Toolbox } from './toolbox.ts'

type ToolUpdate = NonNullable<Extract<InputItem, { type: 'configuration_update' }>['tools']>
type Plain = [ClientTool, Definition, isDeferred?: boolean | null]

export function readTools({ tools, input }: ResponsesRequest, omissions: Omissions): Toolbox {
  const toolbox = new Toolbox(omissions)
  const plain = (listed: InputTool[]) => listed.flatMap((tool) => plainTools(tool, omissions))

  function update({ replace, add, remove }: ToolUpdate): void {
    const removed = replace ? toolbox.names() : (remove ?? []).flatMap((each) => namesOf(each, toolbox))
    for (const name of removed) toolbox.withdraw(name)
    for (const { definition, reference } of replace ?? add ?? []) {
      for (const each of plain(definition ? [definition] : [])) toolbox.add(...each)
      for (const name of reference ? namesOf(reference, toolbox) : []) toolbox.offer(name)
    }
  }

  for (const each of plain(tools ?? [])) toolbox.declare(...each)
  for (const item of input) {
    if (item.type === 'additional_tools') for (const each of plain(item.tools)) toolbox.add(...each)
    if (item.type === 'tool_search_output') for (const [tool, shown] of plain(item.tools)) toolbox.add(tool, shown)
    if (item.type === 'configuration_update' && item.tools) update(item.tools)
    if (item.type === 'function_call' || item.type === 'custom_tool_call')
      toolbox.load(qualified(item.name, item.namespace))
  }
  if (toolbox.find('tool_search')?.type !== 'tool_search') toolbox.loadAll()
  return toolbox
}

/** The names by which the model knows these tools. */
export function shownNames(tools: InputTool[], omissions: Omissions): string[] {
  return tools.flatMap((tool) => plainTools(tool, omissions)).map(([{ name, namespace }]) => qualified(name, namespace))
}

/** A tool as the plain functions that stand for it. */
function plainTools(tool: InputTool, omissions: Omissions): Plain[] {
  const { type } = tool
  const builtIn = (definition: Definition): Plain[] => [[{ name: type, type }, definition]]
  switch (type) {
    case 'function':
      return [[{ name: tool.name, type }, tool, tool.defer_loading]]
    case 'custom': {
      const parameters = customParameters(tool.format ?? undefined)
      return [[{ name: tool.name, type }, { description: tool.description, parameters }, tool.defer_loading]]
    }
    case 'namespace':
      // Templates have no place for a namespace's description, so its first tool carries that.
      return tool.tools
        .flatMap((own) => plainTools(own, omissions))
        .map(([client, definition, isDeferred], at) => [
          { ...client, namespace: tool.name },
          at === 0 ? withText(definition, tool.description && `About ${tool.name}: ${tool.description}`) : definition,
          isDeferred ?? tool.defer_loading,
        ])
    case 'apply_patch':
    case 'local_shell':
      return builtIn(OPENAI_TOOLS[type])
    case 'shell': {
      const { type: place = 'local', skills } = tool.environment ?? {}
      if (place !== 'local') break
      const listed = skills?.length ? `Read a skill's SKILL.md before you use it: ${writeJson(skills)}` : undefined
      return builtIn(withText(OPENAI_TOOLS.shell, listed))
    }
    case 'tool_search': {
      if (tool.execution !== 'client') break
      const { description, parameters } = OPENAI_TOOLS.tool_search
      return builtIn({ description: tool.description ?? description, parameters: tool.parameters ?? parameters })
    }
  }
  omissions.tool(tool.type === 'other' ? tool.given : type)
  return []
}

function withText(definition: Definition, text: string | null | undefined): Definition {
  return text ? { ...definition, description: [definition.description, text].filter(Boolean).join('\n\n') } : definition
}

/** The tools that a reference is to. A hosted tool is none of them. */
function namesOf({ type, name, namespace }: ToolReference, toolbox: Toolbox): string[] {
  if (type === 'namespace') return name ? toolbox.names(name) : []
  if (type !== 'function' && type !== 'custom') return toolbox.find(type)?.type === type ? [type] : []
  const written = qualified(name ?? '', namespace)
  const tool = toolbox.find(written)
  return [tool ? qualified(tool.name, tool.namespace) : written]
}

export function chooseTools(
  { tool_choice: choice }: ResponsesRequest,
  toolbox: Toolbox,
): { tools: ChatTool[]; choice?: ChatToolChoice } {
  const type = choice?.type
  if (!choice || type === 'auto' || type === 'none' || type === 'required')
    return { tools: toolbox.offered, choice: type as ChatToolChoice | undefined }
  const names = new Set((choice.tools ?? [choice]).flatMap((each) => namesOf(each, toolbox)))
  for (const name of names) toolbox.load(name)
  if (type === 'allowed_tools')
    return { tools: toolbox.offered.filter((each) => names.has(each.function.name)), choice: choice.mode ?? 'auto' }
  const [name] = names
  if (name) return { tools: toolbox.offered, choice: { type: 'function', function: { name } } }
  const problem = `expected "auto", "none", "required" or one of the request's tools that the client runs itself`
  throw new RequestError('tool_choice', problem)
}
