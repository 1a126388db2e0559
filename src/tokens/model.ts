import { formats, resolveFormat } from '../catalog/index.ts'
import { merged } from '../common/index.ts'
import type { Format, FormatDeclaration } from '../format/index.ts'
import { FORMAT } from '../format/validate.ts'
import { checkOptions, OBJECT, required, STRING, type Table } from '../options/index.ts'
import type { Detokenizer, IdParser } from '../stream/plug-ins.ts'
import type { Renderer } from './chat-template.ts'
import { findFormat, specialTokensIn, templateIn } from './config.ts'
import { type Decoder, StreamDecoder } from './decoder.ts'
import { ModelError } from './errors.ts'
import { ID_PARSER_OPTIONS, type IdParserOptions, TokenParser } from './id-parser.ts'
import type { Lexicon } from './lexicon.ts'
import { decodeDisguised, undisguise } from './look-alikes.ts'
import { markPortable } from './portable.ts'
import { Prompter, templateOf } from './prompter.ts'
import type { PromptRequest } from './request.ts'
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
  return modelOf(parts, (markup) => lexiconOfJson(tokenizer, parts.tokenizerConfig ?? {}, markup, parts.name))
}

/** As `createModel`, for tokens of any source. `markup` is all the text in which markers are spelled. */
export function modelOf(parts: Omit<ModelParts, 'tokenizer'>, lexiconFor: (markup: string) => Lexicon): Model {
  const { tokenizerConfig = {}, name } = parts
  const chatTemplate = parts.chatTemplate ?? templateIn(tokenizerConfig)
  const template = chatTemplate ? templateOf(chatTemplate, tokenizerConfig, name) : undefined
  const format = parts.format
    ? resolveFormat({ format: parts.format })
    : findFormat({ model: name, chatTemplate, config: tokenizerConfig, renderer: template }).format
  const markup = [chatTemplate, ...[format, ...formats].flatMap((each) => each?.markers)].join('\n')
  const lexicon = lexiconFor(markup)
  const vocabulary = new Vocabulary(lexicon)
  const reasoningMarkers = reasoningMarkersOf(format)
  const prompter = template && new Prompter(template, vocabulary, reasoningMarkers)

  function needPrompter(): Prompter {
    if (!prompter) throw new ModelError(`${name ?? 'The model'} has no chat template. Pass one as \`chatTemplate\`.`)
    return prompter
  }
  const model: Model = {
    format,
    chatTemplate,
    eosToken: specialTokensIn(tokenizerConfig).eos_token,
    ...(template ? template.abilities : { showsTools: false, templateLacks: [] }),
    renderPrompt: (request) => needPrompter().render(request),
    encodePrompt: (request) => vocabulary.idsOf(needPrompter().stretchesFor(request)),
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
  if (chatTemplate && prompter && lexicon.json) {
    const blueprint = { tokenizer: lexicon.json, tokenizerConfig, chatTemplate, name, markup, reasoningMarkers }
    markPortable(model, { prompter, blueprint })
  }
  return model
}

/** Where a turn is a list of messages, these markers frame other things too, and no client leaves them in content. */
function reasoningMarkersOf(format: Format | undefined): string[] {
  return format?.reasoning && !format.messages ? [format.reasoning.open.trim(), format.reasoning.close.trim()] : []
}
