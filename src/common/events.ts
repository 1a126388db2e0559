/** The two kinds of prose in a turn. */
export type Strand = 'reasoning' | 'content'

/** The finish reasons with which a model ends its turn by itself. Any other means that it was cut off. */
export const STOP_REASONS: readonly string[] = [
  'stop',
  'tool_calls',
  'function_call',
  'tool_use',
  'eos',
  'eos_token',
  'stop_sequence',
  'end_turn',
]

/** The codes of the parser's own diagnostics. */
export type DiagnosticCode =
  | 'bent-markup'
  | 'call-as-text'
  | 'call-in-reasoning'
  | 'cut-call'
  | 'draft-call'
  | 'dropped-call'
  | 'invalid-arguments'
  | 'limit-exceeded'
  | 'missing-call'
  | 'quoted-call'
  | 'run-on'
  | 'skipped-text'
  | 'stripped-tokens'
  | 'type-mismatch'
  | 'undeclared-tool'

/** Something that the parser repaired, dropped or could not trust. docs/diagnostics.md lists the codes. */
export interface Diagnostic {
  code: string
  message: string
  /** Where its cause stands in the turn's raw output, in UTF-16 units. `end` is exclusive. */
  at?: Place
  /** The index of the call that it is about, if that call was started. */
  call?: number
  /** The argument that it is about: a key, or a path such as `legs[0].port`. */
  argument?: string
}

/** A stretch of the raw output. It is empty where something is missing. */
export interface Place {
  start: number
  end: number
}

/** What a parser reports, in the order in which the model wrote it. */
export type ParseEvent =
  | { type: Strand; text: string }
  | { type: 'call-start'; index: number; id: string; name: string }
  /** More of the call's JSON text; it is only ever appended to. */
  | { type: 'call-arguments'; index: number; text: string }
  /** A call that ends with `complete: false` was cut, and must not be run. */
  | { type: 'call-end'; index: number; complete: boolean }
  /** The start state was guessed wrongly: all the text so far was really of this kind. */
  | { type: 'relabel'; as: Strand }
  | ({ type: 'diagnostic' } & Diagnostic)
  | { type: 'finish'; reason: string }

/** An event that carries a piece of text. */
export type TextEvent = Extract<ParseEvent, { text: string }>

/** A call, with its arguments as JSON text so that numbers keep their digits. */
export interface ToolCall {
  id: string
  name: string
  arguments: string
}

/** A whole turn. */
export interface Message {
  reasoning: string
  content: string
  /** Only the calls that the model finished. */
  toolCalls: ToolCall[]
  /** The call that the output ended in, as far as it got. */
  cutCall?: ToolCall
  finishReason: string
  diagnostics: Diagnostic[]
}

/** What became of a stretch of the output. A `problem` is text that was left out and quoted in a diagnostic. */
export type SpanKind = Strand | 'call' | 'framing' | 'problem'

/** Is told what became of every character, in order, as soon as that is decided. Joined, the texts are the output. */
export type Trace = (kind: SpanKind, text: string) => void
