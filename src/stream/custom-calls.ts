import { CUSTOM_INPUT, type CustomFunction } from '../common/custom-tools.ts'
import type { ToolCall } from '../common/index.ts'
import type { ChatDelta, ChatToolCall } from '../common/wire.ts'
import type { StreamEvent } from './events.ts'
import type { StreamSettings } from './options.ts'
import { StringArgument } from './string-argument.ts'

/** Only a request with custom tools gets these, so the type of everyone else's calls is not widened for them. */
export function customCall(id: string, name: string, input: string): ChatToolCall {
  return { id, type: 'custom', custom: { name, input } } as never
}

/** Gives a chat client the calls to its custom tools as free text, though the model wrote them as a function's. */
export class CustomCalls {
  /** By choice and place. */
  readonly #readers = new Map<string, StringArgument>()

  private constructor(private readonly names: ReadonlySet<string>) {}

  /** Nothing, if there are no custom tools. */
  static of({ parser }: StreamSettings): CustomCalls | undefined {
    const tools = ((parser?.tools ?? []) as readonly CustomFunction[]).filter(({ isCustom }) => isCustom)
    return tools.length > 0 ? new CustomCalls(new Set(tools.map((tool) => tool.function.name))) : undefined
  }

  /** The delta for an event of a custom call, which may be empty. Nothing for any other event. */
  delta(event: StreamEvent, choice: number): ChatDelta | undefined {
    if (!('index' in event)) return undefined
    const { index } = event
    const key = `${choice} ${index}`
    if (event.type === 'call-start' && this.names.has(event.name)) {
      this.#readers.set(key, new StringArgument(CUSTOM_INPUT))
      return { tool_calls: [{ index, ...customCall(event.id, event.name, '') }] }
    }
    const reader = this.#readers.get(key)
    if (!reader) return undefined
    const isFinished = event.type === 'call-end' && event.complete
    const input = event.type === 'call-arguments' ? reader.push(event.text) : isFinished && reader.end()
    return input ? { tool_calls: [{ index, custom: { input } } as never] } : {}
  }

  whole({ id, name, arguments: json }: ToolCall): ChatToolCall | undefined {
    if (!this.names.has(name)) return undefined
    const reader = new StringArgument(CUSTOM_INPUT)
    return customCall(id, name, reader.push(json) + reader.end())
  }
}
