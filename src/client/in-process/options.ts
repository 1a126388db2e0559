import { merged, OptionsError } from '../../common/index.ts'
import { inProcess, inProcessXgrammar } from '../../engines/in-process.ts'
import type { Engine } from '../../engines/index.ts'
import { FLAG, FUNCTION, type Table } from '../../options/index.ts'
import type { ClientOptions, ModelSettings } from '../options.ts'
import type { Generate } from './generate.ts'

/** What `createFetch` takes for a model that runs in this process, besides its `tokenizer`. */
export interface InProcessOptions {
  /** Runs the model, in place of a server. */
  generate?: Generate
  /** Whether `generate` holds the model to the schema or grammar that it is given. By default, it may or may not. */
  appliesGrammars?: boolean
}

export const IN_PROCESS_OPTIONS: Table<InProcessOptions> = { generate: FUNCTION, appliesGrammars: FLAG }

/** The engine that `generate` is, if there is one. Throws for options that it cannot go with. */
export function engineFor(options: ClientOptions & InProcessOptions & { fetch?: unknown }): Engine | undefined {
  const { generate, appliesGrammars } = options
  if (!generate) return undefined
  if (options.fetch) throw new OptionsError('With "generate", no request is sent. Leave out "fetch".')
  for (const own of [{}, ...Object.values(options.models ?? {})])
    if (typeof own !== 'string') checkModel({ ...options, ...own })
  if (options.grammarBackend === 'xgrammar') return inProcessXgrammar
  return appliesGrammars === undefined
    ? inProcess
    : merged(inProcess, { backend: appliesGrammars ? 'own' : 'none' } as const)
}

function checkModel({ tokenizer, engine, mode, chatTemplate = tokenizer?.chatTemplate }: ModelSettings): void {
  if (!tokenizer)
    throw new OptionsError(
      '"generate" needs the model\'s "tokenizer", from loadModel or createModel of unbraid/tokens.',
    )
  if (!chatTemplate || chatTemplate !== tokenizer.chatTemplate)
    throw new OptionsError(
      '"generate" needs a tokenizer that has the chat template. Give "chatTemplate" to loadModel or the adapter.',
    )
  if (engine) throw new OptionsError('"generate" is the engine. Leave out "engine".')
  if (mode === 'chat' || mode === 'passthrough')
    throw new OptionsError(`"generate" only continues prompts, so it has no mode "${mode}". Leave out "mode".`)
}
