/** The scripted model behind vLLM's gRPC service, as SMG's own .proto file describes it. */
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { CONTEXT, GRPC_PORT, HOME, MODEL, MODEL_FOLDER, now } from '../setting.mjs'
import { answers, model, namesIn, play, TAIL_TOKENS } from './script.mjs'

const require = createRequire(join(HOME, 'grpc/'))
const { Server, ServerCredentials } = require('@grpc/grpc-js')
const includeDirs = [join(HOME, 'smg/lib/python3.12/site-packages/smg_grpc_proto/proto')]
const protocol = require('@grpc/proto-loader').loadSync('vllm_engine.proto', { includeDirs, keepCase: true })
const service = protocol['vllm.grpc.engine.VllmEngine']

// The time that it takes to decode a request is the engine's.
const { requestDeserialize } = service.Generate
service.Generate.requestDeserialize = (bytes) => ({ begun: now(), ...requestDeserialize(bytes) })

function Generate(call) {
  const { begun, tokenized } = call.request
  const size = tokenized.input_ids.length
  const [name, answer] = namesIn(model.decode(tokenized.input_ids.slice(-TAIL_TOKENS)))
  const { ids } = answers[answer]
  play({ name, begun, size }, answers[answer], (at, isLast) => {
    const counts = { prompt_tokens: size, completion_tokens: at + 1 }
    call.write({ chunk: { token_ids: [ids[at]], ...counts } })
    if (!isLast) return
    call.write({ complete: { output_ids: ids, finish_reason: 'stop', ...counts } })
    call.end()
  })
}

const saying = (message) => (_, reply) => reply(null, message)
const server = new Server({ 'grpc.max_receive_message_length': -1, 'grpc-node.max_session_memory': 4096 })
server.addService(service, {
  Generate,
  Abort: saying({}),
  GetLoads: saying({}),
  HealthCheck: saying({ healthy: true }),
  GetServerInfo: saying({ server_type: 'vllm-grpc', data_parallel_size: 1 }),
  GetModelInfo: saying({
    model_path: MODEL_FOLDER,
    tokenizer_path: MODEL_FOLDER,
    served_model_name: MODEL,
    is_generation: true,
    max_context_length: CONTEXT,
    eos_token_ids: model.encode('<|im_end|>'),
  }),
})
server.bindAsync(`127.0.0.1:${GRPC_PORT}`, ServerCredentials.createInsecure(), (error) => {
  if (error) throw error
})
