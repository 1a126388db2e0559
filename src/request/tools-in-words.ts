/** Fits a request to its chat template, and supplies the words for tools and calls where that has none. */
import { isPlain, withPlainCalls } from '../catalog/plain.ts'
import { type ChatTool, type Json, readJson, type TemplateGap, without, writeJson } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import { type Format, renderTurn } from '../format/index.ts'
import { callsOf, fitHistory, isSystem, textOf } from '../history/index.ts'

/** A request that its template can write whole, and the format in which the model will answer it. */
export interface Worded {
  request: Json
  format: Format
  /** The tools are in the messages and no longer in `tools`, so no parser of the engine's knows of them. */
  describesTools: boolean
}

const NAMES = { tools: 'tools', calls: 'earlier calls', results: "tools' results", system: 'system messages' }

/** Takes a request whose history is mended and whose tools are checked. */
export function fitRequest(request: Json, own: Format, lacks: readonly TemplateGap[], warn: Warn): Worded {
  const given = request.messages as Json[]
  const tools = (request.tools ?? []) as ChatTool[]
  const gaps = widened(lacks, own)
  const holds = {
    tools: tools.length > 0,
    calls: given.some((message) => callsOf(message).length > 0),
    results: given.some(({ role }) => role === 'tool'),
    system: given.some(isSystem),
  }
  const filled = (Object.keys(NAMES) as (keyof typeof NAMES)[]).filter((gap) => gaps.includes(gap) && holds[gap])
  if (filled.length > 0) {
    const what = new Intl.ListFormat('en', { type: 'disjunction' }).format(filled.map((gap) => NAMES[gap]))
    warn('words-added', `The chat template cannot write ${what}, so they are put into the text of the messages.`)
  }

  const format = filled.length > 0 && !own.call && gaps.includes('calls') ? withPlainCalls(own) : own
  const describesTools = filled.includes('tools')
  // A template with so few roles seldom takes a system message after the first, and the words make neighbours of one role.
  const implied: TemplateGap[] = lacks.includes('results') ? ['repeated-role', 'late-system'] : ['repeated-role']
  const messages = fitHistory(given, filled.length > 0 ? [...gaps, ...implied] : gaps, {
    preface: describesTools ? describe(tools, format) : undefined,
    spellCalls: gaps.includes('calls') ? (message) => callsAsText(message, format) : undefined,
    warn,
  })
  const worded = { ...request, messages }
  return { request: describesTools ? without(worded, ['tools']) : worded, format, describesTools }
}

/** The gaps, with those that follow from them. */
function widened(lacks: readonly TemplateGap[], format: Format): TemplateGap[] {
  const [hasTools, hasCalls] = [!lacks.includes('tools'), !lacks.includes('calls')]
  // The prompt must teach the calls that will be parsed, and no others. And a template with neither tools nor calls
  // prints `tool` as it would any role, to a model that has never seen it.
  const isUntaught = format.call && !isPlain(format) ? !hasTools && !hasCalls : !hasTools || !hasCalls
  return [...new Set<TemplateGap>([...(isUntaught ? (['tools', 'calls', 'results'] as const) : []), ...lacks])]
}

function describe(tools: ChatTool[], format: Format): string {
  const listed = tools.map(({ function: { name, description, parameters } }) =>
    writeJson({ name, description, parameters }),
  )
  return [
    'You can call these tools. Each line gives one, with the JSON Schema of its parameters:',
    listed.join('\n'),
    'To call a tool, write its name and arguments in exactly this form:',
    spell(format, '', [{ name: 'tool_name', arguments: { parameter_name: 'value' } }]),
    'End your turn after your calls, and you will be given their results. If you need no tool, just answer.',
  ].join('\n\n')
}

/** Text and calls, less what the template itself writes round a turn. */
function spell(format: Format, content: string, toolCalls: { name: string; arguments: Json }[]): string {
  return renderTurn({ ...format, content: undefined, end: undefined }, { content, toolCalls })
}

function callsAsText(message: Json, format: Format): string {
  const calls = callsOf(message).map(({ function: { name, arguments: json } }) => ({
    name,
    arguments: readJson(json) as Json,
  }))
  return spell(format, textOf(message.content), calls)
}
