/** `unbraid/server`: any engine behind the OpenAI and Anthropic APIs. */
export { createApp } from './app.ts'
export type { AppOptions, Logger, ServeOptions } from './options.ts'
export { type RunningServer, serve } from './serve.ts'
