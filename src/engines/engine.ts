import type { Json, TemplateGap } from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import type { Format } from '../format/index.ts'

/** What enforces constraints in the engine. Only xgrammar runs structural tags. */
export type GrammarBackend = 'xgrammar' | 'llguidance' | 'none'

/** Asks one of an engine's routes: a GET, unless there is a body. Gives nothing if the route does not answer. */
export type Ask = (path: string, body?: Json) => Promise<Json | undefined>

/** What an engine does with one model's turns, as far as that is known. It depends on how the engine was started. */
export interface Conduct {
  /** On chat, it takes reasoning out of the text. */
  engineParsesReasoning?: boolean
  /** On chat, it takes calls out of the text. */
  engineParsesCalls?: boolean
  /** Under its `rawToolChoice`, it leaves the tools out of the prompt. */
  hidesTools?: boolean
  /** On each route, whether a grammar waits until reasoning ends. Default: wherever it parses reasoning. */
  grammarWaitsOn?: { chat?: boolean; completions?: boolean }
}

/** What is at hand to try an engine out. */
export interface Trial {
  /** A short chat request that declares a tool and lets the model think, as its template must see it. */
  request: Json
  /** Gives the answer, or the words of a refusal. It throws on any other failure, and the trial is then void. */
  post(path: string, body: Json): Promise<{ json?: Json; refusal?: string }>
  /** Whether a GET of this route gives JSON. */
  answers(path: string): Promise<boolean>
  /** The ids of a request's prompt, if the engine gives them. */
  idsOf(request: Json): Promise<number[] | undefined>
}

/** What an engine's own routes tell of how it was started. */
export interface EngineDetails extends Conduct {
  /** Where the weights came from, which says more than a name that the operator chose. */
  source?: string
  chatTemplate?: string
  bosToken?: string
  eosToken?: string
  grammarBackend?: GrammarBackend
  contextLength?: number
  /** The context that one request has, where the engine itself keeps an answer within it. */
  slotLength?: number
  /** Whether it can turn this model's thinking off, where the switch is its own and not the template's. */
  hasThinkingSwitch?: boolean
  /** What it cannot write for this model, where it refuses a prompt that would show that. */
  templateLacks?: readonly TemplateGap[]
  /** It passes this model's requests on to a hosted API. */
  isHosted?: boolean
  /** Its chat route takes a grammar or a prefill, and does nothing with it. */
  chatIsPlain?: boolean
}

/** What a request asks for that may be had on only one of an engine's routes. */
export interface Needs {
  /** The answer must be JSON. */
  needsJson: boolean
  /** That, a forced call or a strict tool. */
  hasGrammar: boolean
  mayThink: boolean
  forcesCall: boolean
}

/** An API that is not OpenAI's, and answers in lines of JSON. */
export interface OwnApi {
  path: string
  /** Takes a body for /v1/completions, with its prompt as text. */
  request(body: Json): Json
  /** Gives the function that turns each line of the answer to that body into the chunks of /v1/completions. */
  reader(body: Json): (line: Json) => EngineChunk[]
}

/** As much of a prompt as could be had. Where there are ids, `text` may be just the tail. */
export interface RenderedPrompt {
  text?: string
  ids?: number[]
  contextLength?: number
  /** The engine left out the oldest messages, to fit its context. */
  isTruncated?: boolean
}

/** `needsIds` says that the prompt will be sent, and not only looked at. */
type RenderOptions = EngineDetails & { format?: Format; needsIds: boolean }

/** Which route a request takes, and whether the engine's own reasoning parser is on. */
type Route = { isChat: boolean; parsesReasoning: boolean }

/** All that sets one inference engine apart. What is left out, it lacks. */
export interface Engine<Name extends string = string> {
  name: Name
  /** The `owned_by` of the models that it lists. */
  owner?: string | readonly string[]
  /** Reads routes that only this engine has, so an answer also tells which engine it is. `listed` is its /v1/models. */
  describe?(ask: Ask, listed: readonly Json[]): Promise<EngineDetails | undefined>
  /** What it tells of one model, with no generation. `known` is what `describe` gave. */
  describeModel?(ask: Ask, model: string, known: EngineDetails): Promise<EngineDetails | undefined>
  /** Finds out, by generating a few tokens, what no route tells. Only an engine that has said what it is gets this. */
  examine?(trial: Trial): Promise<Conduct>
  /** It serves its one model whatever a request calls it. */
  ignoresModelName?: boolean
  render?(ask: Ask, request: Json, options: RenderOptions): Promise<RenderedPrompt>
  /** It drops the oldest messages that do not fit, so `render` must be shown them all. Others refuse such a request. */
  truncates?: boolean
  /** The whole text of a chat, as its template writes it, so that a format can be learned though the template is hidden. */
  renderChat?(ask: Ask, chat: Json): Promise<string | undefined>
  /** The ids of a text that is to follow a prompt. */
  encode?(ask: Ask, model: unknown, text: string): Promise<number[] | undefined>

