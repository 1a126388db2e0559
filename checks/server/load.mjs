/** The client's side of the soak and the benchmark. */
import { createParser } from 'eventsource-parser'
import { Agent } from 'undici'
import { startNode } from './processes.mjs'

export const MODEL = 'Qwen/Qwen3-8B'

/** Microseconds, on a clock that all processes share. */
export const now = () => Math.round(Number(process.hrtime.bigint()) / 1000)

/** One frame's text. */
export const word = (name, number) => `${name}.${number}@${now()};`

export const startEngine = () => startNode([new URL('load-engine.mjs', import.meta.url).pathname])

const messages = (content) => ({ messages: [{ role: 'user', content }] })

/** How to ask on each route, where its text is in a frame and in a whole response, and which frame ends it well. */
export const routes = {
  '/v1/chat/completions': {
    ask: messages,
    delta: (frame) => frame.choices?.[0]?.delta.content,
    whole: (response) => response.choices[0].message.content,
    finishes: (frame) => frame.choices?.[0]?.finish_reason,
  },
  '/v1/responses': {
    ask: (input) => ({ input }),
    delta: (frame) => frame.type === 'response.output_text.delta' && frame.delta,
    whole: (response) => response.output[0].content[0].text,
    finishes: (frame) => frame.type === 'response.completed',
  },
  '/v1/messages': {
    ask: (text) => ({ ...messages(text), max_tokens: 1e9 }),
    delta: (frame) => frame.delta?.text,
    whole: (response) => response.content[0].text,
    finishes: (frame) => frame.type === 'message_stop',
  },
  '/v1/completions': {
    ask: (prompt) => ({ prompt }),
    delta: (frame) => frame.choices?.[0]?.text,
    whole: (response) => response.choices[0].text,
    finishes: (frame) => frame.choices?.[0]?.finish_reason,
  },
}

let agent = new Agent()

/** Closes the client's idle connections. */
export async function disconnect() {
  await agent.destroy()
  agent = new Agent()
}

/** Sends an order to the engine, through whatever listens at `origin`. */
export function post(origin, path, order, { stream = true, signal } = {}) {
  const body = JSON.stringify({ model: MODEL, stream, ...routes[path].ask(JSON.stringify(order)) })
  return agent.request({ origin, path, method: 'POST', headers: { 'content-type': 'application/json' }, body, signal })
}

/** Counts the words that arrive, and throws at one that is out of order or another stream's. */
export class Tally {
  words = 0
  finished = false
  failed = false
  #held = ''

  constructor(name, onDelay = () => {}) {
    this.name = name
    this.onDelay = onDelay
  }

  add(text) {
    const parts = (this.#held + text).split(';')
    this.#held = parts.pop()
    for (const part of parts) {
      const [said, written] = part.split('@')
      if (said !== `${this.name}.${this.words++}`) throw new Error(`Stream ${this.name} got the wrong text: ${part}`)
      this.onDelay(now() - Number(written))
    }
  }

  async read(body, { delta, finishes }) {
    const onEvent = ({ data }) => {
      const frame = data === '[DONE]' ? {} : JSON.parse(data)
      this.add(delta(frame) || '')
      this.finished ||= Boolean(finishes(frame))
      this.failed ||= Boolean(frame.error || frame.type === 'response.failed')
    }
    const parser = createParser({ onEvent })
    await new Promise((resolve, reject) => {
      const feed = (text) => {
        try {
          parser.feed(text)
        } catch (error) {
          reject(error)
        }
      }
      body
        .on('data', (bytes) => feed(bytes.toString()))
        .on('end', resolve)
        .on('error', reject)
    })
  }
}
