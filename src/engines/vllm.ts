import type { Json } from '../common/index.ts'
import type { Conduct, Engine, Trial } from './engine.ts'
import { ALL_EFFORTS, continuousUsage, idsIn, KEEP_UNSPACED, textIn, tokenizing } from './shared.ts'

const LACKS_PARSER = /requires --(enable-auto-tool-choice|tool-call-parser)|tool parsing is disabled/

const tokenize = tokenizing('')

export const vllm: Engine<'vllm'> = {
  name: 'vllm',
  owner: ['vllm', 'vllm-frontend-rs'],
  async describe(ask, listed) {
    const chatTemplate = textIn((await ask('/tokenizer_info'))?.chat_template)
    if (chatTemplate) return { chatTemplate }
    // Others have a /version too, so it counts only where no model's owner can tell.
    return listed.length === 0 && /^0\./.test(String((await ask('/version'))?.version)) ? {} : undefined
  },
  examine,
  // It refuses to continue a message unless it is also told not to open another.
  render: (ask, { tool_choice, ...request }) =>
    tokenize(ask, request.continue_final_message ? { ...request, add_generation_prompt: false } : request),
  renderChat: async (ask, chat) => (await tokenize(ask, chat, true)).text,
  encode: async (ask, model, prompt) =>
    idsIn((await ask('/tokenize', { model, prompt, add_special_tokens: false }))?.tokens),
  // A template that reads tool_choice would pass our "none" on to the model.
  altersOnChat: ({ request }) => request?.builtIntoEngines || request?.variables?.includes('tool_choice'),
  rawToolChoice: 'none',
  discardsCalls: true,
  lacksParser: LACKS_PARSER,
  chatFields: { ...KEEP_UNSPACED, return_prompt_text: true },
  completionsFields: () => ({ ...KEEP_UNSPACED, add_special_tokens: false }),
  tokenIds: ({ isChat, parsesReasoning }) => (isChat && parsesReasoning ? undefined : { return_token_ids: true }),
  readsReasoning: true,
  efforts: ALL_EFFORTS,
  forwardsEffort: true,
  budget: (tokens) => ({ thinking_token_budget: tokens }),
  runningUsage: continuousUsage,
  takesStopIds: true,
  needsMaxTokens: true,
  backend: 'xgrammar',
  takesTags: true,
  turnsToLlguidance: true,
  constraintFields: ['structured_outputs'],
  regex: (regex) => ({ structured_outputs: { regex } }),
  grammar: (grammar) => ({ structured_outputs: { grammar } }),
}

/** No model begins a turn with this, so it comes back only under a grammar that binds from the first token. */
const FORCED_TEXT = '7391504628'
const FORCED = { structured_outputs: { choice: [FORCED_TEXT] }, max_tokens: 3 }

/** No route shows its parser flags. Nothing here depends on what the model chooses to say. */
async function examine({ request, post, idsOf, answers }: Trial): Promise<Conduct> {
  const chat = (body: Json) => post('/v1/chat/completions', { ...body, ...FORCED })
  const { tools, tool_choice, ...bare } = request
  const [ids, bareIds] = await Promise.all([idsOf(request), idsOf(bare)])
  // A hosted API may pass on vLLM's list of models, but not its other routes, and it would bill for this.
  if (!ids && !(await answers('/version'))) return {}
  const [auto, { json: none }] = await Promise.all([
    chat({ ...request, tool_choice: 'auto' }),
    chat({ ...request, tool_choice: 'none' }),
  ])
  const engineParsesCalls = auto.json ? true : LACKS_PARSER.test(auto.refusal ?? '') ? false : undefined
  if (!none) return { engineParsesCalls: engineParsesCalls || undefined }

  const bareSize = bareIds?.length ?? usageOf((await chat(bare)).json).prompt_tokens
  const hidesTools = usageOf(none).prompt_tokens === bareSize && ids?.length !== bareSize
  const counted = (usageOf(none).completion_tokens_details as Json | undefined)?.reasoning_tokens
  const engineParsesReasoning = counted != null || saidIn(none).reasoning !== ''
  if (!engineParsesReasoning) return { engineParsesCalls, hidesTools, engineParsesReasoning }

  const raw = ids && (await post('/v1/completions', { model: request.model, prompt: ids, ...FORCED })).json
  const grammarWaitsOn = { chat: !isForced(none), completions: raw && !isForced(raw) }
  return { engineParsesCalls, hidesTools, engineParsesReasoning, grammarWaitsOn }
}

const usageOf = (response: Json | undefined) => (response?.usage ?? {}) as Json

function saidIn({ choices }: Json): { reasoning: string; text: string } {
  const { message, text } = (Array.isArray(choices) && choices[0]) || {}
  return { reasoning: message?.reasoning ?? message?.reasoning_content ?? '', text: message?.content ?? text ?? '' }
}

function isForced(response: Json): boolean {
  const { reasoning, text } = saidIn(response)
  return reasoning + text !== '' && FORCED_TEXT.startsWith(reasoning + text)
}
