/** A tool loop with node-llama-cpp and the openai SDK: node node-llama-cpp.js MODEL.gguf */
import { getLlama, LlamaGrammarEvaluationState } from 'node-llama-cpp'
import { createFetch } from 'unbraid'
import { fromNodeLlamaCpp } from 'unbraid/in-process'
import { askAboutWeather } from './tool-loop.js'

const llama = await getLlama()
const model = await llama.loadModel({ modelPath: process.argv[2] })
const context = await model.createContext({ contextSize: 4096, threads: Math.max(1, llama.cpuMathCores - 1) })
const fetch = createFetch(fromNodeLlamaCpp({ sequence: context.getSequence(), LlamaGrammarEvaluationState }))

// A very small model seldom calls a tool unless it must.
await askAboutWeather(fetch, { tool_choice: { type: 'function', function: { name: 'weather' } } })
await llama.dispose()
