/** Gets a request's rendered prompt from the engine, or from a tokenizer at hand. */

import { type Json, merged } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { mintId } from '../stream/wire.ts'
import type { Tokenizer } from './options.ts'
import type { Engine, Profile } from './profile.ts'
import type { Routes } from './routes.ts'
import { type Send, sizeIn, textIn } from './transport.ts'

/** As much of a prompt as could be had. */
export interface Prompt {
  /** Where there are ids, this may be just the tail. */
  text?: string | undefined
  ids?: number[] | undefined
  contextLength?: number | undefined
  /** Why the engine gave no more, if it has the routes. */
  error?: unknown
}

/** What a prompt is rendered from. */
export interface PromptJob {
  request: Json
  engine: Engine
  profile: Profile
  routes: Routes
  format: Format | undefined
  tokenizer?: Tokenizer | undefined
  /** The ids will be used, and not only the tail. */
  needsIds: boolean
}

type Post = (path: string, body: Json) => Promise<Json | undefined>

/** Enough to hold the assistant's header and all that a template writes after it. */
const TAIL_TOKENS = 256
const TEMPLATE_FIELDS = [
  'model',
  'messages',
  'tools',
  'tool_choice',
  'documents',
  'chat_template',
  'chat_template_kwargs',
  'reasoning_effort',
  'add_generation_prompt',
  'continue_final_message',
]

const RENDERERS: Partial<Record<Engine, (post: Post, job: PromptJob) => Promise<Prompt>>> = {
  // vLLM refuses to continue a message unless it is also told not to open another.
  vllm: (post, { request: { tool_choice, ...request } }) =>
    tokenize(post, '', request.continue_final_message ? { ...request, add_generation_prompt: false } : request, {}),
  // SGLang's chat route ignores add_generation_prompt, and with it this route would not render as that one does.
  sglang: (post, { request: { add_generation_prompt, ...request } }) =>
    tokenize(post, '/v1', request, { skip_special_tokens: false }),
  'llama.cpp': applyTemplate,
}

/**
 * A prompt that is to be sent comes from the tokenizer if there is one, as only that knows every control token.
 * Otherwise the engine's word is the truer, since it is the engine that will render.
 */
export async function renderPrompt(job: PromptJob, send: Send): Promise<Prompt> {
  const { request, routes } = job
  const tokenizer = job.tokenizer?.chatTemplate && !mediaIn(request) ? job.tokenizer : undefined
  if (tokenizer && job.needsIds) {
    const ids = tokenizer.encodePrompt(request as never)
    return { ids, text: tokenizer.decode(tailOf(ids, request)) }
  }
  let error: unknown
  const post: Post = async (path, body) => {
    const answer = await routes.ask(send, { path, body })
    error ??= answer.error
    return answer.json
  }
  const shaping = Object.fromEntries(TEMPLATE_FIELDS.map((field) => [field, request[field] ?? undefined]))
  const prompt = await RENDERERS[job.engine]?.(post, merged(job, { request: shaping }))
  return merged(prompt, { text: prompt?.text ?? tokenizer?.renderPrompt(request as never), error })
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

/** A message that is to be continued is part of the turn, however long it is. */
function tailOf(ids: number[], request: Json): number[] {
  return request.continue_final_message ? ids : ids.slice(-TAIL_TOKENS)
}

function idsIn(answer: Json | undefined): number[] | undefined {
  const tokens = answer?.tokens
  return Array.isArray(tokens) && tokens.length > 0 && tokens.every(Number.isInteger) ? tokens : undefined
}

async function tokenize(post: Post, prefix: string, request: Json, keepSpecial: Json): Promise<Prompt> {
  const answer = await post(`${prefix}/tokenize`, request)
  const ids = idsIn(answer)
  if (!ids) return {}
  const tail = await post(`${prefix}/detokenize`, {
    model: request.model,
    tokens: tailOf(ids, request),
    ...keepSpecial,
  })
  return { ids, text: textIn(tail?.prompt ?? tail?.text), contextLength: sizeIn(answer?.max_model_len) }
}

/**
 * llama.cpp gives text, in which a user's `<|end|>` looks like the template's. So each look-alike is broken by a mark,
 * and the prompt is tokenized in pieces that part at the marks.
 */
async function applyTemplate(post: Post, { request, format, profile, needsIds }: PromptJob): Promise<Prompt> {
  const mark = mintId('')
  const rendered = await post('/apply-template', needsIds ? breakControls(request, format, mark) : request)
  const pieces = textIn(rendered?.prompt)?.split(mark)
  const text = pieces?.join('')
  if (!pieces || !needsIds) return { text }
  const add_special = !(profile.bosToken && text?.startsWith(profile.bosToken))
  const content = pieces.length > 1 ? pieces : text
  return { text, ids: idsIn(await post('/tokenize', { model: request.model, content, add_special })) }
}

function breakControls(request: Json, format: Format | undefined, mark: string): Json {
  const declared = [...(format?.stops ?? []), ...(format?.controls ?? [])].map((token) => token.replace(/\W/g, '\\$&'))
  const control = new RegExp(['<[|｜]', '</?s>', '\\[/?[A-Z_]{3,}\\]', ...declared].join('|'), 'g')
  const broken = (value: unknown): unknown => {
    if (typeof value === 'string') return value.replace(control, (token) => token[0] + mark + token.slice(1))
    if (typeof value !== 'object' || value === null) return value
    if (Array.isArray(value)) return value.map(broken)
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [broken(key), broken(item)]))
  }
  return { ...request, messages: broken(request.messages), tools: broken(request.tools) }
}
