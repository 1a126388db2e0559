/** Writes into a request's messages what its chat template cannot: the tools, earlier calls and their results. */
import { isPlain, plainResult, withPlainCalls } from '../catalog/plain.ts'
import { type ChatTool, isObject, type Json, readJson, type TemplateGap, without, writeJson } from '../common/index.ts'
import type { Warn } from '../common/warnings.ts'
import { type Format, renderTurn } from '../format/index.ts'

/** A request that its template can write whole, and the format in which the model will answer it. */
export interface Worded {
  request: Json
  format: Format
  /** The tools are in the messages and no longer in `tools`, so no parser of the engine's knows of them. */
  describesTools: boolean
}

interface EarlierCall {
  id?: unknown
  function: { name: string; arguments: string }
}

const callsOf = (message: Json) => (message.role === 'assistant' ? (message.tool_calls ?? []) : []) as EarlierCall[]
const isSystem = ({ role }: Json) => role === 'system' || role === 'developer'

const NAMES: Record<TemplateGap, string> = {
  tools: 'tools',
  calls: 'earlier calls',
  results: "tools' results",
  system: 'system messages',
}

/**
 * Takes a request whose history is mended and whose tools are checked. What a message becomes depends on no later
 * message, so each turn's prompt begins as the one before it did.
 */
export function putInWords(request: Json, own: Format, lacks: readonly TemplateGap[], warn: Warn): Worded {
  if (lacks.length === 0) return { request, format: own, describesTools: false }
  let messages = request.messages as Json[]
  const tools = (request.tools ?? []) as ChatTool[]
  const gaps = widened(lacks, own)
  const holds = {
    tools: tools.length > 0,
    calls: messages.some((message) => callsOf(message).length > 0),
    results: messages.some(({ role }) => role === 'tool'),
    system: messages.some(isSystem),
  }
  const filled = gaps.filter((gap) => holds[gap])
  if (filled.length === 0) return { request, format: own, describesTools: false }

  const format = own.call || !gaps.includes('calls') ? own : withPlainCalls(own)
  const describesTools = filled.includes('tools')
  if (filled.includes('results')) messages = resultsAsText(messages)
  if (filled.includes('calls')) messages = messages.map((message) => callsAsText(message, format))
  if (describesTools) messages = withPreface(messages, describe(tools, format))
  // A template with so few roles seldom takes a system message after the first.
  const leading = gaps.includes('system') ? 0 : messages.findIndex((message) => !isSystem(message))
  if (gaps.includes('system') || lacks.includes('results'))
    messages = messages.map((message, at) =>
      leading >= 0 && at >= leading && isSystem(message) ? asUser(message) : message,
    )

  const what = new Intl.ListFormat('en', { type: 'disjunction' }).format(filled.map((gap) => NAMES[gap]))
  warn('words-added', `The chat template cannot write ${what}, so they are put into the text of the messages.`)
  const worded = { ...request, messages: alternating(messages) }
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

function callsAsText(message: Json, format: Format): Json {
  const calls = callsOf(message).map(({ function: { name, arguments: json } }) => ({
    name,
    arguments: readJson(json) as Json,
  }))
  if (calls.length === 0) return message
  return { ...without(message, ['tool_calls']), content: spell(format, textOf(message.content), calls) }
}

/** Each result becomes a user's message. With no ids to go by, those of one turn are put in the order of its calls. */
function resultsAsText(messages: Json[]): Json[] {
  const calls = new Map<unknown, { name: string; rank: number }>()
  const turns: { message: Json; turn: number; rank: number }[] = []
  let turn = 0
  for (const message of messages) {
    for (const [rank, { id, function: called }] of callsOf(message).entries())
      calls.set(id, { name: called.name, rank })
    if (message.role !== 'tool') {
      turns.push({ message, turn: ++turn, rank: -1 })
      continue
    }
    const { name = String(message.name ?? ''), rank = calls.size } = calls.get(message.tool_call_id) ?? {}
    const open = plainResult.open.replace('{name}', () => name)
    turns.push({
      message: { role: 'user', content: joined([open, message.content, plainResult.close], '') },
      turn,
      rank,
    })
  }
  return turns.sort((a, b) => a.turn - b.turn || a.rank - b.rank).map(({ message }) => message)
}

/** A system message of ours would displace the template's default one, or be refused, so none is made. */
function withPreface(messages: Json[], content: string): Json[] {
  const others = messages.findIndex((message) => !isSystem(message))
  const at = others < 0 ? messages.length : others
  return messages.toSpliced(at, 0, { role: messages[at - 1]?.role ?? 'user', content })
}

const asUser = (message: Json): Json => ({ ...message, role: 'user' })

/** Joins neighbouring messages of one speaker, which many templates refuse and some drop. */
function alternating(messages: Json[]): Json[] {
  const runs: Json[][] = []
  for (const message of messages) {
    const last = runs.at(-1)?.at(-1)
    const isSame = last && (last.role === message.role || (isSystem(last) && isSystem(message)))
    if (isSame && message.role !== 'tool' && callsOf(last).length === 0) runs.at(-1)?.push(message)
    else runs.push([message])
  }
  return runs.map((run) =>
    run.length === 1
      ? (run[0] as Json)
      : Object.assign({}, ...run, {
          content: joined(
            run.map(({ content }) => content),
            '\n\n',
          ),
        }),
  )
}

const isText = (part: unknown) => isObject(part) && part.type === 'text'

function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.flatMap((part) => (isText(part) ? part.text : [])).join('\n')
  return typeof content === 'string' ? content : content == null ? '' : writeJson(content)
}

/** One content from several. It is text, unless one of them holds an image or the like. */
function joined(contents: unknown[], separator: string): unknown {
  const hasMedia = (content: unknown) => Array.isArray(content) && !content.every(isText)
  if (!contents.some(hasMedia)) return contents.map(textOf).filter(Boolean).join(separator)
  return contents.flatMap((content, at) =>
    hasMedia(content) ? content : { type: 'text', text: textOf(content) + (at < contents.length - 1 ? separator : '') },
  )
}
