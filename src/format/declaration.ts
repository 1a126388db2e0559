import type { Body } from '../bodies/body.ts'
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
  /** Reads the opener's holes, where they do not simply hold the name. `tools` lists the declared ones. */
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
 * For a format whose turn is a list of messages, each a header and a body. Headers are read by `route`;
 * the format's `reasoning`, `content` and `call` then say how each kind of message is written.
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
  /** Whether the text may be a header, or the start of one. If not, no longer text may be either. */
  mayBeHeader(text: string): boolean
  /** `terminator` is empty for a header that something else ended. */
  route(header: string, terminator: string): Route
}

/** A line of models that writes a format. */
export interface Model {
  /** As people know it. */
  name: string
  /** Tried on a model's name in lower case, with `_`, `:` and spaces turned into `-`. */
  match: RegExp
  /** Where its output usually starts, if that differs from the format's habit. */
  startsIn?: Strand
  /** Replaces the format's `thinking`. `false` is for models that never think. */
  thinking?: Thinking | false
}

/** How a chat template is told to think. With no `toggles`, it cannot be switched. */
export interface Thinking {
  /** Template variables, each with its values for off and on. The first is written. One that is off at 0 is a budget. */
  toggles?: Readonly<Record<string, readonly [off: unknown, on: unknown]>>
  /** What holds when no toggle is set, where that is not "on". If it `'varies'` by engine, the toggle is always sent. */
  byDefault?: 'off' | 'varies'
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
  /** The engines whose chat route cannot give this format's raw text. */
  completionsOn?: readonly string[]
  /** The template sorts the keys of arguments, so the model writes them sorted. */
  sortsKeys?: 'by-code' | 'ignoring-case'
  /** The choices that keep their structural tag even when tags are off, since plain JSON derails the model. */
  alwaysTagged?: readonly ('required' | 'named')[]
  hook?: RequestHook
}

/** How a family of models spells a turn. Parsing, detection and grammars all come from this. */
export interface FormatDeclaration extends CallSyntax {
  id: string
  /** The name of this spelling, where some models of the format `id` write it in their own way. */
  variant?: string
  /** What engines call this format. */
  aliases?: readonly string[]
  models?: readonly Model[]
  /** A chat template is of this format if it matches all of these. Among several formats, the most clues win. */
  template?: readonly RegExp[]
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
  /** Where the output usually starts when nothing tells. Default: `'content'`. */
  startsIn?: Strand
  reasoning?: Pair
  /** Wraps the answer. */
  content?: Pair
  messages?: Messages
  /** Further ways to write calls, which are read but never written. */
  otherCalls?: readonly CallSyntax[]
  /** How characters are escaped in names and keys, in the order of escaping. */
  escapes?: Readonly<Record<string, string>>
  /** What the markup turns into when an engine strips its special tokens. */
  stripped?: readonly string[]
  /** Shapes an id for a call that has none, from 24 unique letters and digits. Default: `call_` and those. */
  callId?(call: { name: string; index: number; unique: string }): string
  thinking?: Thinking
  request?: RequestNeeds
}

/** A checked declaration, from `defineFormat`. Spread one into a declaration to make a variant. */
export interface Format extends Readonly<FormatDeclaration> {
  readonly aliases: readonly string[]
  readonly models: readonly Model[]
  readonly controls: readonly string[]
  /** Every literal piece of the format's markup. */
  readonly markers: readonly string[]
}
