/**
 * Hugging Face's `response_template` says how to read a turn. Here it is made to write one, so that a format is learned
 * from it, and checked, as from a chat template.
 */
import { z } from 'zod'
import type { CallValue } from '../../bodies/body.ts'
import { syntaxOf } from '../../bodies/index.ts'
import type { Json } from '../../common/index.ts'
import { describeFault } from '../../validation/zod-fault.ts'
import type { PromptMessage, PromptRequest } from '../request.ts'
import { before, distinct, markersIn, mirrorOf, withoutEnd } from './markup.ts'
import { spellingsOf, Unspellable } from './pattern.ts'

const literals = z.union([z.string(), z.array(z.string()).min(1)])
const reader = z.looseObject({ name: z.string().optional() })
const field = z.looseObject({
  open: literals.optional(),
  open_pattern: z.string().optional(),
  close: literals.optional(),
  close_pattern: z.string().optional(),
  content: z.string().default('text'),
  content_args: z
    .looseObject({
      string_delims: z.array(z.array(z.string())).optional(),
      tag_pattern: z.string().optional(),
      value_parser_by: z.looseObject({ group: z.string(), parsers: z.record(z.string(), reader) }).optional(),
    })
    .default({}),
  repeats: z.boolean().optional(),
  transform: z.looseObject({ id: z.unknown().optional(), function: z.unknown().optional() }).optional(),
  transform_each: z.boolean().optional(),
})
const schema = z.looseObject({
  version: z.literal(1).optional(),
  start_anchor: literals.optional(),
  start_anchor_pattern: z.string().optional(),
  fields: z.record(z.string(), field),
})

type Field = z.infer<typeof field>
type Call = CallValue & { id: string }

/** A response template, as something that renders chats. */
export interface Writer {
  renderPrompt(request: PromptRequest): string
  stops: string[]
  /** What transformers reads and no format can. */
  gaps: string[]
}

/** Throws an `Unspellable` that says what no format can express. */
export function writerOf(responseTemplate: object, eos: string | undefined): Writer {
  const { data, error } = schema.safeParse(responseTemplate)
  if (error) throw new Unspellable(describeFault(error, 'it'))
  const { thinking, reasoning, reasoning_content: thought = thinking ?? reasoning, ...rest } = data.fields
  const { content: answer, tool_calls: calls, ...others } = rest
  const anchors = sideOf(data.start_anchor, data.start_anchor_pattern)
  const [anchor = ''] = anchors.filter((each) => !anchors.some((other) => other !== each && each.startsWith(other)))
  if (anchor.trim() === '') throw new Unspellable('it has no start_anchor')

  const [thoughtEnd = ''] = closersOf(thought)
  const thoughtStart = openersOf(thought).find((opener) => opener.trim()) ?? mirrorOf(thoughtEnd.trim()) ?? ''
  const header = thoughtStart ? before(anchor, thoughtStart.trim()) : anchor
  const [answerStart = ''] = openersOf(answer)
  // Where the answer has an opener and some part's begins with a word, each part is a message under its own header.
  const isList = answerStart !== '' && [thoughtStart, ...openersOf(calls)].some(beginsWithWord)
  const answerEnds = closersOf(answer)
  const stops = distinct([...(answerStart && !isList ? [] : answerEnds), eos].map((stop) => stop?.trim()))
  const [stop = ''] = stops
  const writeCalls = calls && callWriter(calls)

  const writeTurn = ({ content, reasoning_content, tool_calls }: PromptMessage): string => {
    const parts = [
      thought && reasoning_content && thoughtStart + reasoning_content + thoughtEnd,
      content && answerStart + content + (answerStart && (answerEnds[0] ?? '')),
      tool_calls && writeCalls?.(isList ? tool_calls.slice(0, 1).map(callOf) : tool_calls.map(callOf)),
    ].filter((part): part is string => !!part)
    if (isList) return parts.map((part) => header + (beginsWithWord(part) ? ' ' : '') + part).join('')
    return header + withoutEnd(parts.join(''), stop) + stop
  }
  return {
    renderPrompt: ({ messages, add_generation_prompt }) =>
      messages.map((each) => (each.role === 'assistant' ? writeTurn(each) : each.content + stop)).join('') +
      (add_generation_prompt ? anchor : ''),
    stops,
    gaps: [
      ...Object.keys(others).map((name) => `its field ${name} is read as content`),
      ...(answer && answer.content !== 'text' ? [`its content stays text, and is not read as ${answer.content}`] : []),
    ],
  }
}

const beginsWithWord = (text: string) => /^\w/.test(text)

