// An engine's frames as the benchmarks of streams feed them: changed as options change them, and cut into reads.

const inChoice = (frame, field, value) =>
  frame
    .replace(`,"${field}":null`, '')
    .replace(/"delta":\{("(\\.|[^"\\])*"|[^"}])*\}/, (delta) => `${delta},"${field}":${JSON.stringify(value)}`)
const inChunk = (frame, field, value) =>
  frame.replace(`,"${field}":null`, '').replace(/\}\s*$/, (end) => `,"${field}":${JSON.stringify(value)}${end}`)

/** What engines add to every frame when they are asked to. */
export const CHANGES = {
  logprobs(frame, at) {
    const row = { token: ` t${at}`, logprob: -1 / (at + 3), bytes: [32, 116, at % 128], top_logprobs: [] }
    return inChoice(frame, 'logprobs', { content: [row] })
  },
  token_ids: (frame, at) => inChoice(frame, 'token_ids', [(at * 7919) % 150_000]),
  usage: (frame, at) => inChunk(frame, 'usage', { prompt_tokens: 12, total_tokens: 12 + at, completion_tokens: at }),
}

export function readsOf(frames, size) {
  const reads = Array.from({ length: Math.ceil(frames.length / size) }, (_, at) =>
    frames.slice(at * size, (at + 1) * size),
  )
  return reads.map((read) => new TextEncoder().encode(read.join('')))
}

/** Runs the reads through a stage, and fails unless its stream ends well. */
export async function drain(reads, stage) {
  let next = 0
  const pull = (controller) => (next < reads.length ? controller.enqueue(reads[next++]) : controller.close())
  const reader = stage(new ReadableStream({ pull })).getReader()
  let last
  for (let read = await reader.read(); !read.done; read = await reader.read()) last = read.value
  if (!new TextDecoder().decode(last).endsWith('data: [DONE]\n\n')) throw new Error('The stream did not finish.')
}
