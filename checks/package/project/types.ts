// Compiled in a project that has installed unbraid and nothing else. A type that fell to `any` leaves an error unmet.
import { adjustRequest, createFetch, type Message, parse, wrapStream } from 'unbraid'
import { unbraidMiddleware } from 'unbraid/ai-sdk'
import * as core from 'unbraid/core'
import { hunyuan3 } from 'unbraid/formats/hunyuan-3'
import { type Report, replay } from 'unbraid/replay'
import { createApp } from 'unbraid/server'
import { loadModel } from 'unbraid/tokens'

const model = await loadModel('./model')
const { parserOptions } = adjustRequest({ messages: [] }, { format: 'qwen3', engine: 'vllm' })

export const message: Message = parse('', parserOptions)
export const own: Message = core.parse('', { format: hunyuan3 })
export const stream: ReadableStream<Uint8Array> = wrapStream(new Blob().stream(), { detokenizer: model })
export const parsingFetch: typeof fetch = createFetch({ tokenizer: model })
export const report: Report = await replay('transcripts')
export const version: 'v3' = unbraidMiddleware().specificationVersion
export const response: Response = await createApp({ upstream: 'http://127.0.0.1:8000' }).request('/health')

// @ts-expect-error
parse('', { startsIn: 'nowhere' })
// @ts-expect-error
core.parse('', { format: 'qwen3' })
// @ts-expect-error
model.encodePrompt({ messages: 1 })
// @ts-expect-error
report.nothing
// @ts-expect-error
unbraidMiddleware().nothing
// @ts-expect-error
createApp({ upstream: 'http://127.0.0.1:8000' }).nothing
