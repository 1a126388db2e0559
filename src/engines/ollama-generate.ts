import { isObject, type Json, merged } from '../common/index.ts'
import { type EngineChunk, mintId, unixTime } from '../common/wire.ts'
import type { OwnApi } from './engine.ts'

/** The fields of a completions request that Ollama takes among its `options`, under the same names. */
const OPTIONS = 'temperature top_p top_k min_p seed stop frequency_penalty presence_penalty repeat_penalty'.split(' ')

/** Ollama's /v1/completions applies the template and the parser. Only this route is raw. */
export const generate: OwnApi = {
  path: '/api/generate',
  request(body) {
    const { model, prompt, stream, format, logprobs, max_tokens } = body
    const options = merged(
      Object.fromEntries(OPTIONS.flatMap((name) => (body[name] == null ? [] : [[name, body[name]]]))),
      max_tokens != null && { num_predict: max_tokens },
    )
    // The prompt holds the switch. Here, `think` only turns a parser on.
    const raw = { model, prompt, raw: true, think: false, truncate: false, stream: Boolean(stream), options }
    return merged(raw, format != null && { format }, logprobs != null && { logprobs: true, top_logprobs: logprobs })
  },
  reader({ stream, stream_options }) {
    const envelope = { id: mintId('chatcmpl-'), created: unixTime() }
    const wantsUsage = !stream || (isObject(stream_options) && stream_options.include_usage)
    return ({ error, model, response, done, done_reason, logprobs, ...counts }): EngineChunk[] => {
      if (error) return [{ error }]
      const about = { ...envelope, model: model as string }
      // It gives up on a model that repeats itself, and is then never done.
      const finish_reason = done ? String(done_reason || 'stop') : stream ? null : 'length'
      const choice = {
        index: 0,
        text: response as string,
        finish_reason,
        logprobs: logprobs ? { content: logprobs } : null,
      }
      const said = { ...about, choices: [choice] }
      return done && wantsUsage ? [said, { ...about, choices: [], usage: usageIn(counts) }] : [said]
    }
  },
}

function usageIn({ prompt_eval_count = 0, eval_count = 0 }: Json) {
  const [prompt_tokens, completion_tokens] = [Number(prompt_eval_count), Number(eval_count)]
  return { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens }
}
