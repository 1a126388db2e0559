import type { Body } from '../bodies/index.ts'
import type { ChatTool, Strand } from '../common/index.ts'
import type { Holes, Pair } from '../scan/index.ts'

/** Who a call is for. `problem` says what had to be repaired to find out. */
export interface Identity {
  name: string | undefined
  id?: string | undefined
  /** Names a call that has no name by the time its arguments are whole. */
  nameLater?: ((json: string) => string | undefined) | undefined
  problem?: string | undefined
}

/** How one call is spelled. An opener that is empty or mere punctuation counts only at the start of the answer. */
export interface Call extends Pair {
  body: Body
  /** Written between the answer and the first call. */
  before?: string
  /** Written between two calls. */
  separator?: string
  /** What is left of `open` when the model forgets its first marker. In a `section`, that is `open` itself. */
  bare?: string
  /** Reads the opener's holes, where neither they nor `callId` simply hold the name. `tools` lists the declared ones. */
  identify?(holes: Holes, tools: () => readonly ChatTool['function'][]): Identity
}

/** A way to write calls. */
export interface CallSyntax {
  /** Wraps all the calls of a turn. */
  section?: Pair
  call: Call
}

/** What a message's header says of its body. */
export interface Route {
  kind: Strand | 'call'
  name?: string | undefined
  /** The header is no header, but text that the model wrote before this message. */
  isProse?: boolean | undefined
  /** The end of the header, where that is really the start of the body. */
  text?: string | undefined
  problem?: string | undefined
}

/**
 * For a format whose turn is a list of messages, each a header and a body. The format's `reasoning`, `content` and
 * `call` say how each kind of message is written.
 */
export interface Messages {
  /** Begins a message. The prompt may hold the first one. */
  open: string
  /** Tokens that stand inside a header, and begin one where `open` was forgotten. */
  fields?: readonly string[]
  /** Tokens that end a header. */
  terminators: readonly string[]
  /** Tokens that end a body of any kind. */
  close: readonly string[]
  /** Opens an answer that calls follow, where that differs from `content.open`. */
  preamble?: string
  /** What the parts of a header mean. */
  header?: HeaderWords | undefined
  /** With `route`, in place of `header`: whether the text may be a header. If not, no longer text may be either. */
  mayBeHeader?(text: string): boolean
  /** `terminator` is empty for a header that something else ended. */
  route?(header: string, terminator: string): Route
}

/** How a message's header says what the message is. */
export interface HeaderWords {
  /** The kind that a terminator, a recipient, or a word that follows the opener or the first of `fields` stands for. */
  kinds: Readonly<Record<string, Route['kind']>>
  /** What stands before a tool's name, as `to=` does. Without it, the header's whole text is the name. */
  recipient?: string
  /** A prefix of the name that is no part of it. */
  namespace?: string
  /** Other words and recipients that a header may hold, which say nothing. */
  ignored?: readonly string[]
}

/** Wraps the reasoning. */
export interface Reasoning extends Pair {
  /** Calls may take the place of its closer, and that is no slip. */
  endsAtCall?: boolean
  /** The model may have no reasoning, so an answer that begins by talking about the opener stays text. */
  doubtful?: boolean
}

/** Wraps the answer. */
export interface Content extends Pair {
  /** Where calls stand: `'after'` it even if it is empty (the default), `'inside'` it, or `'instead'` of an empty one. */
  calls?: 'after' | 'inside' | 'instead'
  /** The model may leave out either marker. */
  optional?: boolean
}

/** A further way to write calls. */
export interface OtherCalls extends CallSyntax {
  /** It is a slip, which no grammar allows. */
  readOnly?: boolean
  /** Prose may look the same, so it counts only if the answer is nothing but such calls, to declared tools. */
  alone?: boolean
}

