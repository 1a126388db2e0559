/** The ways in which vLLM, SGLang and Dynamo can be started, and what each does to a turn. */
import { parse, resolveFormat } from '../catalog/index.ts'
import { OptionsError } from '../common/index.ts'
import { deltasOf, type FakeEngineName, type FakeTurn } from './frames.ts'
import type { FakeRequestBody } from './requests.ts'

/** The flags with which a fake vLLM, SGLang or Dynamo was started. */
export interface FakeStartup {
  /** The format whose calls it parses on chat. vLLM then discards them under `tool_choice: "none"`. */
  toolParser?: string
  /** The format whose reasoning it parses on chat. It then holds a grammar back until reasoning ends. */
  reasoningParser?: string
  /** vLLM leaves the tools out of the prompt under `tool_choice: "none"`, as SGLang and Dynamo always do. */
  excludeTools?: boolean
  /** The Rust front end takes the requests. vLLM's has another name and other words, and SGLang's takes no tags. */
  rustFrontEnd?: boolean
}

export type Started = FakeStartup & { engine: FakeEngineName }

/** Throws for a flag that the engine's fake lacks, or a format that does not exist. */
export function checkStartup(started: Started): Started {
  const { engine, toolParser, reasoningParser, excludeTools, rustFrontEnd } = started
  for (const format of [toolParser, reasoningParser]) if (format !== undefined) resolveFormat({ format })
  if (engine === 'vllm' || engine === 'sglang') return started
  if (excludeTools || rustFrontEnd)
    throw new OptionsError(`Excluded tools and a Rust front end are imitated for vllm and sglang, not ${engine}.`)
  if ((toolParser || reasoningParser) && engine !== 'dynamo')
    throw new OptionsError(`Parsers are imitated for vllm, sglang and dynamo, not ${engine}.`)
  return started
}

/** The request's `tool_choice` as engines take it. */
export function choiceOf({ tools, tool_choice }: FakeRequestBody): unknown {
  return Array.isArray(tools) && tools.length > 0 ? (tool_choice ?? 'auto') : 'none'
}

/** The turn under a grammar that allows one text, which leaves the model nothing to choose but its thought. */
export function forcedTurn(body: FakeRequestBody, { reasoningParser }: Started): FakeTurn | undefined {
  const { choice } = (body.structured_outputs ?? {}) as FakeRequestBody
  if (!Array.isArray(choice) || choice.length !== 1) return undefined
  const markers = reasoningParser === undefined ? undefined : resolveFormat({ format: reasoningParser }).reasoning
  return markers ? { chunks: [markers.open, 'Hm.', markers.close, String(choice[0])] } : { text: String(choice[0]) }
}

/** What the engine's own parsers make of a chat turn. */
export function parsedBy(started: Started, turn: FakeTurn, body: FakeRequestBody, prompt?: string): FakeTurn {
  const { engine, toolParser, reasoningParser } = started
  const choice = choiceOf(body)
  const takesCalls = toolParser !== undefined && (choice !== 'none' || engine === 'vllm')
  const takesReasoning = reasoningParser !== undefined && !(engine === 'sglang' && body.separate_reasoning === false)
  let parsed = turn
  if (takesReasoning) parsed = withoutReasoning(parsed, reasoningParser, prompt)
  if (!takesCalls) return parsed

  const options = { format: toolParser, startsIn: 'content', separateReasoning: false } as const
  const { content, toolCalls } = parse(deltasOf(parsed).join(''), { ...options, finishReason: turn.finishReason })
  if (toolCalls.length === 0) return parsed
  const rest = { ...parsed, chunks: deltasOf({ text: content }) }
  const parsedCalls = engine === 'dynamo' && body.parallel_tool_calls === false ? toolCalls.slice(0, 1) : toolCalls
  return choice === 'none' ? rest : { ...rest, parsedCalls, finishReason: 'tool_calls' }
}

function withoutReasoning(turn: FakeTurn, format: string, prompt: string | undefined): FakeTurn {
  const text = deltasOf(turn).join('')
  const { reasoning } = parse(text, { format, prompt, finishReason: turn.finishReason })
  const close = resolveFormat({ format }).reasoning?.close.trim()
  if (!reasoning || !close) return turn
  const at = text.indexOf(close)
  const answer = at < 0 ? '' : text.slice(at + close.length)
  return { ...turn, parsedReasoning: deltasOf({ text: reasoning }), chunks: deltasOf({ text: answer }) }
}
