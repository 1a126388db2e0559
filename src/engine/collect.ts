import type { Diagnostic, Message, ParseEvent, ToolCall } from '../format/index.ts'

/** Joins a turn's events into its message. */
export function collect(events: Iterable<ParseEvent>): Message {
  const message: Message = { reasoning: '', content: '', toolCalls: [], finishReason: 'stop', diagnostics: [] }
  let open: ToolCall | undefined
  /** Calls that a wrong guess let out of reasoning. They were drafts if anything follows them. */
  let drafts = 0
  for (const event of events) {
    if (drafts > 0 && (event.type === 'content' || event.type === 'call-start')) {
      message.diagnostics.push(...message.toolCalls.splice(0, drafts).map(droppedDraft))
      drafts = -1
    }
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
        if (event.as === 'reasoning') drafts = message.toolCalls.length
        break
      }
      case 'diagnostic':
        message.diagnostics.push({ code: event.code, message: event.message })
        break
      case 'finish':
        message.finishReason =
          drafts < 0 && event.reason === 'tool_calls' && message.toolCalls.length === 0 ? 'stop' : event.reason
    }
  }
  if (open) message.cutCall = open
  return message
}

function droppedDraft(call: ToolCall): Diagnostic {
  return { code: 'dropped-call', message: `This was only a draft inside reasoning: ${call.name} ${call.arguments}` }
}
