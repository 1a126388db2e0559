/** Turns that every format must read back. Each is written once here, and put by each format into its own markup. */

import type { ParserOptions } from '../catalog/options.ts'
import type { ChatTool, JsonSchema } from '../common/index.ts'
import type { Format, TurnValue } from '../format/index.ts'
import { isMarkup } from '../scan/index.ts'

/** A turn, and what happens to it on the way to the parser. */
export interface Scenario extends TurnValue {
  name: string
  options?: ParserOptions
  /** The output breaks off just after this text, which is in the reasoning, the content or the last call. */
  cutAfter?: string
  /** The engine's. */
  finishReason?: string
  /** The engine removes the stop token, as most do. */
  hidesStop?: boolean
  /** A value holds characters that some chat templates write in a way that nothing can read back. */
  needsEscapes?: boolean
  /** How many of the calls reach the client, if not all. */
  keptCalls?: number
}

/** Writes a turn as a model would, with the options that say how it starts. It throws if it has no way to. */
export type TurnWriter = (turn: TurnValue) => { text: string; options: ParserOptions }

const string = { type: 'string' }
const integer = { type: 'integer' }

function tool(name: string, properties: Record<string, JsonSchema>, more?: JsonSchema): ChatTool {
  return {
    type: 'function',
    function: { name, description: name, parameters: { type: 'object', properties, ...more } },
  }
}

/** The tools that the scenarios call. */
export const tools: ChatTool[] = [
  tool('get_weather', { city: string, days: integer }),
  tool('get_time', {}),
  tool('write_file', { path: string, text: string }),
  tool('files.read-page', { 'page-id': integer }),
  tool(
    'plan_trip',
    {
      budget: { type: 'number' },
      direct: { type: 'boolean' },
      nights: { anyOf: [integer, { type: 'null' }] },
      stops: { type: 'array', items: { $ref: '#/$defs/stop' } },
      tags: { type: 'array', items: string },
    },
    { $defs: { stop: { type: 'object', properties: { town: string, hours: integer } } } },
  ),
]

const reasoning = 'They ask about Oslo.\nI should check.'
const content = 'One moment, please.'
const weather = { name: 'get_weather', arguments: { city: 'Oslo', days: 3 } }
const time = { name: 'get_time', arguments: {} }
const write = (text: string) => ({ name: 'write_file', arguments: { path: 'notes.txt', text } })
const trip = (values: Record<string, unknown>) => ({ name: 'plan_trip', arguments: values })

const prose: Scenario[] = [
  { name: 'a plain answer', content },
  { name: 'reasoning, then an answer', reasoning, content },
  { name: 'an answer of one number', reasoning, content: '408' },
  { name: 'an answer with a hyphen', reasoning, content: 'top-left' },
  { name: 'an answer in JSON', reasoning, content: '{"city":"Reykjavik"}' },
  { name: 'an answer in JSON, without reasoning', content: '{"name": "Reykjavik", "days": [1, 2]}' },
  { name: 'an answer that is a list', content: '[1, 2, 3]' },
  { name: 'an indented answer', reasoning, content: '    return 1\n\nThat is all.' },
  { name: 'emoji and Chinese', reasoning: '用户问天气 🌧️', content: '👩‍🚀 今天下雨。' },
  { name: 'code full of brackets', content: 'if (a < b && c[0] <| d) return <div>{x}</div>' },
  { name: 'an answer that ends in a bracket', content: 'The sign is <' },
  { name: 'an answer whose stop token is hidden', reasoning, content, hidesStop: true },
  { name: 'a request with no tools', reasoning, content, options: { tools: [] } },
  { name: 'reasoning cut by the limit', reasoning, content, cutAfter: 'I should', finishReason: 'length' },
  { name: 'an answer cut by the limit', reasoning, content, cutAfter: 'One moment', finishReason: 'length' },
]

const cutCall = { toolCalls: [write('The first half, and the second')], cutAfter: 'The first half' }

const calls: Scenario[] = [
  { name: 'one call', toolCalls: [weather] },
  { name: 'a call with no arguments', toolCalls: [time] },
  { name: 'three calls', toolCalls: [weather, time, write('Pack a coat')] },
  { name: 'reasoning, then a call', reasoning, toolCalls: [weather] },
  { name: 'reasoning, content and a call', reasoning, content, toolCalls: [weather] },
  { name: 'a call whose stop token is hidden', toolCalls: [weather], hidesStop: true },
  { name: 'dots and hyphens in names', toolCalls: [{ name: 'files.read-page', arguments: { 'page-id': 7 } }] },
  { name: 'numbers and booleans', toolCalls: [trip({ budget: -12.5, direct: false, nights: 2 })] },
  { name: 'nested values', toolCalls: [trip({ stops: [{ town: 'Å', hours: 2 }], tags: ['1', 'a, b'] })] },
  { name: 'an empty list', toolCalls: [trip({ tags: [], direct: true })] },
  { name: 'strings that look like other types', toolCalls: [write('2.10'), write('true'), write('{"a": 1}')] },
  { name: 'an empty string', toolCalls: [write('')] },
  { name: 'whitespace round a value', toolCalls: [write('\n    indented\n\tline\n\n')] },
  { name: 'quotes and backslashes', toolCalls: [write('say "hi" or \'bye\' in C:\\new\\u0041')], needsEscapes: true },
  { name: 'entities and emoji', toolCalls: [write('<b>&amp; &lt;</b> 🧵 é')] },
  { name: 'a call cut by the limit', ...cutCall, finishReason: 'length' },
  { name: 'a call cut while the engine says stop', ...cutCall },
  { name: 'a whole call, then a cut one', ...cutCall, toolCalls: [weather, ...cutCall.toolCalls] },
  { name: 'a tool choice of none', reasoning, toolCalls: [weather], options: { toolChoice: 'none' }, keptCalls: 0 },
  { name: 'a limit of one call', toolCalls: [weather, time], options: { maxCalls: 1 }, keptCalls: 1 },
]

/** The scenarios for one format: those above that it can say, and some that quote its own markers. */
export function scenariosFor({ markers, controls, section, call }: Format): Scenario[] {
  const callsCanFollowText = isMarkup((section ?? call)?.open ?? '')
  const possible = calls.filter((scenario) => callsCanFollowText || !scenario.content)
  const inValues = markers.map((marker) => ({
    name: `${JSON.stringify(marker)} inside a value`,
    toolCalls: [write(`before ${marker} after`)],
  }))
  const falseStarts = markers
    .map((marker) => marker.slice(0, -1))
    .filter((start) => ![...markers, ...controls].some((whole) => start.includes(whole)))
    .map((start) => ({ name: `the false start ${JSON.stringify(start)}`, reasoning, content: `See ${start}~ here.` }))
  return [...prose, ...(call ? [...possible, ...inValues] : []), ...falseStarts]
}
