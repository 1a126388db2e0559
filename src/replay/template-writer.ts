import type { Format, TurnValue } from '../format/index.ts'
import { shapeId } from '../format/index.ts'
import { createRenderer, type PromptMessage } from '../tokens/index.ts'
import { type TurnWriter, tools } from './scenarios.ts'

const question = { role: 'user', content: 'Hello?' }

/** Writes a turn as the template puts it into a history, less the prompt that would have asked for it. */
export function templateWriter(format: Format, chatTemplate: string): TurnWriter {
  const renderer = createRenderer(chatTemplate, { bos_token: '', eos_token: format.stops[0] ?? '' })
  return (turn) => {
    const thinks = turn.reasoning !== undefined
    const request = { tools, chat_template_kwargs: { enable_thinking: thinks, thinking: thinks } }
    const prompt = renderer.renderPrompt({ ...request, messages: [question] })
    const history = renderer.renderPrompt({
      ...request,
      messages: [question, messageOf(turn, format)],
      add_generation_prompt: false,
    })
    const start = sharedLength(prompt, history, [...format.markers, ...format.controls])
    const text = history.slice(start)
    if (wasReshaped(turn, text, format)) throw new Error('The template cannot hold this turn.')
    return { text, options: { prompt: history.slice(0, start) } }
  }
}

/** The renderer fits a turn to a narrow template, by joining its answer to its reasoning or making it several turns. */
function wasReshaped(
  { reasoning, content, toolCalls = [] }: TurnValue,
  text: string,
  { turn, messages }: Format,
): boolean {
  if (reasoning && content && text.includes(`${reasoning}\n\n${content}`)) return true
  return toolCalls.length > 1 && !messages && [turn].flat().some((header) => text.includes(header))
}

function messageOf({ reasoning, content = '', toolCalls }: TurnValue, format: Format): PromptMessage {
  const calls = toolCalls?.map((call, index) => {
    const unique = String(index).padStart(24, '0')
    return {
      id: format.callId ? shapeId(format, { name: call.name, index, unique }) : unique,
      type: 'function',
      function: call,
    }
  })
  return { role: 'assistant', content, reasoning_content: reasoning, tool_calls: calls }
}

/** Where the model's output starts in `history`: where that stops matching `prompt`, but never inside a marker. */
function sharedLength(prompt: string, history: string, markers: string[]): number {
  let length = 0
  while (length < prompt.length && prompt[length] === history[length]) length++
  const straddling = markers.map((marker) => history.indexOf(marker, length - marker.length + 1))
  return Math.min(length, ...straddling.filter((at) => at >= 0))
}
