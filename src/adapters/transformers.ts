import { OptionsError } from '../common/index.ts'
import { checkOptions } from '../options/index.ts'
import { createModel } from '../tokens/index.ts'
import { given, type InProcessModel, inTurns, OVERRIDES, type Overrides } from './adapter.ts'

/** A text-generation pipeline of transformers.js, or `{ model, tokenizer }`, as far as they are used. */
export interface TransformersParts {
  model: {
    config: object
    readonly generation_config?: object | null
    generate(options: never): Promise<unknown>
  }
  tokenizer: {
    (text: string): { input_ids: object }
    _tokenizerJSON: object
    config: object
    chat_template?: unknown
  }
}

interface Settings {
  _name_or_path?: string
  eos_token_id?: number | number[] | null
  max_position_embeddings?: number | null
  text_config?: Settings
}

type Tensor = new (type: 'int64', data: BigInt64Array, dims: number[]) => object

/** Its own default is 20 tokens, prompt included. */
const NO_LIMIT = 2 ** 31

/**
 * Serves a model of transformers.js.
 *
 *     const fetch = createFetch(fromTransformers(await pipeline('text-generation', 'onnx-community/Qwen3-0.6B-ONNX')))
 */
export function fromTransformers(parts: TransformersParts, overrides?: Overrides): InProcessModel {
  const { model, tokenizer } = Object(parts) as TransformersParts
  if (typeof model?.generate !== 'function' || !tokenizer?._tokenizerJSON)
    throw new OptionsError('fromTransformers needs a text-generation pipeline, awaited, or { model, tokenizer }.')
  const config: Settings = { ...model.config, ...(model.config as Settings).text_config, ...model.generation_config }
  const endIds = [config.eos_token_id ?? []].flat()
  const Tensor = tokenizer('a').input_ids.constructor as Tensor
  const row = (values: number[]) => new Tensor('int64', BigInt64Array.from(values, BigInt), [1, values.length])

  const generate = inTurns(model, async ({ promptIds, request, signal }, emit) => {
    const { max_tokens = NO_LIMIT, stop_token_ids, temperature, top_p, top_k, repetition_penalty } = request
    let isPrompt = true
    let reason = 'length'
    function put([ids = []]: bigint[][]): void {
      for (const id of isPrompt ? [] : ids.map(Number)) {
        const isStop = stop_token_ids.includes(id)
        if (isStop || endIds.includes(id)) reason = 'stop'
        if (isStop || reason !== 'stop') emit(id)
      }
      isPrompt = false
    }
    await model.generate({
      input_ids: row(promptIds),
      attention_mask: row(promptIds.map(() => 1)),
      max_new_tokens: max_tokens,
      eos_token_id: [...endIds, ...stop_token_ids],
      streamer: { put, end() {} },
      stopping_criteria: [() => [signal.aborted]],
      ...(temperature != null && (temperature > 0 ? { do_sample: true, temperature } : { do_sample: false })),
      ...given({ top_p, top_k, repetition_penalty }),
    } as never)
    return reason
  })

  const chatTemplate = typeof tokenizer.chat_template === 'string' ? tokenizer.chat_template : undefined
  const files = {
    chatTemplate,
    tokenizer: tokenizer._tokenizerJSON,
    tokenizerConfig: tokenizer.config,
    name: config._name_or_path,
  }
  return {
    tokenizer: createModel({ ...files, ...checkOptions(overrides, OVERRIDES) }),
    generate,
    appliesGrammars: false,
    contextLength: config.max_position_embeddings ?? undefined,
  }
}
