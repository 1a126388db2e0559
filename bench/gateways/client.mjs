/** Sends turns through a gateway, checks each answer, and sets the engine's pace. */
import assert from 'node:assert/strict'
import { closeSync, fstatSync, openSync, readSync, renameSync, writeFileSync } from 'node:fs'
import { finished } from 'node:stream/promises'
import { StringDecoder } from 'node:string_decoder'
import { createParser } from 'eventsource-parser'
import { Agent } from 'undici'
import { KEY } from './gateways.mjs'
import { answers, rawText } from './jobs.mjs'
import { now } from './setting.mjs'

const TIMEOUT_MS = 90_000
const agent = new Agent({ headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS })
let turns = 0

/** Sets how many of the engine's steps a token takes. */
export function setPace(steps) {
  writeFileSync('pace.new', String(steps))
  renameSync('pace.new', 'pace')
}

const logged = new Map()
let logRead = 0

/** What the engine logged of a turn that has ended. */
function logOf(name) {
  if (!logged.has(name)) {
    const file = openSync('turns.jsonl')
    const bytes = Buffer.alloc(fstatSync(file).size - logRead)
    readSync(file, bytes, { position: logRead })
    closeSync(file)
    const end = bytes.lastIndexOf('\n') + 1
    logRead += end
    for (const line of bytes.toString('utf8', 0, end).split('\n').slice(0, -1)) {
      const turn = JSON.parse(line)
      logged.set(turn.name, turn)
    }
  }
  assert(logged.has(name), `The engine did not finish ${name}.`)
  return logged.get(name)
}

/** The message that a gateway must give, by what it does with the model's text. */
const expected = {
  parses: ({ reasoning, content = '', call }) => ({ reasoning, content, call }),
  relays: (answer) => ({ reasoning: '', content: rawText(answer), call: undefined }),
  'rescues calls': (answer) =>
    answer.call ? { reasoning: '', content: '', call: answer.call } : expected.relays(answer),
}

/** One streamed request. `begun` settles at its first token, and `ended` once its answer has been found right. */
export class Turn {
  /** When each piece of text came. */
  pieces = []
  isOpen = true
  #said = { reasoning: '', content: '', name: '', arguments: '' }
  #isFinished = false
  #onText

  constructor(gateway, bodyOf, answer) {
    this.answer = answer
    this.name = `${answer}-${turns++}`
    const firstText = new Promise((resolve) => {
      this.#onText = resolve
    })
    this.ended = this.#run(gateway, bodyOf(this.name))
    this.begun = Promise.race([firstText, this.ended])
    // Whoever waits for either is told of a failure.
    this.begun.catch(() => {})
  }

  async #run({ url, does, reset }, request) {
    this.sent = now()
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${KEY}` }
    const path = '/v1/chat/completions'
    const { statusCode, body } = await agent.request({
      origin: url,
      path,
      method: 'POST',
      headers,
      body: request,
      reset,
    })
    if (statusCode !== 200) assert.fail(`Status ${statusCode}: ${(await body.text()).slice(0, 300)}`)
    const parser = createParser({ onEvent: ({ data }) => data === '[DONE]' || this.#add(JSON.parse(data)) })
    const decoder = new StringDecoder()
    await finished(body.on('data', (bytes) => parser.feed(decoder.write(bytes))))
    this.isOpen = false

    const { reasoning, content, name, arguments: text } = this.#said
    const call = name ? { name, arguments: JSON.parse(text) } : undefined
    assert.deepEqual(
      { reasoning: reasoning.trim(), content: content.trim(), call },
      expected[does](answers[this.answer]),
    )
    assert(this.#isFinished, 'The stream has no finish reason.')
    this.log = logOf(this.name)
    assert(this.log.size > request.length / 8, 'Part of the prompt did not reach the engine.')
    return this
  }

  #add({ choices }) {
    const { delta, finish_reason } = choices?.[0] ?? {}
    const reasoning = delta?.reasoning_content ?? delta?.reasoning ?? ''
    const content = delta?.content ?? ''
    this.#said.reasoning += reasoning
    this.#said.content += content
    for (const call of delta?.tool_calls ?? []) {
      this.#said.name += call.function?.name ?? ''
      this.#said.arguments += call.function?.arguments ?? ''
    }
    this.#isFinished ||= Boolean(finish_reason)
    if (reasoning || content) this.#onText(this.pieces.push({ at: now(), text: reasoning + content }))
  }
}
