import type { ChatTool, DiagnosticCode, Format, Trace } from '../format/index.ts'
import { Grammar } from './grammar.ts'
import { DEFAULT_LIMITS, type Limits, type TurnOptions, withDefaults } from './options.ts'
import { Output } from './output.ts'
import { Scanner, type TurnMode } from './scanner.ts'

/** What a turn that is only being tried out tells its judge. */
export type Sign =
  DiagnosticCode | 'opened' | 'named' | 'arguments' | 'closed' | 'unclosed' | 'text' | 'reasoning-closed'

/** What the calls inside reasoning turned out to be. */
export type DraftVerdict =
  /** If reasoning never closes, the first call ends it. */
  | { real: true; reasoningCloses: boolean }
  /** Before `closersFrom`, a reasoning closer is part of a drafted value. */
  | { real: false; closersFrom: number }

/** What the modes of one turn share. */
export class Turn {
  readonly grammar: Grammar
  readonly output: Output
  readonly scanner: Scanner
  readonly limits: Limits
  /** Where the turn goes on after a call. */
  afterCall!: TurnMode
  witness: ((sign: Sign) => void) | undefined = undefined
  /** Calls that have been announced. */
  calls = 0
  finishedCalls = 0
  hasCutCall = false
  /** A trial has found that the opener here is a call. */
  trustedAt = -1
  /** A trial has read up to here and found no call. None is begun before this, so that nothing is read a third time. */
  doubtedUntil = 0
  draft: DraftVerdict | undefined = undefined

  constructor(
    readonly format: Format,
    readonly options: TurnOptions,
    trace?: Trace,
  ) {
    this.grammar = Grammar.of(format)
    this.output = new Output(trace)
    this.scanner = new Scanner(this.output)
    this.limits = options.limits ? withDefaults(options.limits) : DEFAULT_LIMITS
  }

  enter(mode: TurnMode): void {
    this.scanner.mode = mode
  }

  report(code: DiagnosticCode, message: string): void {
    this.output.emit({ type: 'diagnostic', code, message })
    this.witness?.(code)
  }

  /** The output ends before a call has got as far as its name. */
  reportCutOpener(text: string): void {
    this.hasCutCall = true
    this.output.account('problem', text)
    this.report('cut-call', `The output ends at the start of a call: ${text.trim()}`)
  }

  tool(name: string): ChatTool['function'] | undefined {
    for (const tool of this.options.tools ?? []) if (tool.function?.name === name) return tool.function
    return undefined
  }

  get tools(): ChatTool['function'][] {
    return (this.options.tools ?? []).flatMap((tool) => tool.function ?? [])
  }

  /** The only tool that may be called, if the request names one. */
  get chosenTool(): string | undefined {
    const { toolChoice } = this.options
    return typeof toolChoice === 'object' ? toolChoice?.function?.name : undefined
  }
}
