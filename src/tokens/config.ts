/** What a tokenizer_config.json says of a model's turns. */
import { explainFormat } from '../catalog/index.ts'
import { isObject } from '../common/index.ts'
import type { Renderer, SpecialTokens } from './chat-template.ts'
import { explainResponseTemplate, explainTemplate, type Finding, learnWith } from './learn/index.ts'

/** Older configs list several templates by name. The one for tools also serves requests that have none. */
export function templateIn({ chat_template: given }: { chat_template?: unknown }): string | undefined {
  const named = (name: string) => (Array.isArray(given) ? given.find((each) => each?.name === name)?.template : given)
  const template = named('tool_use') ?? named('default')
  return typeof template === 'string' ? template : undefined
}

export function specialTokensIn(config: object): SpecialTokens {
  const tokens = Object.entries(config).map(([name, token]) => [name, token?.content ?? token])
  return Object.fromEntries(tokens.filter(([name, token]) => name.endsWith('_token') && typeof token === 'string'))
}

/** What there is to tell a model's format by. */
export interface ModelClues {
  model?: string
  chatTemplate?: string
  config: { response_template?: unknown }
  /** The chat template, if it is compiled already. */
  renderer?: Pick<Renderer, 'renderPrompt'>
}

/**
 * The chat template comes first, since it shows the very text. Then the response template, where that tells more. The
 * name counts only where neither shows any turn that could prove it wrong.
 */
export function findFormat({ model, chatTemplate, config, renderer }: ModelClues): Finding {
  const { bos_token, eos_token } = specialTokensIn(config)
  const options = { bos_token, eos_token, model }
  const findings: Finding[] = []
  if (chatTemplate)
    findings.push(renderer ? learnWith(renderer, chatTemplate, options) : explainTemplate(chatTemplate, options))
  if (!findings[0]?.format?.call && isObject(config.response_template))
    findings.push(explainResponseTemplate(config.response_template, options))

  const best = findings.find(({ format }) => format?.call) ?? findings.find(({ format }) => format)
  const named = findings.some(({ misread }) => misread) ? undefined : explainFormat({ model, chatTemplate })
  const reason = findings.map((finding) => finding.reason).join(', and ')
  if (best) return findings.every(({ format }) => format) ? best : { ...best, reason }
  return named ? { format: named.format, reason: named.reason } : { reason: reason || 'its name is not known' }
}
