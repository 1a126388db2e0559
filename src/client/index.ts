export { createFetch, type Fetch, type FetchOptions } from './fetch.ts'
export { joinChunks } from './join.ts'
export type { ClientOptions, ModelSettings, Tokenizer } from './options.ts'
