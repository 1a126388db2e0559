import { resolveFormat } from '../catalog/index.ts'
import type { ParserOptions } from '../catalog/options.ts'
import type { ParseEvent, Strand } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { GrowingText } from './growing-text.ts'
import { observe } from './options.ts'
import type { TurnReport } from './plug-ins.ts'

type OnEnd = (report: Omit<TurnReport, 'model' | 'hasEcho'>) => void

/** Enough for blank lines and a marker. */
const HEAD_LENGTH = 64

/** Watches a turn for what it shows of the model: where its output starts, and whether its calls were understood. */
export class TurnWatcher {
  readonly #markers: Format['reasoning']
  readonly #isGuessed: boolean
  readonly #tools: NonNullable<ParserOptions['tools']>
  readonly #onEnd: OnEnd
  /** How the raw text begins. */
  #head = ''
  /** The strand of the first text or call, as it was guessed and as it has turned out. */
  #guessed: Strand | undefined
  #first: Strand | undefined
  /** Reasoning was seen to end. */
  #closed = false
  #hasCall = false
  /** Kept only while it may hide a call. */
  readonly #answer = new GrowingText()

  constructor(options: ParserOptions, hasPromptIds: boolean, onEnd: OnEnd) {
    const { prompt, startsIn, separateReasoning, tools = [] } = options
    this.#markers = resolveFormat(options).reasoning
    this.#isGuessed = prompt === undefined && !startsIn && !hasPromptIds && separateReasoning !== false
    this.#tools = tools
    this.#onEnd = onEnd
  }

  addText(text: string): void {
    if (this.#head.length < HEAD_LENGTH) this.#head += text.slice(0, HEAD_LENGTH)
  }

  addEvents(events: readonly ParseEvent[]): void {
    for (let at = 0; at < events.length; at++) {
      const event = events[at] as ParseEvent
      if (event.type === 'reasoning') this.#begin('reasoning')
      else if (event.type === 'content') this.#addAnswer(event.text)
      // Of a held call that is cut, there is only the diagnostic.
      else if (event.type === 'call-start' || (event.type === 'diagnostic' && event.code === 'cut-call')) {
        this.#begin('content')
        this.#hasCall = true
      } else if (event.type === 'relabel') {
        this.#first = event.as
        this.#closed = event.as === 'reasoning'
      }
    }
  }

  /** `isWhole` says that the model ended the turn itself. */
  end(isWhole: boolean): void {
    const answer = this.#answer.text
    const namesTool = () => this.#tools.some((tool) => tool.function && answer.includes(tool.function.name))
    const report = {
      startedIn: this.#isGuessed ? this.#start(isWhole) : undefined,
      wasCorrected: this.#first !== this.#guessed,
      hasReasoning: this.#first === 'reasoning',
      isEmpty: isWhole && this.#tools.length > 0 && !this.#hasCall && answer === '',
      mayHideCall: !this.#hasCall && /[<[{]/.test(answer) && namesTool(),
    }
    observe(() => this.#onEnd(report))
  }

  #begin(strand: Strand): void {
    if (this.#first === undefined) this.#first = this.#guessed = strand
  }

  #addAnswer(text: string): void {
    this.#begin('content')
    this.#closed ||= this.#first === 'reasoning'
    if (this.#tools.length > 0 && !this.#hasCall) this.#answer.add(text)
  }

  /** Where the turn started. That is unknown if it was cut before any marker, as a closer might have come next. */
  #start(isWhole: boolean): Strand | undefined {
    const head = this.#head.trimStart()
    if (!this.#markers) return undefined
    if (head.startsWith(this.#markers.close.trim())) return 'reasoning'
    if (head.startsWith(this.#markers.open.trim())) return 'content'
    return isWhole || this.#closed ? this.#first : undefined
  }
}
