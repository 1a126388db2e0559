import type { ChatTool, ChatToolChoice, Strand } from '../common/index.ts'

/** The openai SDK's types allow kinds of tool and of choice that no format can spell. They are accepted and ignored. */
export type ToolOption = ChatTool | { type: 'custom'; function?: never }
export type ToolChoiceOption = ChatToolChoice | { type: 'custom' | 'allowed_tools'; function?: never }

/** Bounds on what one turn may cost. */
export interface Limits {
  /** Characters of one call's arguments. */
  callSize: number
  /** Levels of nesting in one call's arguments. */
  depth: number
  /** Calls in one turn. */
  calls: number
}

/** What the parser is told about a turn, besides its format. */
export interface TurnOptions {
  /** The request's tools. Absent, every name counts as declared; empty, nothing is a call. */
  tools?: readonly ToolOption[]
  /** `'none'` drops every call, and a named choice drops calls to other tools, each with a diagnostic. */
  toolChoice?: ToolChoiceOption
  /** The rendered prompt, or just its tail. It settles the start state. */
  prompt?: string
  /** The start state, for certain. `'content'` means that reasoning is not open yet. */
  startsIn?: Strand
  /** The start state as a guess, which the output may correct with a `relabel` event. */
  assume?: Strand
  /**
   * While the start state is a guess, holds a call until the output shows that it was no draft inside reasoning.
   * Default: false for a parser, whose drafts `collect` drops, and true for streams, which cannot take a call back.
   */
  holdDrafts?: boolean
  /** Gives each call in one piece once it has finished, and nothing of a call that is cut. */
  holdCalls?: boolean
  /** Calls beyond this many are dropped with a diagnostic: 1 stands for `parallel_tool_calls: false`. */
  maxCalls?: number
  /** Strings that end the turn when they occur in the answer. They are never looked for in reasoning or calls. */
  stop?: readonly string[]
  /**
   * A JSON grammar forces the calls, so they come without the format's markup: as an array of `{ name, parameters }`
   * or one such object or, under a named `toolChoice`, as that tool's bare arguments.
   */
  jsonCalls?: boolean
  /** `false` leaves the reasoning in the content. */
  separateReasoning?: boolean
  /** A grammar steers the sampling, so a marker counts even where token ids show that ordinary tokens spelled it. */
  constrained?: boolean
  /** Overrides the default limits: 64 Mi characters a call, 512 levels, 4,096 calls. */
  limits?: Partial<Limits>
}

export const DEFAULT_LIMITS: Limits = { callSize: 64 * 1024 * 1024, depth: 512, calls: 4096 }
