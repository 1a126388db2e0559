/** What a model is told of its wrong calls. */
import type { ParserOptions } from '../catalog/index.ts'
import { isObject, type Json, parseJson, without } from '../common/index.ts'
import { chatCall } from '../stream/chat.ts'
import { isFault } from '../stream/check/checker.ts'
import { type CheckedCall, type CheckedTurn, isBad } from './checked-turn.ts'

/** A retry is for one choice, and is a turn of its own. */
const FIRST_TRY_ONLY = ['n', 'best_of', 'continue_final_message', 'add_generation_prompt']
const NO_CALL = 'That was not a tool call. You must call a tool, in exactly the form for calls, with its tags.'
const ACCEPTED = 'This call is accepted, and will run later. Do not repeat it.'

/** The request that carries on from the `latest` try, with the calls as they now stand. */
export function withCorrection(
  request: Json,
  latest: CheckedTurn,
  standing: readonly CheckedCall[],
  rules: ParserOptions,
): Json {
  const earlier = [...(request.messages as Json[])]
  const prefill = request.continue_final_message ? earlier.pop() : undefined
  const { reasoning, content, calls } = latest
  const turn = {
    role: 'assistant',
    content: (typeof prefill?.content === 'string' ? prefill.content : '') + content,
    ...(reasoning && { reasoning_content: reasoning }),
    ...(calls.length > 0 && { tool_calls: calls.map(forHistory) }),
  }
  const results = calls.map((call) => (isBad(call) ? refusalOf(call, rules) : ACCEPTED))
  const isAnswered = (call: CheckedCall) => calls.some(({ diagnostics }) => diagnostics === call.diagnostics)
  const owed = standing.filter((call) => isBad(call) && !isAnswered(call)).map((call) => refusalOf(call, rules))
  if (standing.length === 0) owed.push(`${NO_CALL} ${choicesIn(rules)} Make the call now.`)
  else if (calls.length === 0 && latest.hasFailedCall) owed.unshift(NO_CALL)
  // Many templates allow no user message straight after a result.
  results.push([...results.splice(-1), ...owed].join('\n\n'))
  const replies = results.map((text, at) =>
    calls[at] ? { role: 'tool', tool_call_id: calls[at].id, content: text } : { role: 'user', content: text },
  )
  return { ...without(request, FIRST_TRY_ONLY), messages: [...earlier, turn, ...replies] }
}

/** Engines refuse a history in which arguments are no object. The refusal quotes them instead. */
function forHistory(call: CheckedCall) {
  return chatCall(isObject(parseJson(call.arguments)) ? call : { ...call, arguments: '{}' })
}

function refusalOf({ name, arguments: text, diagnostics }: CheckedCall, rules: ParserOptions): string {
  const faults = diagnostics.filter(isFault)
  const has = (code: string) => faults.some((fault) => fault.code === code)
  const advice = has('undeclared-tool')
    ? `${choicesIn(rules)} Call the right one now.`
    : `${has('invalid-arguments') ? `You wrote: ${text}\n` : ''}Call "${name}" again now, with corrected arguments.`
  return ['Error: the call was not run.', ...faults.map(({ message }) => message), advice].join('\n')
}

function choicesIn({ tools = [], toolChoice }: ParserOptions): string {
  const offered = typeof toolChoice === 'object' && toolChoice.function ? [toolChoice] : tools
  const names = offered.flatMap((tool) => (tool.function ? `"${tool.function.name}"` : []))
  return `The tools that you can call are: ${names.join(', ')}.`
}
