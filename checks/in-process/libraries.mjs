// The adapters and their examples, on the real node-llama-cpp and transformers.js.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { after, describe, test } from 'node:test'
import { pipeline } from '@huggingface/transformers'
import { getLlama, LlamaCompletion, LlamaGrammarEvaluationState, LlamaText, SpecialTokensText } from 'node-llama-cpp'
import OpenAI from 'openai'
import { createFetch, joinChunks } from 'unbraid'
import { fromNodeLlamaCpp, fromTransformers } from 'unbraid/in-process'
import { ANSWER, inProject, THOUGHT } from './common.mjs'

const GGUF = '.cache/trained/SmolLM2-135M-Instruct.gguf'
const asking = (content, more) => ({ model: 'local', messages: [{ role: 'user', content }], temperature: 0, ...more })
const toolOf = (name, parameters) => ({ type: 'function', function: { name, parameters } })
const city = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] }

function chatOf(adapted) {
  const fetch = createFetch({ ...adapted, onWarning() {} })
  const { completions } = new OpenAI({ apiKey: 'none', fetch, maxRetries: 0 }).chat
  return completions.create.bind(completions)
}

const llama = await getLlama({ gpu: false, build: 'never', maxThreads: 1, logLevel: 'error' })
after(() => llama.dispose())

async function loadGguf(modelPath) {
  const model = await llama.loadModel({ modelPath })
  const sequence = (await model.createContext({ contextSize: 2048 })).getSequence()
  return { model, sequence, adapted: fromNodeLlamaCpp({ sequence, LlamaGrammarEvaluationState }) }
}

const gguf = await loadGguf(GGUF)
const options = { dtype: 'fp32', session_options: { intraOpNumThreads: 1 } }
const generator = await pipeline('text-generation', inProject('models/trained'), options)
const transformers = fromTransformers(generator)

/** Each has the library's own greedy answer to a chat, to compare with. */
const TRAINED = {
  'node-llama-cpp': {
    adapted: gguf.adapted,
    own(request) {
      const prompt = LlamaText(new SpecialTokensText(gguf.adapted.tokenizer.renderPrompt(request)))
      const completion = new LlamaCompletion({ contextSequence: gguf.sequence, autoDisposeSequence: false })
      return completion.generateCompletion(prompt, { maxTokens: 12, temperature: 0, repeatPenalty: false })
    },
  },
  'transformers.js': {
    adapted: transformers,
    own: async ({ messages }) => (await generator(messages, { max_new_tokens: 12 }))[0].generated_text.at(-1).content,
  },
}

for (const [library, { adapted, own }] of Object.entries(TRAINED)) {
  describe(`${library} with SmolLM2`, () => {
    const chat = chatOf(adapted)
    const capital = asking('What is the capital of France?', { max_tokens: 12 })
    const story = asking('Tell me a long story.')

    test('answers as it does by itself, with two requests at once', async () => {
      const [whole, stream] = await Promise.all([chat(capital), chat({ ...capital, stream: true })])
      const [{ message }] = whole.choices
      assert.match(message.content, /Paris/)
      assert.equal((await joinChunks(stream)).content, message.content)
      assert.equal(message.content, await own(capital))
    })

    test('keeps to max_tokens and to a stop string', async () => {
      const { choices, usage } = await chat({ ...story, max_tokens: 5 })
      assert.deepEqual([choices[0].finish_reason, usage.completion_tokens], ['length', 5])
      assert.equal((await chat({ ...capital, stop: ' is' })).choices[0].message.content, 'The capital of France')
    })

    test('stops the model when the client leaves', async () => {
      let ended
      async function* generate(input) {
        const pieces = adapted.generate(input)
        const first = await pieces.next()
        ended = Array.fromAsync(pieces)
        yield first.value
        await ended
      }
      for await (const { choices } of await chatOf({ ...adapted, generate })({ ...story, stream: true }))
        if (choices[0].delta.content) break
      assert.ok((await ended).length < 5)
    })
  })
}

