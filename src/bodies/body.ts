import type { DiagnosticCode, JsonSchema, Place } from '../common/index.ts'
import type { Table } from '../options/index.ts'
import type { Flow, Markers, Match, Pattern } from '../scan/index.ts'

/** A place in a turn. It listens for its own markers only, and reads whatever lies between them. */
export interface Mode<Exit = unknown> {
  readonly markers: Markers<Exit>
  /** Acts on a marker. `false` means that it is ordinary text after all. */
  take(match: Match<Exit>): boolean
  /** Reads text that is no marker, and returns where it stopped. It reads something, or moves on to another mode. */
  read(text: string, at: number): number
}

/** Follows an array or object while it flows, and knows which of its text is JSON already. */
export interface Copier {
  /** Returns how much of the text may go out as it is. */
  copy(text: string, mayNeedEscape: boolean): number
  /** Is given what was copied, and returns what to send now: it keeps back an end that it may yet have to mend. */
  release(json: string): string
  /** Writes the text from `from` on as JSON, and returns where it stopped: short of any marker, and of the value's end. */
  convert(text: string, from: number): number
}

/** Reads the arguments of one call. */
export interface BodyReader<Exit = unknown> extends Mode<Exit> {
  /** Set while the text only passes through into the arguments. */
  readonly flow?: Flow | undefined
  /** Follows a `json` flow. */
  readonly copier?: Copier | undefined
  /** The output ends inside what may be a marker. `false` has the text read like any other, where it would cut the call. */
  unfinished?(text: string): boolean
  /**
   * The output ends here. Returns whether only closing markers are missing; the arguments may then be completed,
   * but only if the model `stopped` by itself.
   */
  end(stopped: boolean): boolean
}

/** What a diagnostic points at. */
export interface Cause extends Place {
  argument?: string | undefined
}

/** The call that a body is read into. A diagnostic with no cause points at the marker that is being taken. */
export interface CallSink {
  readonly name: string | undefined
  /** Where in the output the marker or text that is being read begins. */
  readonly position: number
  /** The last character of the arguments so far. */
  readonly lastWritten: number
  /** The schema of the tool's arguments, if it is known. */
  readonly parameters: JsonSchema | undefined
  /** Names the call, for a body that spells the name itself. */
  identify(name: string, id?: string): void
  /** Whether this is a way to write the name of the call's tool. */
  isNamed(written: string): boolean
  /** The place of a text that begins at `position`. */
  causeOf(text: string, argument?: string): Cause
  /** Appends to the arguments' JSON text. */
  write(json: string): void
  /** Joins text that must be kept back, within the size limit: past it, the call is cut and only `more` is kept. */
  hold(held: string, more: string): string
  /** Whether this depth is within the limit: past it, the call is cut. */
  nest(depth: number): boolean
  /** The markup is malformed, and was mended. Like the next two, this tells a lookahead that the call is flawed. */
  mended(message: string, cause?: Cause): void
  /** This text has no place in the arguments. By default it ends at `position`. */
  skipped(text: string, start?: number, end?: number): void
  /** The arguments are not valid JSON, and are passed on as written. */
  invalid(message: string, cause?: Cause): void
  /** The arguments are an object, which begins here. A lookahead may conclude that this is a call. */
  expectObject(): void
  /** Something has come that no call has, so a lookahead may conclude that this is none. */
  doubt(): void
  /** Gives a diagnostic, which changes nothing in how the text is read. */
  report(code: DiagnosticCode, message: string, cause: Cause): void
  /** Hands the rest of the body to another reader. */
  enter(reader: BodyReader): void
  /** The arguments do not begin as this body's do. They may be in another's syntax, and if not, `otherwise` is called. */
  tryOtherBodies(otherwise: () => void): void
  /** The arguments are whole. If none were written, they are `{}`. */
  expectCloser(): void
  /** A stop token comes next. */
  expectStop(): void
}

/** What may follow a body, which it needs to know where it ends. */
export interface Surroundings {
  /** The call's own closer or, if it has none, the next call. */
  readonly closer: Pattern
  /** The call has no closer, so the last of a turn ends with the stop token. */
  readonly endsAtStop: boolean
  /** Any markup that comes after the arguments: a closer, or the next call. */
  readonly close: Pattern
  /** The call's whole closer, followed by another call, a section's closer or the end of the turn. */
  readonly fullClose: Pattern
  /** A stop token. */
  readonly stop: Pattern
  /** The end of the output, with or without a stop token. */
  readonly end: Pattern
  /** A stop token with which the model goes on into another turn. Inside a value, it is data. */
  readonly runOn: Pattern
  readonly escapes: Readonly<Record<string, string>> | undefined
}

/** A call's name and arguments, as values. */
export interface CallValue {
  name: string
  arguments: Record<string, unknown>
}

/** A syntax for a call's arguments. */
export interface BodySyntax {
  /** The body spells the tool's name, so the call's opener does not. */
  readonly spellsName?: boolean
  /** How the body begins. An opener that proves too little by itself counts only when this follows. */
  lead(): Pattern
  /** A longer beginning, for a call that has no marker. */
  readonly bareLead?: Pattern
  /** No opener counts without the lead. */
  readonly needsLead?: boolean
  /** A beginning that proves nothing until a name turns up. */
  readonly doubtfulLead?: Pattern
  /** The spellings of the body's own markers. */
  readonly spellings: readonly string[]
  render(call: CallValue, escapes?: Readonly<Record<string, string>>): string
  /** Called once for each format; the result makes a reader for each call. */
  compile(around: Surroundings): (call: CallSink) => BodyReader
}

/** One kind of body: the options of its declaration, and the syntax that they give. */
export interface BodyKind<Options> {
  readonly options: Table<Options>
  syntax(options: Options): BodySyntax
}
