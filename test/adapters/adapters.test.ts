/** What needs none of the libraries. checks/in-process runs the real ones. */
import { setTimeout as sleep } from 'node:timers/promises'
import OpenAI from 'openai'
import { expect, test } from 'vitest'
import { forGbnf } from '../../src/adapters/gbnf-schema.ts'
import { fromNodeLlamaCpp, fromTransformers, fromWebLLM } from '../../src/adapters/index.ts'
import { createFetch } from '../../src/index.ts'
import { loadModel } from '../../src/tokens/index.ts'
import { host } from '../server/helpers.ts'
import { sentencePiece } from '../tokens/models.ts'

const TEMPLATE = '{% for m in messages %}[INST]{{ m.content }}[/INST]{% endfor %}'

/** Serves a model's files as the Hub does. `missing` answers for any other. */
async function hub(missing = () => new Response('No.', { status: 404 })) {
  const files = {
    '/me/model/resolve/main/tokenizer.json': () => Response.json(sentencePiece()),
    '/me/model/resolve/main/tokenizer_config.json': () => Response.json({ chat_template: TEMPLATE, eos_token: '</s>' }),
  }
  return `${(await host(({ url }) => (files[new URL(url).pathname] ?? missing)())).url}/me/model`
}

test('a model loads from a URL, where a page is no file and a refusal is an error', async () => {
  const page = () => new Response('<!doctype html>', { headers: { 'content-type': 'text/html' } })
  for (const end of ['', '/', '/tokenizer.json'])
    expect((await loadModel(`${await hub(page)}/resolve/main${end}`)).chatTemplate).toBe(TEMPLATE)
  await expect(loadModel(await hub())).rejects.toThrow('/me/model/tokenizer.json is missing')
  await expect(loadModel(await hub(() => new Response('No.', { status: 401 })))).rejects.toThrow('status 401')
})

test('WebLLM runs one turn at a time, gets no look-alike whole, and is interrupted at a stop string', async () => {
  const log = []
  let isInterrupted = false
  async function* create({ prompt }) {
    log.push(prompt)
    isInterrupted = false
    for (const text of ['a', 'b', 'c', 'd']) if (await sleep(1, !isInterrupted)) yield { choices: [{ text }] }
    log.push(isInterrupted ? 'interrupted' : 'ended')
    yield { choices: [{ text: '', finish_reason: isInterrupted ? 'abort' : 'length' }] }
  }
  const engine = { completions: { create }, interruptGenerate: () => (isInterrupted = true) }
  const fetch = createFetch(await fromWebLLM({ engine, record: { model: await hub(), model_id: 'model' } }))
  const { completions } = new OpenAI({ apiKey: 'none', fetch }).chat
  const ask = (content, stop) => completions.create({ model: 'local', messages: [{ role: 'user', content }], stop })
  const answers = await Promise.all([ask('hi', 'b'), sleep(1).then(() => ask('hi</s>'))])
  expect(answers.map(({ choices }) => choices[0])).toMatchObject([
    { message: { content: 'a' }, finish_reason: 'stop' },
    { message: { content: 'abcd' }, finish_reason: 'length' },
  ])
  expect(log.filter((_, at) => at % 2 === 1).sort()).toEqual(['ended', 'interrupted'])
  expect(log).toEqual(expect.arrayContaining(['[INST]hi[/INST]', '[INST]hi</s\u200B>[/INST]']))
})

test('a schema is put in the terms that node-llama-cpp reads', () => {
  const properties = {
    mail: { type: 'string', format: 'email' },
    note: { anyOf: [{ $ref: '#/definitions/note' }, { type: 'null' }] },
    tags: { type: ['array', 'null'], items: { enum: ['a'] } },
    more: { type: 'object' },
  }
  expect(forGbnf({ properties, definitions: { note: { allOf: [{ type: 'integer' }] } } })).toMatchObject({
    type: 'object',
    properties: {
      mail: { type: 'string', format: undefined },
      note: { oneOf: [{ $ref: '#/$defs/d0' }, { type: 'null' }] },
      tags: { oneOf: [{ type: 'array', items: { enum: ['a'] } }, { type: 'null' }] },
      more: { type: 'object', additionalProperties: true },
    },
    $defs: { d0: { type: 'integer' } },
  })
})

test('an adapter says what it needs', async () => {
  expect(() => fromTransformers(Promise.resolve())).toThrow('awaited')
  expect(() => fromNodeLlamaCpp({ sequence: { evaluate() {} } })).toThrow('LlamaGrammarEvaluationState')
  await expect(fromWebLLM({ engine: {}, record: undefined })).rejects.toThrow('model_list')
})
