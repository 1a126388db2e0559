/** `unbraid/in-process`: what `createFetch` needs, from the objects of libraries that run models. It imports none of them. */
export type { InProcessModel } from './adapter.ts'
export { fromNodeLlamaCpp, type NodeLlamaCppParts } from './node-llama-cpp.ts'
export { fromTransformers, type TransformersParts } from './transformers.ts'
export { fromWebLLM, type WebLLMParts } from './web-llm.ts'
