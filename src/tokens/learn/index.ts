import type { TemplateGap } from '../../common/index.ts'
import { asFormat, type Format } from '../../format/index.ts'
import { checked, checkOptions, FLAG, OBJECT, STRING, type Table } from '../../options/index.ts'
import { createRenderer, type Renderer } from '../chat-template.ts'
import { ModelError } from '../errors.ts'
import { drive, driveAsync, type RenderChat } from './drive.ts'
import { Unspellable } from './pattern.ts'
import { writerOf } from './response-template.ts'
import { type Finding, study } from './study.ts'
import type { Hints } from './survey.ts'

export type { Finding, RenderChat }

/** What is known of a model besides its chat template. */
export interface LearnOptions {
  /** The tokens that the template may name, from the model's tokenizer_config.json. */
  bos_token?: string | null
  eos_token?: string | null
  /** The model's name. Its built-in format is tried first. */
  model?: string | null
  /** `false` tries no built-in format, so that the result comes from the renderings alone. */
  builtIn?: boolean
}

const OPTIONS: Table<LearnOptions> = { bos_token: STRING, eos_token: STRING, model: STRING, builtIn: FLAG }

/**
 * The format of any model that has a chat template: the built-in one that reads the template's own turns back, else one
 * that is learned from them and does. Else `undefined`, never a guess.
 */
export function learnFormat(chatTemplate: string, options?: LearnOptions): Format | undefined {
  return explainTemplate(chatTemplate, options).format
}

/** As `learnFormat`, with the reason for the format, or for none. */
export function explainTemplate(chatTemplate: string, options?: LearnOptions): Finding {
  const { bos_token = '', eos_token = '' } = readOptions(options)
  try {
    const renderer = createRenderer(checked('chatTemplate', chatTemplate, STRING), { bos_token, eos_token })
    return learnWith(renderer, chatTemplate, options)
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    return { reason: error.message.replace(/^The/, 'its') }
  }
}

/** As `explainTemplate`, for a template that is compiled already. */
export function learnWith(
  renderer: Pick<Renderer, 'renderPrompt'>,
  chatTemplate: string,
  options?: LearnOptions,
): Finding {
  return drive(study({ ...readOptions(options), chatTemplate }), renderer)
}

/**
 * As `explainTemplate`, through an engine that hides its template but renders a chat. It asks for at most 40
 * renderings, in a few batches, and for none twice. It rejects if `render` does.
 */
export async function learnByRendering(render: RenderChat, options?: LearnOptions): Promise<Finding> {
  return driveAsync(study(readOptions(options)), render)
}

/** As `explainTemplate`, for the `response_template` of a tokenizer's config. The reason names what cannot be read. */
export function explainResponseTemplate(responseTemplate: object, options?: LearnOptions): Finding {
  const hints = readOptions(options)
  try {
    const writer = writerOf(checked('responseTemplate', responseTemplate, OBJECT), hints.eos_token)
    const { format, reason, misread } = drive(study(hints), writer)
    const unknown = writer.stops.filter((stop) => !format?.stops.includes(stop))
    return {
      format: format && unknown.length > 0 ? asFormat({ ...format, stops: [...format.stops, ...unknown] }) : format,
      reason: [reason.replace('chat template', 'response_template'), ...writer.gaps].join('; '),
      misread,
    }
  } catch (error) {
    if (!(error instanceof Unspellable)) throw error
    return { reason: `its response_template cannot be a format: ${error.message}` }
  }
}

/** What a template cannot write, or nothing if it cannot be read. */
export function gapsOfTemplate(chatTemplate: string): readonly TemplateGap[] | undefined {
  try {
    return createRenderer(chatTemplate).templateLacks
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    return undefined
  }
}

function readOptions(options: LearnOptions | undefined): Hints {
  const { bos_token, eos_token, model, builtIn = true } = checkOptions(options, OPTIONS)
  return { bos_token: bos_token || undefined, eos_token: eos_token || undefined, model: model ?? undefined, builtIn }
}
