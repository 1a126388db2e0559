import type { Message, ParseEvent, ToolCall } from '../format/index.ts'

/** Joins a turn's events into its message. */
export function collect(events: Iterable<ParseEvent>): Message {
  const message: Message = { reasoning: '', content: '', toolCalls: [], finishReason: 'stop', diagnostics: [] }
  let open: ToolCall | undefined
  for (const event of events) {
    switch (event.type) {
      case 'reasoning':
        message.reasoning += event.text
        break
      case 'content':
        message.content += event.text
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
        break
      }
      case 'diagnostic':
        message.diagnostics.push({ code: event.code, message: event.message })
        break
      case 'finish':
        message.finishReason = event.reason
    }
  }
  if (open) message.cutCall = open
  return message
}
