export { createRenderer, type Renderer, type SpecialTokens } from './chat-template.ts'
export type { Decoder } from './decoder.ts'
export { ModelError, PromptError } from './errors.ts'
export type { IdParserOptions } from './id-parser.ts'
export {
  explainResponseTemplate,
  explainTemplate,
  type Finding,
  type LearnOptions,
  learnByRendering,
  learnFormat,
  type RenderChat,
} from './learn/index.ts'
export { type LoadOptions, loadModel } from './load.ts'
export { createModel, type Model, type ModelParts } from './model.ts'
export type { PromptMessage, PromptRequest } from './request.ts'
