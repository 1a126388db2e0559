import type { GenerateInput } from '../client/index.ts'
import { OptionsError } from '../common/index.ts'
import { checkOptions } from '../options/index.ts'
import { loadModel, type Model } from '../tokens/index.ts'
import { given, type InProcessModel, inTurns, OVERRIDES, type Overrides } from './adapter.ts'

/** What is used of WebLLM. */
export interface WebLLMParts {
  /** An `MLCEngine` that has loaded the model, or one that stands for it in a worker. */
  engine: {
    completions: { create(request: CompletionRequest): Promise<AsyncIterable<CompletionChunk>> }
    interruptGenerate(): void
  }
  /** The model's entry in the `model_list` of `prebuiltAppConfig`, or of your own. */
  record: { model: string; model_id: string; overrides?: { context_window_size?: number } } | undefined
}

interface CompletionRequest {
  model: string
  prompt: string
  stream: true
}

interface CompletionChunk {
  choices: { text: string; finish_reason: string | null }[]
}

/**
 * Serves a model of WebLLM. It loads the tokenizer and the chat template from where the weights are.
 *
 *     const record = prebuiltAppConfig.model_list.find(({ model_id }) => model_id === id)
 *     const fetch = createFetch(await fromWebLLM({ engine: await CreateMLCEngine(id), record }))
 */
export async function fromWebLLM(parts: WebLLMParts, overrides?: Overrides): Promise<InProcessModel> {
  const { engine, record } = Object(parts) as WebLLMParts
  if (typeof engine?.completions?.create !== 'function' || typeof record?.model !== 'string')
    throw new OptionsError(
      "fromWebLLM needs { engine, record }: the engine, awaited, and the model's entry in model_list.",
    )
  // This is how WebLLM itself finds a model's files.
  const folder = record.model.replace(/\/?$/, '/')
  const source = /.+\/resolve\/.+\//.test(folder) ? folder : `${folder}resolve/main/`
  const tokenizer = await loadModel(source, checkOptions(overrides, OVERRIDES))

  const generate = inTurns(engine, async (input, emit) => {
    const { max_tokens, temperature, top_p, seed, frequency_penalty, presence_penalty, repetition_penalty } =
      input.request
    const sampling = given({
      max_tokens,
      temperature,
      top_p,
      seed,
      frequency_penalty,
      presence_penalty,
      repetition_penalty,
    })
    const request = { ...sampling, model: record.model_id, prompt: safePrompt(input, tokenizer), stream: true as const }
    let reason = 'interrupted'
    // Older versions keep their lock for ever if a stream is not read to its end.
    for await (const { choices } of await engine.completions.create(request)) {
      if (input.signal.aborted && !choices[0]?.finish_reason) engine.interruptGenerate()
      emit(choices[0]?.text ?? '')
      reason = choices[0]?.finish_reason ?? reason
    }
    return reason
  })

  const size = record.overrides?.context_window_size ?? 0
  return { tokenizer, generate, appliesGrammars: false, contextLength: size > 0 ? size : undefined }
}

/** WebLLM takes only text, in which a user's `<|im_end|>` would become the token. */
function safePrompt({ prompt, promptIds }: GenerateInput, tokenizer: Model): string {
  const safe = tokenizer.decodeSafely(promptIds)
  return safe === tokenizer.decode(promptIds) ? prompt : safe
}
