/** A tool loop with WebLLM and the openai SDK, for a page in a browser that has WebGPU. */
import { CreateMLCEngine, prebuiltAppConfig } from '@mlc-ai/web-llm'
import { createFetch } from 'unbraid'
import { fromWebLLM } from 'unbraid/in-process'
import { askAboutWeather } from './tool-loop.js'

const id = 'Qwen3-1.7B-q4f16_1-MLC'
const record = prebuiltAppConfig.model_list.find(({ model_id }) => model_id === id)
const fetch = createFetch(await fromWebLLM({ engine: await CreateMLCEngine(id), record }))

await askAboutWeather(fetch)
