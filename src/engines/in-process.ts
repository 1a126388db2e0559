import type { Engine } from './engine.ts'
import { continuousUsage } from './shared.ts'

/** A function in this process that continues a prompt. It is handed each schema, but may well ignore it. */
export const inProcess: Engine<'generate'> = {
  name: 'generate',
  isInProcess: true,
  ignoresModelName: true,
  completionsFields: (_, { prompt, contextLength }, { messages, tools }) => ({
    messages,
    tools,
    prompt_text: prompt,
    context_length: contextLength,
  }),
  runningUsage: continuousUsage,
  takesStopIds: true,
  refuses: ['logprobs'],
  backend: 'unset',
  grammarAdvice: 'To enforce it, have generate apply the schema or grammar that it is given, and set appliesGrammars.',
  grammar: (grammar) => ({ grammar }),
}

/** One that runs xgrammar, and so can be handed all that vLLM is. */
export const inProcessXgrammar: Engine<'generate'> = { ...inProcess, takesTags: true, regex: (regex) => ({ regex }) }
