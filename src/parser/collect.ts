import type { Message, ParseEvent, Place, Strand, ToolCall } from '../common/index.ts'
import { callKey } from './call-key.ts'

/** Where the calls before a `relabel` stand. It is kept beside the event, whose shape is public. */
const placesBefore = new WeakMap<ParseEvent, readonly Place[]>()

export function relabelling(as: Strand, callPlaces: readonly Place[]): ParseEvent {
  const event: ParseEvent = { type: 'relabel', as }
  if (callPlaces.length > 0) placesBefore.set(event, callPlaces)
  return event
}

type Places = ReadonlyMap<ToolCall, Place | undefined> | undefined

/** Joins a turn's events into its message. */
export function collect(events: Iterable<ParseEvent>): Message {
  const message: Message = { reasoning: '', content: '', toolCalls: [], finishReason: 'stop', diagnostics: [] }
  let open: ToolCall | undefined
  /** How many of the calls have text after them. */
  let passed = 0
  /** How many calls a wrong guess let out of reasoning. They are real only if the model stops straight after them. */
  let inReasoning = 0
  let places: Places
  let hasDropped = false
  const drop = (count: number): void => {
    for (const call of message.toolCalls.splice(0, count)) dropDraft(message, call, places)
    hasDropped ||= count > 0
    inReasoning -= count
  }
  for (const event of events) {
    if (inReasoning > 0 && (event.type === 'content' || event.type === 'call-start')) drop(inReasoning)
    switch (event.type) {
      case 'reasoning':
        message.reasoning += event.text
        break
      case 'content':
        message.content += event.text
        passed = message.toolCalls.length
        break
      case 'call-start':
        open = { id: event.id, name: event.name, arguments: '' }
        break
      case 'call-arguments':
        if (open) open.arguments += event.text
        break
      case 'call-end':
        if (open && event.complete) message.toolCalls.push(open)
        else if (open) message.cutCall = open
        open = undefined
        break
      case 'relabel': {
        const text = message.reasoning + message.content
        message.reasoning = ''
        message.content = ''
        message[event.as] = text
        if (event.as === 'content') break
        inReasoning = message.toolCalls.length
        if (inReasoning > 0)
          places = new Map(message.toolCalls.map((call, at) => [call, placesBefore.get(event)?.[at]]))
        drop(passed)
        break
      }
      case 'diagnostic': {
        const { type: _, ...diagnostic } = event
        message.diagnostics.push(diagnostic)
        break
      }
      case 'finish':
        if (event.reason !== 'tool_calls') drop(inReasoning)
        else if (inReasoning > 1) dropRepeats(message, places)
        message.finishReason =
          hasDropped && event.reason === 'tool_calls' && message.toolCalls.length === 0 ? 'stop' : event.reason
    }
  }
  if (open) message.cutCall = open
  return message
}

function dropRepeats(message: Message, places: Places): void {
  const keys = new Set<string>()
  for (const call of message.toolCalls.splice(0)) {
    if (keys.size < keys.add(callKey(call)).size) message.toolCalls.push(call)
    else dropDraft(message, call, places)
  }
}

function dropDraft({ diagnostics }: Message, call: ToolCall, places: Places): void {
  const at = places?.get(call)
  const message = `This was only a draft inside reasoning: ${call.name} ${call.arguments}`
  diagnostics.push({ code: 'dropped-call', message, ...(at && { at }) })
}
