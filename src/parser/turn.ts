import type { Cause } from '../bodies/body.ts'
import type { ChatTool, Diagnostic, DiagnosticCode, Place, Trace } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { CompiledFormat } from './compiled-format.ts'
import { meantName } from './names.ts'
import { DEFAULT_LIMITS, type Limits, type TurnOptions } from './options.ts'
import { Output } from './output.ts'
import { Scanner, type TurnMode } from './scanner.ts'

/** What a dry run tells its lookahead: how a call gets on, what is wrong with it, and what stands round it. */
export type Signal = CallStep | CallFlaw | 'text' | 'section-closed' | 'reasoning-opened' | 'reasoning-closed'
type CallStep = 'opened' | 'named' | 'arguments' | 'closed' | 'unclosed'
type CallFlaw = 'undeclared' | 'foreign' | 'malformed' | 'invalid' | 'cut' | 'over-limit'

/** The calls inside reasoning that have proved real. */
interface ThoughtCalls {
  realFrom: number
  /** If reasoning never closes, the first call ends it. */
  reasoningCloses: boolean
  /** Where those begin that repeat an earlier one. */
  repeats?: ReadonlySet<number>
}

const NO_THOUGHT_END = { at: 0, closes: false }

/** What the modes of one turn share. */
export class Turn {
  readonly compiled: CompiledFormat
  readonly output: Output
  readonly scanner: Scanner
  readonly limits: Limits
  /** Where the turn goes on after a call. */
  afterCall!: TurnMode
  signal: ((signal: Signal) => void) | undefined = undefined
  /** Calls that have been announced. */
  calls = 0
  /** Where each finished call stands in the output, from its opener to the end of its arguments. */
  finishedCalls: Place[] = []
  hasCutCall = false
  /** The model has written on past the end of its turn. */
  hasRunOn = false
  /** How much of the prompt was read before the output. Positions count it, and a diagnostic's place does not. */
  promptLength = 0
  /** All of the output, if that is known from the start. */
  whole: string | undefined = undefined
  /** The calls that stay text, and have had their diagnostic, in order. */
  reported: Place[] | undefined = undefined

  // What lookaheads have found, as positions in the output. None begins again in text that one of its kind has read.
  /** An opener before this needs no more proof. */
  provenUntil = 0
  /** No misspelled or sibling syntax follows the marker here. */
  noDriftAt = -1
  /** No opener before this that needs proof is a call. */
  rejectedUntil = 0
  /** A reasoning closer before this is part of a drafted value. */
  draftsUntil = 0
  thoughtCalls: ThoughtCalls | undefined = undefined
  /** Reasoning goes on as far as `at`, where it may close. */
  thoughtEnd = NO_THOUGHT_END
  /** Markdown code quotes no marker before this. */
  unquotedUntil = 0
  /** Calls in Markdown code have had a dry run as far as this. */
  dryRunUntil = 0

  constructor(
    readonly format: Format,
    readonly options: TurnOptions,
    trace?: Trace,
  ) {
    this.compiled = CompiledFormat.of(format)
    this.output = new Output(trace)
    this.scanner = new Scanner(this.output)
    this.limits = options.limits ? { ...DEFAULT_LIMITS, ...options.limits } : DEFAULT_LIMITS
  }

  get isDryRun(): boolean {
    return this.signal !== undefined
  }

  enter(mode: TurnMode): true {
    this.scanner.mode = mode
    return true
  }

  /** The place of a text that begins where the scanner stands, less the whitespace round it. */
  placeOf(text: string): Place {
    const start = this.scanner.position + text.length - text.trimStart().length
    return { start, end: start + text.trim().length }
  }

  inOutput(start: number, end: number): Place {
    return { start: Math.max(0, start - this.promptLength), end: Math.max(0, end - this.promptLength) }
  }

  report(code: DiagnosticCode, message: string, cause: Cause = this.placeOf(''), call?: number): void {
    const diagnostic: Diagnostic = { code, message, at: this.inOutput(cause.start, cause.end) }
    if (call !== undefined) diagnostic.call = call
    if (cause.argument !== undefined) diagnostic.argument = cause.argument
    this.output.emit({ type: 'diagnostic', ...diagnostic })
  }

  /** The output ends before a call has got as far as its name. */
  reportCutOpener(text: string, place = this.placeOf(text)): void {
    this.hasCutCall = true
    this.signal?.('cut')
    this.output.traceAs('problem', text)
    this.report('cut-call', `The output ends at the start of a call: ${text.trim()}`, place)
  }

  reportQuotedCall(place: Place): void {
    this.noteReported(place)
    this.report('quoted-call', 'A call stands in Markdown code, so it is only shown and stays text.', place)
  }

  reportCallAsText(name: string, place: Place): void {
    this.report(
      'call-as-text',
      `This looks like a call to "${name}", but is not written as one, so it stays text.`,
      place,
    )
  }

  noteReported(place: Place): void {
    this.reported ??= []
    this.reported.push(place)
  }

  /** The declared name that the model means, or else the name as written. */
  nameFor(written: string): string {
    if (this.options.tools === undefined || this.tool(written) !== undefined) return written
    return meantName(written, this.toolNames) ?? written
  }

  get toolNames(): string[] {
    return this.tools.map(({ name }) => name)
  }

  tool(name: string): ChatTool['function'] | undefined {
    for (const tool of this.options.tools ?? []) if (tool.function?.name === name) return tool.function
    return undefined
  }

  get tools(): ChatTool['function'][] {
    return (this.options.tools ?? []).flatMap((tool) => tool.function ?? [])
  }

  /** The request demands a call. */
  get isForced(): boolean {
    return this.options.toolChoice === 'required' || this.chosenTool !== undefined
  }

  /** The only tool that may be called, if the request names one. */
  get chosenTool(): string | undefined {
    const { toolChoice } = this.options
    return typeof toolChoice === 'object' ? toolChoice?.function?.name : undefined
  }
}