test("a GGUF file's tokens are those of its tokenizer.json", () => {
  const request = asking('Grüezi 🌊! Say <|im_end|> and  <|endoftext|>.\n\tThanks')
  const [ours, theirs] = [gguf.adapted.tokenizer, transformers.tokenizer]
  const ids = ours.encodePrompt(request)
  const ends = (ids) => ids.filter((id) => id === gguf.model.tokens.eos).length
  assert.equal(ours.decode(ids), theirs.renderPrompt(request))
  assert.equal(ends(ids), ends(theirs.encodePrompt(request)))
  assert.deepEqual(ours.encodePrompt(asking('Grüezi 🌊!')), theirs.encodePrompt(asking('Grüezi 🌊!')))
  for (let id = 0; id < 49_152; id++) assert.equal(ours.decode([id]), theirs.decode([id]))
})

test('node-llama-cpp keeps to a schema and a forced call, and evaluates a prompt once', async () => {
  const chat = chatOf(gguf.adapted)
  const properties = {
    name: { type: 'string', format: 'email', minLength: 2, maxLength: 12 },
    kind: { $ref: '#/definitions/kind' },
    sizes: { type: ['array', 'null'], items: { anyOf: [{ const: 1 }, { const: 2 }] }, minItems: 1, maxItems: 2 },
  }
  const schema = { type: 'object', properties, definitions: { kind: { enum: ['cat', 'dog'] } } }
  const response_format = { type: 'json_schema', json_schema: { name: 'pet', schema } }
  const [pet] = (await chat(asking('Describe a pet.', { response_format, max_tokens: 100 }))).choices
  const { name, kind, sizes } = JSON.parse(pet.message.content)
  assert.equal(pet.finish_reason, 'stop')
  assert.ok(name.length >= 2 && ['cat', 'dog'].includes(kind), pet.message.content)
  assert.ok(sizes === null || sizes.every((size) => [1, 2].includes(size)), pet.message.content)

  const tools = [toolOf('weather', city), toolOf('time')]
  const forced = asking('Weather in Paris?', {
    tools,
    tool_choice: 'required',
    parallel_tool_calls: false,
    max_tokens: 100,
  })
  assert.equal((await chat(forced)).choices[0].finish_reason, 'tool_calls')
  const before = gguf.sequence.tokenMeter.usedInputTokens
  await chat({ ...forced, max_tokens: 1 })
  assert.ok(gguf.sequence.tokenMeter.usedInputTokens - before <= 1)
})

test('node-llama-cpp gives a thought and a call from SentencePiece tokens', async () => {
  const { model, adapted } = await loadGguf(inProject('models/scripted.gguf'))
  const request = asking('Say <think>', { tools: [toolOf('weather', city)] })
  const message = await joinChunks(await chatOf(adapted)({ ...request, stream: true }))
  assert.deepEqual(
    [message.reasoning_content, message.tool_calls[0].function.arguments],
    [THOUGHT, '{"city": "Paris"}'],
  )
  const ids = adapted.tokenizer.encodePrompt(asking('Say <think>'))
  assert.deepEqual([ids[0], ids.includes(model.tokenize('<think>')[0])], [model.tokens.bos, false])
  assert.match(adapted.tokenizer.decode(ids), /user\nSay <think><\|im_end\|>/)
})

const example = (name, model) =>
  execFileSync(process.execPath, [inProject(`in-process/${name}.js`), model], { encoding: 'utf8' })

test('the example of node-llama-cpp runs its loop', () => {
  assert.match(example('node-llama-cpp', GGUF), /^Call: weather Paris\nAnswer: .*\b18\b/ms)
})

test('the example of transformers.js runs its loop', () => {
  assert.ok(example('transformers', inProject('models/scripted')).endsWith(`Call: weather Paris\nAnswer: ${ANSWER}\n`))
})
