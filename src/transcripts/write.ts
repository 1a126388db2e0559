/** How a turn and its message are written into a transcript. */
import { type Message, type ToolCall, writeJson } from '../common/index.ts'
import type { RecordedTurn } from '../stream/plug-ins.ts'
import { type Expectation, isModelsId } from './case.ts'

/** The mode of a file that holds what a model wrote: only its owner may read it. */
export const PRIVATE_MODE = 0o600

/** All of a message that is the same on every run. A diagnostic's wording is left out, as it may improve. */
export function expectationOf(message: Message, text: string): Expectation {
  const stable = ({ id, ...call }: ToolCall) => (isModelsId(id, text) ? { id, ...call } : call)
  return {
    reasoning: message.reasoning,
    content: message.content,
    toolCalls: message.toolCalls.map(stable),
    ...(message.cutCall && { cutCall: stable(message.cutCall) }),
    finishReason: message.finishReason,
    diagnostics: message.diagnostics.map(({ code }) => ({ code })),
  }
}

/** A turn as one line of a transcript. */
export function recordingLine(id: string, turn: RecordedTurn): string {
  const { options, servedModel, chunks, tokenIds, finishReason, message, checks } = turn
  const expect = expectationOf(message, chunks.join(''))
  const line = { version: 1, id, servedModel, ...options, chunks, tokenIds, finishReason, expect, checks }
  return `${writeJson(line)}\n`
}
