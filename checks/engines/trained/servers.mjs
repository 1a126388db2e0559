/** Starts a trained model on a real engine, and `unbraid serve` in front of it. */
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import OpenAI from 'openai'
import { freePort, start, startProxy } from '../../server/processes.mjs'
import { CACHE, LAB } from '../paths.mjs'

const weightsOf = (model) => join(CACHE, 'trained', `${model}.gguf`)

/** `$LLAMA_SERVER` names another build, such as one that uses all of this processor's instructions. */
export async function llamaServer(model, flags = []) {
  const port = await freePort()
  const program = process.env.LLAMA_SERVER ?? join(CACHE, 'llama/bin/llama-server')
  const small = ['--threads', '1', '--parallel', '1', '--ctx-size', '2048', '--no-warmup', '--offline']
  return start(program, ['--model', weightsOf(model), '--port', String(port), ...small, ...flags], port, {
    seconds: 300,
  })
}

/** `modelfile` is the name of one in ../modelfiles. */
export async function ollama(model, name, modelfile) {
  const port = await freePort()
  const home = mkdtempSync(join(tmpdir(), 'unbraid-ollama-'))
  process.on('exit', () => rmSync(home, { recursive: true, force: true }))
  Object.assign(process.env, { HOME: home, OLLAMA_HOST: `127.0.0.1:${port}`, OLLAMA_NO_CLOUD: '1' })
  const program = join(LAB, 'ollama/bin/ollama')
  const server = await start(program, ['serve'], port, { route: '/api/version' })
  const recipe = readFileSync(join(import.meta.dirname, '../modelfiles', modelfile), 'utf8')
  writeFileSync(join(home, 'Modelfile'), `FROM ${weightsOf(model)}\nPARAMETER num_thread 1\n${recipe}`)
  execFileSync(program, ['create', name, '--file', join(home, 'Modelfile')], { stdio: 'pipe' })
  return server
}

/** Gives `work` an OpenAI client of a proxy for the engine, and stops both when it is done. */
export async function throughProxy(engine, flags, work) {
  const proxy = await startProxy(engine.url, flags)
  try {
    await work(new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: 'unused', maxRetries: 0, timeout: 3_600_000 }))
  } finally {
    process.stderr.write(proxy.log)
    await proxy.stop()
    await engine.stop()
  }
}

/** Asks for a turn, and gives it in one shape, streamed or not. `onText` sees a stream's text as it comes. */
export async function ask(client, request, onText = () => {}) {
  const answer = await client.chat.completions.create(request)
  const turn = { reasoning: '', content: '', calls: [], finishReason: undefined }
  for await (const { choices } of request.stream ? answer : [answer]) {
    for (const { delta, message = delta, finish_reason } of choices) {
      turn.reasoning += message.reasoning_content ?? ''
      turn.content += message.content ?? ''
      turn.finishReason = finish_reason ?? turn.finishReason
      onText(message.reasoning_content ?? message.content ?? '')
      for (const [at, { index = at, id, function: part }] of (message.tool_calls ?? []).entries()) {
        turn.calls[index] ??= { id, type: 'function', function: { name: part.name, arguments: '' } }
        turn.calls[index].function.arguments += part.arguments ?? ''
      }
    }
  }
  return turn
}
