import type { GenerateInput } from '../client/index.ts'
import { OptionsError } from '../common/index.ts'
import { checkOptions } from '../options/index.ts'
import { given, type InProcessModel, inTurns, OVERRIDES, type Overrides } from './adapter.ts'
import { forGbnf } from './gbnf-schema.ts'
import { type GgufModel, modelOfGguf } from './gguf.ts'

/** What is used of node-llama-cpp. */
export interface NodeLlamaCppParts {
  /** From `context.getSequence()`. */
  sequence: {
    readonly model: GgufModel & {
      readonly llama: {
        createGrammar(options: { grammar: string }): Promise<object>
        createGrammarForJsonSchema(schema: never): Promise<{ readonly grammar: string }>
      }
      isEogToken(token: never): boolean
    }
    readonly contextSize: number
    readonly nextTokenIndex: number
    adaptStateToTokens(tokens: never[], allowShift?: boolean): Promise<void>
    evaluate(tokens: never[], options?: never): AsyncIterable<number>
  }
  /** The class of that name, with which a turn is held to a schema. */
  LlamaGrammarEvaluationState: new (
    options: never,
  ) => object
}

/** As in llama.cpp's server. */
const PENALISED_TOKENS = 64
/** It has the model write these after JSON, to stop it by. Without them, the model must end its turn. */
const TRAILING_NEWLINES = ' "\\n\\n\\n\\n" [\\n]*'

/**
 * Serves a model of node-llama-cpp. A turn evaluates only what its prompt adds to the one before.
 *
 *     const fetch = createFetch(fromNodeLlamaCpp({ sequence: context.getSequence(), LlamaGrammarEvaluationState }))
 */
export function fromNodeLlamaCpp(parts: NodeLlamaCppParts, overrides?: Overrides): InProcessModel {
  const { sequence, LlamaGrammarEvaluationState } = Object(parts) as NodeLlamaCppParts
  if (typeof sequence?.evaluate !== 'function' || typeof LlamaGrammarEvaluationState !== 'function')
    throw new OptionsError('fromNodeLlamaCpp needs { sequence: context.getSequence(), LlamaGrammarEvaluationState }.')
  const { model } = sequence

  async function grammarStateFor({ schema, grammar }: GenerateInput): Promise<object | undefined> {
    const ofSchema = schema && (await model.llama.createGrammarForJsonSchema(forGbnf(schema) as never))
    const source = ofSchema ? ofSchema.grammar.replace(TRAILING_NEWLINES, '') : grammar
    if (source === undefined) return undefined
    return new LlamaGrammarEvaluationState({
      model,
      grammar: await model.llama.createGrammar({ grammar: source }),
    } as never)
  }

  const generate = inTurns(sequence, async (input, emit) => {
    const { promptIds, request, signal } = input
    const written: number[] = []
    const options = {
      ...samplingOf(input, written),
      grammarEvaluationState: await grammarStateFor(input),
      yieldEogToken: true,
    }
    // The last token is always evaluated, since that is what gives the next.
    await sequence.adaptStateToTokens(promptIds.slice(0, -1) as never[], false)
    for await (const id of sequence.evaluate(promptIds.slice(sequence.nextTokenIndex) as never[], options as never)) {
      const isStop = request.stop_token_ids.includes(id)
      if (!isStop && model.isEogToken(id as never)) return 'stop'
      emit(id)
      if (isStop || signal.aborted) return 'stop'
      if (written.push(id) === request.max_tokens) return 'length'
    }
    return 'interrupted'
  })

  const tokenizer = modelOfGguf(model, checkOptions(overrides, OVERRIDES))
  // Past this, it would drop the start of the conversation to make room.
  return { tokenizer, generate, appliesGrammars: true, contextLength: sequence.contextSize - 1 }
}

function samplingOf({ request }: GenerateInput, written: readonly number[]): object {
  const { temperature, top_p, top_k, min_p, repetition_penalty, frequency_penalty, presence_penalty } = request
  // Its default seed is the time in seconds, which would make a second try the same as the first.
  const seed = request.seed ?? crypto.getRandomValues(new Uint32Array(1))[0]
  const penalties = given({
    penalty: repetition_penalty,
    frequencyPenalty: frequency_penalty,
    presencePenalty: presence_penalty,
  })
  const punishTokens = () => written.slice(-PENALISED_TOKENS)
  const repeatPenalty =
    Object.keys(penalties).length > 0 ? { ...penalties, penalty: repetition_penalty ?? 1, punishTokens } : undefined
  return given({ temperature, topP: top_p, topK: top_k, minP: min_p, seed, repeatPenalty })
}
