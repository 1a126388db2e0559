/** How each engine is told what it lacks. */
import { engineParsers } from '../../parsers/engine-parsers.ts'
import type { Engine, EngineName } from '../engines/index.ts'
import { type Format, nameOf } from '../format/index.ts'

/** Each is a sentence. A parser's name is `NAME` where it is not known. */
export interface Remedies {
  calls(parser: string): string
  reasoning(parser: string): string
  template: string
  context: string
  grammar: string
  /** For special tokens that are left out of the text. */
  special: string
  /** For a model that writes on past the end of its turn. */
  stop: string
  /** Its words for tools that it refuses, where the engine's record does not have them. */
  refusesTools?: RegExp
  /** It applies a schema only once the model has thought. */
  schemaAwaitsThought?: boolean
}

const start = (flags: string) => `Start the engine with ${flags}.`

const ANY: Remedies = {
  calls: () => "Turn on the engine's tool parser for this format.",
  reasoning: () => "Turn on the engine's reasoning parser for this format.",
  template: "Give the engine the chat template of the model's makers.",
  context: 'Give the model a longer context.',
  grammar: 'Use an engine that enforces schemas, or check each reply yourself.',
  special: 'Send "skip_special_tokens": false, or turn on the engine\'s parsers.',
  stop: "Add that token to eos_token_id in the model's generation_config.json.",
}

const python = (calls: string, reasoning: string, template: string, context: string) => ({
  ...ANY,
  calls: (parser: string) => start(`${calls} ${parser}`),
  reasoning: (parser: string) => start(`${reasoning} ${parser}`),
  template: start(`the template of the model's makers: leave out ${template}, or give it their file`),
  context: start(`${context} 32768, or as much as the model takes`),
})

const inModelfile = (parser: string) =>
  `Put "PARSER ${parser}" in the Modelfile, or pull the model from Ollama's library, and create it anew.`

const REMEDIES: Record<EngineName, Remedies> = {
  vllm: {
    ...python(
      '--enable-auto-tool-choice --tool-call-parser',
      '--reasoning-parser',
      '--chat-template',
      '--max-model-len',
    ),
    grammar: start('--structured-outputs-config.backend xgrammar, and with no reasoning parser but its own'),
  },
  sglang: {
    ...python('--tool-call-parser', '--reasoning-parser', '--chat-template', '--context-length'),
    grammar: start('--grammar-backend xgrammar'),
  },
  trtllm: {
    ...python('--tool_parser', '--reasoning_parser', '--chat_template', '--max_seq_len'),
    grammar: `Put "guided_decoding_backend: xgrammar" in the engine's options, and give unbraid --grammar-backend xgrammar.`,
  },
  dynamo: {
    ...python('--dyn-tool-call-parser', '--dyn-reasoning-parser', '--custom-jinja-template', ''),
    context: 'Start the worker with a longer context.',
    grammar: 'Start the worker with a grammar backend, such as xgrammar.',
  },
  'llama.cpp': {
    calls: () => start("--jinja and the template of the model's makers, and without --skip-chat-parsing"),
    reasoning: () => start('--jinja --reasoning-format deepseek, and without --skip-chat-parsing'),
    template: start("--jinja --chat-template-file FILE, where FILE is the template of the model's makers"),
    context: start('--ctx-size 32768, or as much as the model takes. Its --parallel slots may share that'),
    grammar: start('--jinja, and without --skip-chat-parsing'),
    special: start('--special, or with its parsers: --jinja, and no --skip-chat-parsing'),
    stop: start("--override-kv tokenizer.ggml.eos_token_id=int:ID, where ID is that token's, or get a newer GGUF"),
    refusesTools: /requires --jinja/,
  },
  ollama: {
    ...ANY,
    calls: inModelfile,
    reasoning: inModelfile,
    template: "Give the Modelfile the TEMPLATE or RENDERER of this model in Ollama's library, and create it anew.",
    context: 'Start Ollama with OLLAMA_CONTEXT_LENGTH=32768, and raise any "PARAMETER num_ctx" in the Modelfile.',
    stop: 'Put "PARAMETER stop" with that token in the Modelfile, and create the model anew.',
    schemaAwaitsThought: true,
  },
  generic: ANY,
}

export const remediesOf = ({ name }: Engine): Remedies => REMEDIES[name as EngineName]

/** The sentence that turns on an engine's parser for a format's calls or reasoning. */
export function parserRemedy(kind: 'calls' | 'reasoning', engine: Engine, format: Format | undefined, thinks: boolean) {
  const [calls, reasoning] = engineParsers[format ? nameOf(format) : '']?.[engine.name as 'vllm'] ?? []
  // Ollama has one parser for both.
  const name = kind === 'reasoning' ? reasoning : ((thinks && engine.name === 'ollama' ? reasoning : calls) ?? calls)
  const remedy = remediesOf(engine)[kind](name ?? 'NAME')
  return remedy.includes('NAME') ? `${remedy} NAME is its parser for this model, if it has one.` : remedy
}
