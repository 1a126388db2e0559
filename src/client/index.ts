export { createFetch, type Fetch, type FetchOptions } from './fetch.ts'
export type { Generate, Generated, GenerateInput, GenerateRequest } from './in-process/index.ts'
export { joinChunks } from './join.ts'
export type { ClientOptions, ModelSettings, Tokenizer } from './options.ts'