function sideOf(literal: string | string[] | undefined, pattern: string | undefined): string[] {
  return pattern === undefined ? [literal ?? []].flat() : spellingsOf(pattern)
}

const openersOf = (field: Field | undefined) => sideOf(field?.open, field?.open_pattern)
const closersOf = (field: Field | undefined) => sideOf(field?.close, field?.close_pattern)

function callOf(call: object): Call {
  const { id, function: called } = call as { id: string; function: { name: string; arguments: string } }
  return { id, name: called.name, arguments: JSON.parse(called.arguments) }
}

function fill(spelling: string, holes: Readonly<Record<string, string | undefined>>): string {
  return spelling.replace(/\{(\w+)\}/g, (_, name: string) => {
    if (holes[name] === undefined) throw new Unspellable(`nothing says what its group ${name} holds`)
    return holes[name]
  })
}

/** The groups or keys from which a field's `transform` takes the parts of a call. */
function sourcesOf({ transform }: Field) {
  const called = (transform?.function ?? transform) as Json | undefined
  const source = (value: unknown) => /^\{(?:content\.)?([\w.]+)\}$/.exec(String(value))?.[1]
  return {
    name: source(called?.name) ?? 'name',
    values: source(called?.arguments) ?? 'arguments',
    id: source(transform?.id),
  }
}

/** Where a pattern has branches, the first is for the edge of a turn's calls, and the last for between two of them. */
function callWriter(field: Field): (calls: Call[]) => string {
  const edges = (spellings: string[], pattern: string | undefined) => [spellings[0], spellings.at(pattern ? -1 : 0)]
  const [first = '', next = ''] = edges(openersOf(field), field.open_pattern)
  const [last = '', inner = ''] = edges(closersOf(field), field.close_pattern)
  const { name, values, id } = sourcesOf(field)
  const isNamed = first.includes(`{${name}}`)
  const writeArguments = argumentWriter(field)
  if (!isNamed && field.content === 'xml-inline') throw new Unspellable("its tool_calls capture no tool's name")
  const envelope = (call: Call) => ({ ...(id && { [id]: call.id }), [name]: call.name, [values]: call.arguments })

  if (field.content === 'python-call-list')
    return (calls) => `${first}[${calls.map((call) => call.name + writeArguments(call)).join(', ')}]${last}`
  if (!isNamed && (field.transform_each || !field.repeats))
    return (calls) => first + JSON.stringify(calls.map(envelope)) + last
  const unclosed = field.content === 'xml-inline' ? unclosedIn(next, inner) : ''
  return (calls) =>
    calls
      .map((call, at) => {
        const open = fill(at === 0 ? first : next, { [name]: call.name, [id ?? 'id']: call.id, index: String(at) })
        const body = isNamed ? writeArguments(call) : JSON.stringify(envelope(call))
        return open + body + unclosed + (at === calls.length - 1 ? last : inner)
      })
      .join('')
}

/** transformers skips what stands between the tags that it seeks, so a template may leave out an inner closer. */
function unclosedIn(open: string, close: string): string {
  const tag = markersIn(open).find((marker) => /^<[^|]*\{\w+\}/.test(marker))
  const closer = tag && `</${/^<([^\s=]+)/.exec(tag)?.[1]}>`
  return closer && !close.includes(closer) ? `${closer}\n` : ''
}

function argumentWriter({ content, content_args: options }: Field): (call: Call) => string {
  const keywords = syntaxOf({ kind: 'keywords' }).render
  const [quote, endQuote] = options.string_delims?.[0] ?? []
  if (content === 'python-call-list') return keywords
  if (content === 'json' && quote === endQuote)
    return syntaxOf(quote && options.unquoted_keys ? { kind: 'record', quote } : { kind: 'json' }).render
  if (content !== 'xml-inline')
    throw new Unspellable(`no format can write arguments as its ${content} reader takes them`)

  // What a tag may optionally hold is there to protect an awkward value.
  const tags = spellingsOf(options.tag_pattern ?? '')
  const [guarded = '', tag = ''] = [tags[0], tags.at(-1)]
  if (tag === '{key}={value}') return (call) => keywords(call).slice(1, -1)
  const { group = '', parsers = {} } = options.value_parser_by ?? {}
  const typeOf = (isString: boolean) =>
    Object.keys(parsers).find((type) => ((parsers[type]?.name ?? 'text') === 'text') === isString) ?? 'other'
  return (call) =>
    Object.entries(call.arguments)
      .map(([key, value]) => {
        const isString = typeof value === 'string'
        const text = isString ? value : JSON.stringify(value)
        return fill(text.includes('<') ? guarded : tag, { key, value: text, [group]: typeOf(isString) })
      })
      .join('')
}
