/** A model's tokenizer and chat template, from a GGUF file that node-llama-cpp has loaded. */
import { ModelError } from '../tokens/errors.ts'
import { controlsAmong, type Lexicon } from '../tokens/lexicon.ts'
import { type Model, modelOf } from '../tokens/model.ts'
import type { Overrides } from './adapter.ts'

/** A `LlamaModel`, as far as its tokens go. */
export interface GgufModel {
  readonly filename?: string | undefined
  readonly fileInfo: { readonly metadata: { readonly tokenizer: GgufTokenizer } }
  readonly tokens: { readonly bos: number | null; readonly eos: number | null; readonly shouldPrependBosToken: boolean }
  tokenize(text: string, specialTokens?: boolean, options?: 'trimLeadingSpace'): number[]
}

interface GgufTokenizer {
  readonly chat_template?: string
  readonly ggml: {
    readonly model: string
    readonly tokens: readonly string[]
    readonly token_type?: readonly number[]
    readonly add_space_prefix?: boolean
  }
}

/** The types of token that llama.cpp looks for in a text. */
const [UNKNOWN, CONTROL, USER_DEFINED] = [2, 3, 4]

const SPELLINGS = new Map<string, Lexicon['spelling']>([
  ['gpt2', 'byte-level'],
  ['llama', 'byte-fallback'],
  ['gemma4', 'byte-fallback'],
])

export function modelOfGguf(model: GgufModel, overrides: Overrides): Model {
  const { chat_template, ggml } = model.fileInfo.metadata.tokenizer
  const { bos, eos, shouldPrependBosToken } = model.tokens
  const tokenizerConfig = { chat_template, bos_token: ggml.tokens[bos ?? -1], eos_token: ggml.tokens[eos ?? -1] }
  const made = modelOf({ tokenizerConfig, name: model.filename, ...overrides }, (markup) => lexiconOf(model, markup))
  if (bos === null || !shouldPrependBosToken) return made
  return {
    ...made,
    // The templates of GGUF files often leave this token to llama.cpp.
    encodePrompt(request) {
      const ids = made.encodePrompt(request)
      return ids[0] === bos ? ids : [bos, ...ids]
    },
  }
}

function lexiconOf(model: GgufModel, markup: string): Lexicon {
  const { model: kind, tokens, token_type: types = [], add_space_prefix } = model.fileInfo.metadata.tokenizer.ggml
  const spelling = SPELLINGS.get(kind)
  if (!spelling)
    throw new ModelError(`The model's tokenizer is of the kind ${kind}; only byte-level and SentencePiece are read`)
  const added = types.flatMap((type, id) =>
    [UNKNOWN, CONTROL, USER_DEFINED].includes(type)
      ? { id, content: tokens[id] ?? '', special: type !== USER_DEFINED }
      : [],
  )
  return {
    size: tokens.length,
    added,
    controls: controlsAmong(added, markup),
    spelling,
    dropsFirstSpace: add_space_prefix ?? kind === 'llama',
    tokenOf: (id) => tokens[id],
    // It finds user-defined tokens even in plain text, so only to encode the pieces apart keeps a look-alike text.
    encode: (before, pieces, after) =>
      pieces.flatMap((piece, at) => {
        const text = (at === 0 ? before : '') + piece + (at === pieces.length - 1 ? after : '')
        return model.tokenize(text, true, at === 0 ? undefined : 'trimLeadingSpace')
      }),
    count: (text) => model.tokenize(text).length,
  }
}