  /** Only OpenAI's API is known of it, so a request goes to it as it came. With `chatFields`, it gets those and no `stop`. */
  isStandard?: boolean
  /** Such a server is more likely an engine with no parser than a host. */
  isLikelyRaw?: boolean
  /** It is a function that continues a prompt. So it has no chat route to fall back on, and is given the prompt's text too. */
  isInProcess?: boolean
  /** The route that a request must take to get what it needs, if one must. */
  routeFor?(needs: Needs, details: EngineDetails): 'chat' | 'completions' | undefined
  /** What stands in for /v1/completions, where that is not raw. */
  completionsApi?: OwnApi
  /** On chat, its grammars come from its parsers and let the model think first, so those stay on where one is needed. */
  parsesUnderGrammar?: boolean
  /** The fields under which its parser keeps to the tools that may be called, where the caller's will not do. */
  choiceFields?(request: Json, callable: readonly string[], isSingle: boolean): Json | undefined
  /** Its parser takes no notice of `tool_choice`. */
  ignoresChoice?: boolean
  /** Its whole replies on chat begin with the prompt's last words: a prefill, and under `rawReasoning` a closed thought. */
  repeatsPrompt?: boolean
  /** Whether its chat route cannot give this format's raw text, whatever the request says. */
  altersOnChat?(format: Format): boolean | undefined
  /** The `tool_choice` under which, with no tool parser, it shows the tools and leaves calls as text. Without one, it always parses. */
  rawToolChoice?: 'auto' | 'none'
  /** With a tool parser, it discards calls under that choice. So until it is known to have none, it is taken to have one. */
  discardsCalls?: boolean
  /** Its words for a `tool_choice` that it refuses for want of a tool parser. */
  lacksParser?: RegExp
  /** The fields that keep special tokens and put no spaces round them, on each route and as template variables. */
  chatFields?: Json
  completionsFields?(format: Format, turn: { prompt?: string; contextLength?: number }, chat: Json): Json
  kwargs?: Json
  /** The fields that turn its own reasoning parser off, on chat. */
  rawReasoning?: Json
  /** The fields that turn it on, where its operator may have turned it off. */
  parsedReasoning?: Json
  /** The fields that make it send token ids. */
  tokenIds?(route: Route): Json | undefined

  /** It reads an earlier turn's reasoning as `reasoning`. Its older builds, like the others, read `reasoning_content`. */
  readsReasoning?: boolean
  /** It hands earlier reasoning to a template only in that field, wherever the template looks for it. */
  keepsReasoningInField?: boolean
  /**
   * What it does with a message to be continued, if it does not have the template leave it open: it is `'appended'` to
   * the prompt of a new turn, or the template must be told by a `'variable'`.
   */
  prefill?: 'appended' | 'variable'
  /** It refuses a template variable that the template does not read, other than these. */
  unreadVariables?: readonly string[]
  /** The values that its top-level `reasoning_effort` takes. */
  efforts?: readonly string[]
  /** It has no template variables. The effort `none` turns thinking off, and only a model with no switch takes another. */
  switchesByEffort?: boolean
  /** It hands that effort on to the template. */
  forwardsEffort?: boolean
  /** The fields that cap reasoning. */
  budget?(tokens: number, route: Route, request: Json): Json | undefined
  /** The fields that make it count its tokens on every frame of a stream. */
  runningUsage?(request: Json): Json
  takesStopIds?: boolean
  /** How to give a model more context, where the default is a small part of what it can take. */
  contextAdvice?: string
  /** Its completions stop after a few tokens unless told otherwise. */
  needsMaxTokens?: boolean
  /** For an engine that refuses unknown fields: those that other engines or OpenAI know. */
  refuses?: readonly string[]

  /** `'own'` is a grammar engine of its own. With `'unset'`, it ignores constraints unless its operator chose a backend. */
  backend: GrammarBackend | 'own' | 'unset'
  /** How to have constraints enforced, if not by running it with xgrammar. */
  grammarAdvice?: string
  /** A worker applies the grammar, and may do so from the first token even where the front end parses reasoning. */
  mayBindAtOnce?: boolean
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
