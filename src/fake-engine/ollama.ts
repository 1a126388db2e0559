import { parseJson, without } from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import { type Front, modelList, type Visit } from './front.ts'
import type { FakeRequestBody } from './requests.ts'

const IGNORED = ['tool_choice', 'parallel_tool_calls', 'chat_template_kwargs', 'n']
const CONTEXT_LENGTH = 4096

/** Ollama. Its model can think if it has no template, as with a built-in renderer, or one that reads the switch. */
export const ollama: Front = (visit) => {
  const { route, body, model, chatTemplate, prompt, generate } = visit
  const thinks = chatTemplate?.includes('.Think') ?? true
  switch (route) {
    case 'GET /v1/models':
      return modelList(model, model.includes('/') ? model.replace(/\/.*/, '') : 'library')
    case 'GET /api/version':
      return Response.json({ version: '0.24.0' })
    case 'GET /api/ps':
      return Response.json({ models: [{ name: model, model, context_length: CONTEXT_LENGTH }] })
    case 'POST /api/show': {
      const capabilities = ['completion', 'tools', ...(thinks ? ['thinking'] : [])]
      return Response.json({ modelfile: `FROM ${model}\n`, template: chatTemplate ?? '{{ .Prompt }}', capabilities })
    }
    case 'POST /v1/chat/completions':
      if (!thinks && (body.reasoning_effort ?? 'none') !== 'none')
        return Response.json({ error: { message: `"${model}" does not support thinking` } }, { status: 400 })
      if (body._debug_render_only) return Response.json({ choices: [], _debug_info: { rendered_template: prompt } })
      return generate('chat', without(body, IGNORED))
    case 'POST /api/generate':
      return generateRaw(visit)
    default:
      return undefined
  }
}

async function generateRaw({ body, generate }: Visit): Promise<Response> {
  const { model, prompt, stream = true } = body
  const { num_predict = -1, stop } = (body.options ?? {}) as FakeRequestBody
  const played = generate('completions', {
    model,
    prompt,
    stream,
    stop,
    max_tokens: num_predict,
    skip_special_tokens: false,
  })
  if (!played.ok || !played.body) return Response.json({ error: 'The engine failed.' }, { status: played.status })

  let deltas = 0
  function lineOf({ error, choices, usage }: EngineChunk): object {
    if (error) return { error: (error as Error).message }
    const { text: response, finish_reason: done_reason } = choices?.[0] ?? {}
    if (response) deltas++
    const counts = { prompt_eval_count: String(prompt).length, eval_count: usage?.completion_tokens ?? deltas }
    return { model, response, done: Boolean(done_reason), ...(done_reason && { done_reason, ...counts }) }
  }
  if (!stream) return Response.json(lineOf(await played.json()))

  const lines = new TransformStream<string, string>({
    transform(frame, out) {
      const chunk = parseJson(frame.slice('data:'.length))
      if (chunk) out.enqueue(`${JSON.stringify(lineOf(chunk))}\n`)
    },
  })
  const bytes = played.body.pipeThrough(new TextDecoderStream()).pipeThrough(lines).pipeThrough(new TextEncoderStream())
  return new Response(bytes, { headers: { 'content-type': 'application/x-ndjson' } })
}
