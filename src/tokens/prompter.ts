import { ChatTemplate } from './chat-template.ts'
import { specialTokensIn } from './config.ts'
import type { PromptRequest } from './request.ts'
import { guardVariables } from './safe-prompt.ts'
import type { Stretch } from './stretches.ts'
import { lexiconOfJson } from './tokenizer-json.ts'
import { Vocabulary } from './vocabulary.ts'

/** All that a prompter is made from, as plain data. */
export interface Blueprint {
  tokenizer: object
  tokenizerConfig: object
  chatTemplate: string
  name: string | undefined
  markup: string
  reasoningMarkers: string[]
}

/** The slow steps from a request to its ids. Each takes and gives plain data, so that another thread can run it. */
export class Prompter {
  constructor(
    private readonly template: ChatTemplate,
    readonly vocabulary: Vocabulary,
    private readonly reasoningMarkers: string[],
  ) {}

  static from({ tokenizer, tokenizerConfig, chatTemplate, name, markup, reasoningMarkers }: Blueprint): Prompter {
    const vocabulary = new Vocabulary(lexiconOfJson(tokenizer, tokenizerConfig, markup, name))
    return new Prompter(templateOf(chatTemplate, tokenizerConfig, name), vocabulary, reasoningMarkers)
  }

  render(request: PromptRequest): string {
    return this.template.renderPrompt(request)
  }

  /** The prompt, in which only the template's own markup is control tokens. */
  stretchesFor(request: PromptRequest): Stretch[] {
    const { template, vocabulary } = this
    const guarded = guardVariables(template.variablesFor(request), vocabulary.controls, this.reasoningMarkers)
    return vocabulary.stretchesIn(template.render(guarded))
  }

  encodeEach(stretches: Stretch[]): Uint32Array[] {
    return stretches.map((stretch) => this.vocabulary.encodeAnew(stretch))
  }
}

export function templateOf(chatTemplate: string, tokenizerConfig: object, name: string | undefined): ChatTemplate {
  return new ChatTemplate(
    chatTemplate,
    specialTokensIn(tokenizerConfig),
    `The chat template${name ? ` of ${name}` : ''}`,
  )
}
