import { isObject, type Json } from '../common/index.ts'
import type { Ask, Engine } from './engine.ts'
import { generate } from './ollama-generate.ts'
import { OPENAI_EFFORTS, sizeIn, textIn } from './shared.ts'

export const ollama: Engine<'ollama'> = {
  name: 'ollama',
  // Other servers imitate its routes, but not that a model is owned by the namespace in its name.
  async describe(ask, listed) {
    if (!textIn((await ask('/api/version'))?.version)) return undefined
    const isOwn = ({ id, owned_by }: Json) => owned_by === 'library' || String(id).includes(`${owned_by}/`)
    return listed.every(isOwn) ? {} : undefined
  },
  async describeModel(ask, model) {
    const shown = await ask('/api/show', { model })
    if (!shown) return undefined
    const settings = String(shown.modelfile)
    const can = (what: string) => (Array.isArray(shown.capabilities) ? shown.capabilities.includes(what) : undefined)
    const builtIn = (/^RENDERER (\S+)$/m.exec(settings) ?? /^PARSER (\S+)$/m.exec(settings))?.[1]
    return {
      source: builtIn,
      chatTemplate: textIn(shown.template),
      contextLength:
        (await loadedContext(ask, model)) ?? sizeIn(Number(/^num_ctx +(\d+)/m.exec(String(shown.parameters))?.[1])),
      hasThinkingSwitch: can('thinking') ?? false,
      templateLacks: can('tools') === false ? ['tools', 'calls', 'results'] : undefined,
      isHosted: Boolean(shown.remote_host),
    }
  },
  async render(ask, request, { isHosted, contextLength }) {
    if (isHosted !== false) return {}
    const text = await promptOf(ask, request)
    if (text === undefined) return {}
    // Rendering has loaded the model.
    const loaded = contextLength ?? (await loadedContext(ask, String(request.model)))
    return { text, contextLength: loaded, isTruncated: await lacksMessage(ask, text, request) }
  },
  truncates: true,
  // Its chat applies a format once the model has thought, and never if the model writes no thought.
  routeFor: ({ needsJson, mayThink }, { isHosted, hasThinkingSwitch }) =>
    isHosted !== false || (needsJson && mayThink && hasThinkingSwitch) ? 'chat' : 'completions',
  completionsApi: generate,
  parsesUnderGrammar: true,
  ignoresChoice: true,
  readsReasoning: true,
  efforts: ['none', ...OPENAI_EFFORTS],
  switchesByEffort: true,
  contextAdvice: 'Ollama gives a model more context with OLLAMA_CONTEXT_LENGTH or num_ctx.',
  backend: 'own',
  completionsIgnoreFormat: true,
  completionsSchema: (format) => ({ format }),
}

const objectsIn = (list: unknown): Json[] => (Array.isArray(list) ? list.filter(isObject) : [])

/** A model is given far less context than it was trained with, and only a loaded one shows how much. */
async function loadedContext(ask: Ask, model: string): Promise<number | undefined> {
  const loaded = objectsIn((await ask('/api/ps'))?.models)
  return sizeIn(loaded.find(({ name }) => name === model || name === `${model}:latest`)?.context_length)
}

async function promptOf(ask: Ask, request: Json): Promise<string | undefined> {
  // A build that is too old for the field generates, so it is kept short.
  const answer = await ask('/v1/chat/completions', { ...request, _debug_render_only: true, max_tokens: 1 })
  return textIn((answer?._debug_info as Json | undefined)?.rendered_template)
}

/** It drops the oldest messages that do not fit, without a word. A template that only respells one does so in any history. */
async function lacksMessage(ask: Ask, prompt: string, request: Json): Promise<boolean> {
  const messages = objectsIn(request.messages)
  let reached = 0
  for (const [at, { role, content }] of messages.entries()) {
    const text = role === 'user' && (textIn(content) ?? textIn(objectsIn(content)[0]?.text))?.trim()
    if (!text) continue
    const found = prompt.indexOf(text, reached)
    if (found < 0) {
      const shorter = await promptOf(ask, { ...request, messages: messages.slice(0, at + 1) })
      return shorter !== prompt && Boolean(shorter?.includes(text))
    }
    reached = found + text.length
  }
  return false
}
