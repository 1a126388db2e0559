import { formats, resolveFormat } from '../catalog/index.ts'
import { merged } from '../common/index.ts'
import type { Format, FormatDeclaration } from '../format/index.ts'
import { FORMAT } from '../format/validate.ts'
import { checkOptions, OBJECT, required, STRING, type Table } from '../options/index.ts'
import type { Detokenizer, IdParser } from '../stream/plug-ins.ts'
import { ChatTemplate, type Renderer } from './chat-template.ts'
import { findFormat, specialTokensIn, templateIn } from './config.ts'
import { type Decoder, StreamDecoder } from './decoder.ts'
import { ModelError } from './errors.ts'
import { ID_PARSER_OPTIONS, type IdParserOptions, TokenParser } from './id-parser.ts'
import type { Lexicon } from './lexicon.ts'
import { decodeDisguised, undisguise } from './look-alikes.ts'
import type { PromptRequest } from './request.ts'
import { guardVariables } from './safe-prompt.ts'
import { lexiconOfJson } from './tokenizer-json.ts'
import { Vocabulary } from './vocabulary.ts'

/** A model's tokenizer, chat template and format. It is a `detokenizer` for `wrapStream`, and serves any number of turns. */
export interface Model extends Detokenizer, Renderer {
  /** The format that was given, else the one learned from the model's templates, else the name's. */
  readonly format: Format | undefined
  readonly chatTemplate: string | undefined
  /** The token that ends a text, whatever the format. */
  readonly eosToken: string | undefined
  /** The request's prompt as ids. Text in the request that looks like a control token stays text. */
  encodePrompt(request: PromptRequest): number[]
  /** A parser of ids, for the model's format unless the options name one. `onText` sees the decoded deltas. */
  createParser(options?: IdParserOptions, onText?: (delta: string) => void): IdParser
  /** An incremental detokenizer. Given the ids that came before, it keeps the space before the first word. */
  createDecoder(promptIds?: readonly number[]): Decoder
  /** Encodes text that you trust: what looks like a control token becomes one. Adds no token of its own. */
  encode(text: string): number[]
  /** The text of these ids, with control tokens kept. */
  decode(ids: readonly number[]): string
  /** The same, for an engine that takes only text: a zero-width space breaks each look-alike of a control token. */
  decodeSafely(ids: readonly number[]): string
}

/** A model's files, already read. */
export interface ModelParts {
  /** The parsed tokenizer.json. */
  tokenizer: object
  /** The parsed tokenizer_config.json, which names the special tokens and may hold the template. */
  tokenizerConfig?: object
  /** The chat template's source. It outranks the one in `tokenizerConfig`. */
  chatTemplate?: string
  /** The model's Hub id or folder, for errors and for detecting the format. */
  name?: string
  /** Overrides the detected format. */
  format?: string | FormatDeclaration
}

const PARTS: Table<ModelParts> = {
  tokenizer: required(OBJECT),
  tokenizerConfig: OBJECT,
  chatTemplate: STRING,
  name: STRING,
  format: FORMAT,
}

/** Builds a model from JSON objects. That takes about a second for a real vocabulary, so do it once. */
export function createModel(given: ModelParts): Model {
  const { tokenizer, ...parts } = checkOptions(given, PARTS)
  const origin = `The tokenizer.json${parts.name ? ` of ${parts.name}` : ''}`
  return modelOf(parts, (markup) => lexiconOfJson(tokenizer, parts.tokenizerConfig ?? {}, markup, origin))
}

/** As `createModel`, for tokens of any source. `markup` is all the text in which markers are spelled. */
export function modelOf(parts: Omit<ModelParts, 'tokenizer'>, lexiconFor: (markup: string) => Lexicon): Model {
  const { tokenizerConfig = {}, name } = parts
  const specialTokens = specialTokensIn(tokenizerConfig)
  const owner = name ? ` of ${name}` : ''
  const chatTemplate = parts.chatTemplate ?? templateIn(tokenizerConfig)
  const template = chatTemplate && new ChatTemplate(chatTemplate, specialTokens, `The chat template${owner}`)
  const renderer = template
    ? { renderPrompt: (chat: PromptRequest) => template.render(template.variablesFor(chat)) }
    : undefined
  const format = parts.format
    ? resolveFormat({ format: parts.format })
    : findFormat({ model: name, chatTemplate, config: tokenizerConfig, renderer }).format
  const markup = [chatTemplate, ...[format, ...formats].flatMap((each) => each?.markers)].join('\n')
  const lexicon = lexiconFor(markup)
  const vocabulary = new Vocabulary(lexicon)

  const renderWith = (request: PromptRequest, guarded: boolean) => {
    if (!template) throw new ModelError(`${name ?? 'The model'} has no chat template. Pass one as \`chatTemplate\`.`)
    const variables = template.variablesFor(request)
    return template.render(
      guarded ? guardVariables(variables, vocabulary.controls, reasoningMarkers(format)) : variables,
    )
  }
  return {
    format,
    chatTemplate,
    eosToken: specialTokens.eos_token,
    ...(template ? template.abilities : { showsTools: false, templateLacks: [] }),
    renderPrompt: (request) => renderWith(request, false),
    encodePrompt: (request) => vocabulary.encode(renderWith(request, true)),
    createParser: (options, onText) =>
      new TokenParser(vocabulary, merged({ format, model: name }, checkOptions(options, ID_PARSER_OPTIONS)), onText),
    createDecoder: (promptIds = []) => new StreamDecoder(vocabulary, promptIds.length > 0),
    encode: (text) => vocabulary.encode(text),
    decode(ids) {
      const decoder = new StreamDecoder(vocabulary, false)
      return decoder.push(ids) + decoder.end()
    },
    decodeSafely: (ids) => undisguise(decodeDisguised(vocabulary, ids, false), '\u200B'),
    countTokens: (text) => lexicon.count(text),
  }
}

/** Where a turn is a list of messages, these markers frame other things too, and no client leaves them in content. */
function reasoningMarkers(format: Format | undefined): string[] {
  return format?.reasoning && !format.messages ? [format.reasoning.open.trim(), format.reasoning.close.trim()] : []
}
