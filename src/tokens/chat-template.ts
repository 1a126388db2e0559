import type { Json, TemplateGap } from '../common/index.ts'
import { fitHistory, namesDeveloper, SampleChats, textOf } from '../history/index.ts'
import { ModelError, messageOf, PromptError } from './errors.ts'
import { filledIn } from './fill-in.ts'
import { adaptHistory } from './history.ts'
import { OverBudget } from './jinja/budget.ts'
import { compileTemplate } from './jinja/interpreter.ts'
import { type CheckedMessage, type CheckedRequest, checkRequest, type PromptRequest } from './request.ts'
import { probeTemplate, type TemplateTraits } from './template-traits.ts'

/** Renders requests with one model's chat template. */
export interface Renderer {
  /** The request's prompt, as Python's transformers renders it once the history fits the template. Throws a `PromptError` rather than guess. */
  renderPrompt(request: PromptRequest): string
  /** `false` if the template ignores `tools`, so that the model never learns of them. */
  readonly showsTools: boolean
  /** All that the template cannot write. Given this, `promptRequest` and `adjustRequest` write it into the messages. */
  readonly templateLacks: readonly TemplateGap[]
}

/** The tokens that a template may name, such as `bos_token` and `eos_token`. */
export type SpecialTokens = Readonly<Record<string, string>>

/** Compiles a chat template. To render text needs no tokenizer. */
export function createRenderer(chatTemplate: string, specialTokens: SpecialTokens = {}): Renderer {
  const template = new ChatTemplate(chatTemplate, specialTokens, 'The chat template')
  return { renderPrompt: (request) => template.renderPrompt(request), ...template.abilities }
}

/** All that a request tells a template. */
export interface Variables {
  messages: object[]
  continue_final_message: boolean
}

/** Marks where a continued message ends. transformers uses this text, and some templates look for it. */
const CONTINUE_HERE = 'CONTINUE_FINAL_MESSAGE_TAG '

/** A compiled template and its traits. Rendering takes two steps, so that the request's text can be guarded between. */
export class ChatTemplate {
  readonly #run: (variables: object) => string
  readonly traits: TemplateTraits
  readonly #origin: string
  readonly #lacks: readonly TemplateGap[]
  /** The gaps that are filled here. The others take a format's words, or are the template's own choice. */
  readonly #fills: readonly TemplateGap[]

  constructor(source: string, specialTokens: SpecialTokens, origin: string) {
    try {
      const run = compileTemplate(source)
      this.#run = (variables) => persist(run, { bos_token: '', eos_token: '', ...specialTokens, ...variables })
    } catch (cause) {
      throw new ModelError(`${origin} cannot be read as Jinja: ${messageOf(cause)}`, { cause })
    }
    this.traits = probeTemplate(source, this.#run)
    this.#origin = origin
    this.#lacks = [...this.traits.lacks, ...this.#shapesLacked(source)]
    const left = ['results', 'system', !this.traits.textHidesCalls && 'text-beside-calls']
    this.#fills = this.#lacks.filter((gap) => !left.includes(gap))
  }

  get abilities(): Omit<Renderer, 'renderPrompt'> {
    return { showsTools: !this.#lacks.includes('tools'), templateLacks: this.#lacks }
  }

  renderPrompt(request: PromptRequest): string {
    return this.render(this.variablesFor(request))
  }

  variablesFor(input: PromptRequest): Variables {
    const request = checkRequest(input)
    return this.#respell({ ...request, messages: fitHistory(request.messages, this.#fills) as CheckedMessage[] })
  }

  #shapesLacked(source: string): TemplateGap[] {
    const samples = new SampleChats({ lacks: this.traits.lacks, hasDeveloper: namesDeveloper(source) })
    const prompts: (string | undefined)[] = []
    for (const chat of samples.chats) {
      try {
        prompts.push(this.#run(this.#respell(chat as CheckedRequest)))
      } catch (error) {
        // A template that runs away on one chat would take as long on each of the others.
        if (error instanceof OverBudget) break
        prompts.push(undefined)
      }
    }
    return samples.gapsShownBy(prompts) ?? []
  }

  #respell(request: CheckedRequest): Variables {
    const continued = request.continue_final_message ?? false
    const needsSystem =
      this.traits.toolsNeedSystem &&
      request.tools?.length &&
      !/^(system|developer)$/.test(`${request.messages[0]?.role}`)
    const messages = needsSystem ? [{ role: 'system', content: '' }, ...request.messages] : request.messages
    const variables = {
      documents: null,
      reasoning_effort: request.reasoning_effort ?? undefined,
      ...request.chat_template_kwargs,
      messages: adaptHistory(continued ? markEnd(messages) : messages, this.traits),
      tools: request.tools?.length ? request.tools : null,
      add_generation_prompt: !continued && (request.add_generation_prompt ?? true),
      continue_final_message: continued,
    }
    return variables
  }

  render({ continue_final_message, ...variables }: Variables): string {
    try {
      const prompt = this.#run(variables)
      return continue_final_message ? cutAtMark(prompt) : prompt
    } catch (cause) {
      throw new PromptError(`${this.#origin} cannot render this request: ${messageOf(cause)}`, { cause })
    }
  }
}

/** Renders the variables as they are or, failing that, filled in. */
function persist(run: (variables: object) => string, variables: Json): string {
  try {
    return run(variables)
  } catch (error) {
    if (error instanceof OverBudget) throw error
    return run(filledIn(variables))
  }
}

function markEnd(messages: CheckedMessage[]): CheckedMessage[] {
  const last = messages.at(-1) as CheckedMessage
  return messages.with(-1, { ...last, content: textOf(last.content) + CONTINUE_HERE })
}

function cutAtMark(prompt: string): string {
  const at = prompt.lastIndexOf(CONTINUE_HERE.trim())
  if (at < 0) throw new Error('it leaves out the message that continue_final_message is to go on with')
  // A template that trimmed the mark's own space would have trimmed the message's too.
  return prompt.startsWith(CONTINUE_HERE, at) ? prompt.slice(0, at) : prompt.slice(0, at).trimEnd()
}
