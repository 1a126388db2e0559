import type { Json } from '../common/index.ts'
import type { Format } from '../format/index.ts'

/** What enforces constraints in the engine. Only xgrammar runs structural tags. */
export type GrammarBackend = 'xgrammar' | 'llguidance' | 'none'

/** Asks one of an engine's routes: a GET, unless there is a body. Gives nothing if the route does not answer. */
export type Ask = (path: string, body?: Json) => Promise<Json | undefined>

/** What an engine's own routes tell of how it was started. */
export interface EngineDetails {
  /** Where the weights came from, which says more than a name that the operator chose. */
  source?: string
  chatTemplate?: string
  bosToken?: string
  grammarBackend?: GrammarBackend
  engineParsesReasoning?: boolean
}

/** As much of a prompt as could be had. Where there are ids, `text` may be just the tail. */
export type RenderedPrompt = { text?: string; ids?: number[]; contextLength?: number }

/** `needsIds` says that the prompt will be sent, and not only looked at. */
type RenderOptions = EngineDetails & { format?: Format; needsIds: boolean }

/** Which route a request takes, and whether the engine's own reasoning parser is on. */
type Route = { isChat: boolean; parsesReasoning: boolean }

/** All that sets one inference engine apart. What is left out, it lacks. */
export interface Engine<Name extends string = string> {
  name: Name
  /** The `owned_by` of the models that it lists. */
  owner?: string
  /** Reads routes that only this engine has, so an answer also tells which engine it is. */
  describe?(ask: Ask): Promise<EngineDetails | undefined>
  /** It serves its one model whatever a request calls it. */
  ignoresModelName?: boolean
  render?(ask: Ask, request: Json, options: RenderOptions): Promise<RenderedPrompt>

  /** Whether its chat route cannot give this format's raw text, whatever the request says. */
  altersOnChat?(format: Format): boolean | undefined
  /** The `tool_choice` under which it shows the tools to the model and leaves calls as text. */
  rawChoice: 'auto' | 'none'
  /** The fields that keep special tokens and put no spaces round them, on each route and as template variables. */
  chat?: Json
  completions?(format: Format): Json
  kwargs?: Json
  /** The fields that turn its own reasoning parser off, on chat. */
  rawReasoning?: Json
  /** The fields that make it send token ids. */
  tokenIds?(route: Route): Json | undefined

  /** It reads an earlier turn's reasoning as `reasoning`. Its older builds, like the others, read `reasoning_content`. */
  readsReasoning?: boolean
  /** The values that its top-level `reasoning_effort` takes. */
  efforts?: readonly string[]
  /** It hands that effort on to the template. */
  forwardsEffort?: boolean
  /** The fields that cap reasoning. */
  budget?(tokens: number, route: Route, request: Json): Json | undefined
  /** The fields that make it count its tokens on every frame of a stream. */
  runningUsage?(request: Json): Json
  takesStopIds?: boolean
  /** Its completions stop after a few tokens unless told otherwise. */
  needsMaxTokens?: boolean
  /** For an engine that refuses unknown fields: those that other engines or OpenAI know. */
  refuses?: readonly string[]

  /** `'own'` is a grammar engine of its own. With `'unset'`, it ignores constraints unless its operator chose a backend. */
  backend: GrammarBackend | 'own' | 'unset'
  takesTags?: boolean
  /** Unless its operator chose a backend, it gives llguidance a plain schema that xgrammar cannot hold. Never a tag. */
  turnsToLlguidance?: boolean
  /** The fields in which it takes a caller's constraint as it is. */
  constraintFields?: readonly string[]
  /** On completions, it accepts `response_format` and does nothing with it. */
  completionsIgnoreFormat?: boolean
  /** The fields for each kind of constraint, where OpenAI's `response_format` will not do. */
  completionsSchema?(schema: unknown): Json
  regex?(regex: string): Json
  grammar?(grammar: string): Json
}