/** How a chat template is told to think. With no `toggles`, it cannot be switched. */
export interface Thinking {
  /** Template variables, each with its values for off and on. The first is written. One that is off at 0 is a budget. */
  toggles?: Readonly<Record<string, readonly [off: unknown, on: unknown]>>
  /** What holds when no toggle is set, where that is not "on". It `'varies'` if engines disagree with the template. */
  byDefault?: 'off' | 'varies'
  /** Where it varies, the engines that think unless told not to. */
  onIn?: readonly string[]
  /** For a template that has no field for earlier reasoning: it goes as a calling message's content, or in its markup before any. */
  earlierIn?: 'content' | 'markup'
  /** With thinking on, the prompt opens reasoning itself after a message of these roles. */
  opensAfter?: readonly ('user' | 'tool')[]
  /** The template's variable for the effort, and the levels of `reasoning_effort` that it takes. */
  effort?: { variable: string; levels: readonly string[] }
}

/** Changes a chat request on its way to the engine. It gets a shallow copy, which it may edit or replace. */
export type RequestHook = (request: Record<string, unknown>) => Record<string, unknown> | undefined

/** What a request must allow for, besides the format's spelling. */
export interface RequestNeeds {
  /** Stop tokens that an engine may not know of: ids, or their text where ids differ between models. */
  stops?: readonly (number | string)[]
  /** Its markers are special tokens, which an engine leaves out of its text unless it can be told to keep them. */
  specialMarkers?: boolean
  /** Its maker ships a library in place of a template, which some engines parse with, whatever the request says. */
  builtIntoEngines?: boolean
  /** Further engines whose chat route cannot give this format's raw text. */
  completionsOn?: readonly string[]
  /** The engines whose chat route takes a JSON schema for this format's answer, and does not enforce it. */
  chatIgnoresSchemaOn?: readonly string[]
  /** The template fails on a tool with no description. */
  needsDescriptions?: boolean
  /** The template sorts the keys of arguments, so the model writes them sorted. */
  sortsKeys?: 'by-code' | 'ignoring-case'
  /** The choices that keep their structural tag even when tags are off, since plain JSON derails the model. */
  alwaysTagged?: readonly ('required' | 'named')[]
  /** The request's fields that the template reads as variables. */
  variables?: readonly ('tool_choice' | 'response_format')[]
  hook?: RequestHook
}

/** How a family of models spells a turn. Parsing, detection and grammars all come from this. */
export interface FormatDeclaration extends Partial<CallSyntax> {
  id: string
  /** The name of this spelling, where some models of the format `id` write it in their own way. */
  variant?: string
  /** What engines call this format. */
  aliases?: readonly string[]
  /** What the prompt ends with before the model's own text: the assistant's header, or the end of a tool's result. */
  turn: string | readonly string[]
  /** The tokens that end a turn. */
  stops: readonly string[]
  /**
   * What another speaker's turn or a tool's result begins with. After a stop token, or as one, it ends the output.
   * So does `turn`, unless it also begins each of the format's `messages`.
   */
  newTurn?: readonly string[]
  /** Written at the end of every turn, before the stop token. */
  end?: string
  /** Special tokens that must never reach a field, even where they make no sense. */
  controls?: readonly string[]
  /** Tokens that only markup holds. A marker with one of these, or with a control token, is never ordinary text. */
  reserved?: readonly string[]
  /** Where the output usually starts when nothing tells. Default: `'content'`. */
  startsIn?: Strand
  reasoning?: Reasoning
  content?: Content
  messages?: Messages
  otherCalls?: readonly OtherCalls[]
  /** How characters are escaped in names and keys, in the order of escaping. */
  escapes?: Readonly<Record<string, string>>
  /** What the markup turns into when an engine strips its special tokens. */
  stripped?: readonly string[]
  /**
   * The shape of a call's id, with `{name}`, `{index}`, and `{unique}` for 24 unique letters and digits or `{unique:9}` for
   * the last nine. Default: `'call_{unique}'`. If an opener holds it, the model's id names its tool.
   */
  callId?: string | ((call: { name: string; index: number; unique: string }) => string)
  thinking?: Thinking
  request?: RequestNeeds
}

/** A checked declaration, from `defineFormat`. Spread one into a declaration to make a variant. */
export interface Format extends Readonly<FormatDeclaration> {
  readonly aliases: readonly string[]
  readonly controls: readonly string[]
  /** Every literal piece of the format's markup. */
  readonly markers: readonly string[]
}
