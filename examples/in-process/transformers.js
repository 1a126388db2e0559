/** A tool loop with transformers.js and the AI SDK: node transformers.js [MODEL] */
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { pipeline } from '@huggingface/transformers'
import { generateText, jsonSchema, stepCountIs } from 'ai'
import { createFetch } from 'unbraid'
import { fromTransformers } from 'unbraid/in-process'

const generator = await pipeline('text-generation', process.argv[2] ?? 'onnx-community/Qwen3-0.6B-ONNX')
const fetch = createFetch(fromTransformers(generator))
// The provider needs an address, but nothing is sent to it.
const provider = createOpenAICompatible({ name: 'local', baseURL: 'http://local.invalid', fetch })

const weather = {
  description: "A city's weather now",
  inputSchema: jsonSchema({ type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }),
  execute({ city }) {
    console.log(`Call: weather ${city}`)
    return `It is 18 degrees and sunny in ${city}.`
  },
}
const { text } = await generateText({
  model: provider('local'),
  prompt: 'What is the weather in Paris?',
  tools: { weather },
  stopWhen: stepCountIs(2),
})
console.log(`Answer: ${text}`)
