import { type Json, merged } from '../common/index.ts'
import type { Ask, RenderedPrompt } from '../engines/index.ts'
import { tailOf } from '../engines/shared.ts'
import { forEngine } from '../request/adjust.ts'
import { asWritten, beforePrefill, leavesOpen, type Prefill, prefillOf } from '../request/prefill.ts'
import type { PreparedRequest } from '../request/prepare.ts'
import { certainStart } from '../request/start.ts'
import type { ClientSignal } from './monitor.ts'
import type { Profile } from './profile.ts'
import type { AskRoute } from './routes.ts'
import type { Target } from './target.ts'

export interface Rendered extends RenderedPrompt {
  /** The engine's error, if it refused to give more. */
  error?: unknown
  /** The engine would not leave the prefill open, so this prompt is not the one that its chat route gives. */
  isOurs?: boolean
}

/** Gives as much of a request's prompt as can be had. `prepared` is what the request was written from. */
export type Render = (request: Json, needsIds: boolean, prepared?: PreparedRequest) => Promise<Rendered>

const TEMPLATE_FIELDS = (
  'model messages tools tool_choice documents chat_template chat_template_kwargs reasoning_effort ' +
  'add_generation_prompt continue_final_message'
).split(' ')

/**
 * A prompt that is to be sent comes from the tokenizer if there is one, as only that knows every control token.
 * Otherwise the engine is asked first, since it is the engine that will render.
 */
export function renderer(target: Target, profile: Profile, ask: AskRoute, signal?: ClientSignal): Render {
  return async function render(request: Json, needsIds: boolean, prepared?: PreparedRequest): Promise<Rendered> {
    const tokenizer = target.tokenizer?.chatTemplate && !mediaIn(request) ? target.tokenizer : undefined
    if (tokenizer && needsIds && !target.engine.completionsApi) {
      const ids = await tokenizer.encodePrompt(request as never, signal)
      const whole = target.engine.isInProcess && (await tokenizer.renderPrompt(request as never, signal))
      return { ids, text: whole || tokenizer.decode(tailOf(ids, request)) }
    }
    let error: unknown
    const post: Ask = async (path, body) => {
      const answer = await ask({ path, body })
      error ??= answer.error
      return answer.json
    }
    const sent = prepared ? forEngine(request, prepared) : request
    const fields = Object.fromEntries(TEMPLATE_FIELDS.map((field) => [field, sent[field] ?? undefined]))
    const prompt = await target.engine.render?.(post, fields, merged(profile, { format: target.format, needsIds }))
    const prefill = (target.engine.encode || target.engine.completionsApi) && prefillOf(request)
    const isClosed = prefill && prepared && (prompt?.text ? !leavesOpen(prompt.text, prefill, prepared.format) : error)
    const ours = isClosed && (await withPrefill(await render(beforePrefill(request), true), prefill, prepared, post))
    if (ours) return ours
    return merged(prompt, { text: prompt?.text ?? (await tokenizer?.renderPrompt(request as never, signal)), error })
  }
}

/** The prompt of a new turn, with a prefill written after it. */
async function withPrefill(
  turn: Rendered,
  prefill: Prefill,
  prepared: PreparedRequest,
  ask: Ask,
): Promise<Rendered | undefined> {
  const { format, engine, request } = prepared
  const start = certainStart(format, { prompt: turn.text })
  if (!start) return undefined
  const written = asWritten(prefill, format, start)
  if (engine.completionsApi) return { ...turn, text: turn.text + written, isOurs: true }
  if (!turn.ids) return undefined
  const ids = written ? await engine.encode?.(ask, request.model, written) : []
  return ids && { ...turn, text: turn.text + written, ids: [...turn.ids, ...ids], isOurs: true }
}

/** The place of the request's first image, sound or file, which only the chat route can carry. */
export function mediaIn({ messages }: Json): string | undefined {
  for (const [at, message] of (Array.isArray(messages) ? messages : []).entries()) {
    const parts: unknown[] = Array.isArray(message?.content) ? message.content : []
    const part = parts.findIndex((each) => !['text', 'thinking', 'refusal'].includes((each as Json)?.type as string))
    if (part >= 0) return `messages[${at}].content[${part}]`
  }
  return undefined
}
