// The libraries' own objects fit the adapters, by their published types.
import { AutoModelForCausalLM, AutoTokenizer, pipeline } from '@huggingface/transformers'
import { CreateMLCEngine, CreateWebWorkerMLCEngine, prebuiltAppConfig } from '@mlc-ai/web-llm'
import { wrapLanguageModel } from 'ai'
import { MockLanguageModelV4 } from 'ai/test'
import { type LlamaContextSequence, LlamaGrammarEvaluationState } from 'node-llama-cpp'
import { createFetch } from 'unbraid'
import { unbraidMiddleware } from 'unbraid/ai-sdk'
import { fromNodeLlamaCpp, fromTransformers, fromWebLLM } from 'unbraid/in-process'

declare const sequence: LlamaContextSequence
declare const worker: Worker
const [record] = prebuiltAppConfig.model_list

createFetch(fromTransformers(await pipeline('text-generation', 'a')))
fromTransformers({
  model: await AutoModelForCausalLM.from_pretrained('a'),
  tokenizer: await AutoTokenizer.from_pretrained('a'),
})
createFetch({ ...fromNodeLlamaCpp({ sequence, LlamaGrammarEvaluationState }), retries: 1 })
createFetch(await fromWebLLM({ engine: await CreateMLCEngine('a'), record }))
await fromWebLLM({ engine: await CreateWebWorkerMLCEngine(worker, 'a'), record })
wrapLanguageModel({ model: new MockLanguageModelV4(), middleware: unbraidMiddleware() })

// @ts-expect-error
fromNodeLlamaCpp({ sequence: sequence.context, LlamaGrammarEvaluationState })
// @ts-expect-error
fromTransformers(pipeline('text-generation', 'a'))
