import { lengthOf, sliceOf } from '../common/index.ts'
import type { HeaderReader, Route } from '../format/index.ts'
import type { Ending, Markers, Match } from '../scan/index.ts'
import { OpenCall } from './call.ts'
import { Closing } from './closing.ts'
import { AFTER_STOP, IN_HEADER, type ProseExit } from './compiled-format.ts'
import type { TurnMode } from './scanner.ts'
import type { ProseMode } from './strands.ts'
import type { Turn } from './turn.ts'

/** A header this long has lost its terminator. */
const MAX_HEADER = 512

/** Between messages. Text here means nothing until a marker says what it is, so it is collected and read once. */
export class Header implements TurnMode<ProseExit> {
  readonly markers: Markers<ProseExit>
  private readonly turn: Turn
  private text = ''
  /** Where in the output that text begins. */
  private start = 0

  constructor(
    private readonly prose: ProseMode,
    private readonly reader: HeaderReader,
  ) {
    this.turn = prose.turn
    this.markers = prose.turn.compiled.prose(AFTER_STOP | IN_HEADER).markers
  }

  take(match: Match<ProseExit>): boolean {
    const { exit, text } = match
    this.prose.strippingRuledOut = true
    if (this.text === '') this.start = this.turn.scanner.position
    if (exit.type === 'header-end') this.route(text)
    else if (exit.type === 'header-field' && this.text.length < MAX_HEADER) this.text += text
    else {
      this.endUnterminated('stop')
      const opens = exit.type === 'header-open' || exit.type === 'header-field'
      if (this.turn.scanner.halted) this.turn.output.traceAs('framing', text)
      else if (exit.type === 'new-turn') this.prose.endTurn(text)
      else if (opens) {
        this.text = text
        this.start = this.turn.scanner.position
      } else this.turn.output.traceAs('framing', text)
    }
    return true
  }

  read(text: string, at: number): number {
    if (this.text === '') this.start = this.turn.scanner.position
    const room = MAX_HEADER - this.text.length
    const end = Math.min(this.markers.skip(text, at + 1), at + room)
    const header = this.text + sliceOf(text, at, end)
    // An opener that the scanner did not take for one is text.
    const isFalseOpener = this.text === '' && header.startsWith(this.turn.compiled.messageOpener)
    if (room > 0 && !isFalseOpener && this.reader.mayBeHeader(header)) {
      this.text = header
      return end
    }
    if (room > 0) this.release()
    else this.route('')
    return at
  }

  /** Inside a header, the start of a marker is surely one. */
  unfinished(text: string, ending: Ending): boolean {
    if (!this.prose.strippingRuledOut || (ending === 'stop' && !this.endsInName(ending))) return false
    this.endTurn(ending)
    this.turn.output.traceAs('framing', text)
    return true
  }

  end(ending: Ending): void {
    this.endTurn(ending)
    this.prose.end(ending)
  }

  private endTurn(ending: Ending): void {
    if (this.text !== '' && this.endsInName(ending)) {
      this.prose.strands.beginCall()
      this.turn.reportCutOpener(this.text, { start: this.start, end: this.start + this.text.length })
      this.text = ''
    } else this.endUnterminated(ending)
  }

  /** The output ends in a header that names a tool, or was cut where only a name can stand. */
  private endsInName(ending: Ending): boolean {
    const { text, turn } = this
    const route = this.reader.route(text, '')
    if (route.kind === 'call') return !route.text
    return ending === 'cut' && !!route.text && text === turn.compiled.messageOpener + route.text
  }

  /** The text is no header after all, but the start of an answer. */
  private release(): void {
    const opener = this.text.startsWith(this.turn.compiled.messageOpener) ? this.turn.compiled.messageOpener : ''
    const problem = this.prose.strippingRuledOut ? 'Read text that stands outside any message as content.' : undefined
    this.follow({ kind: 'content', text: this.text.slice(opener.length), problem }, '')
  }

  private endUnterminated(ending: Ending): void {
    const { turn, prose } = this
    if (this.text === '') return
    this.route('')
    const { mode } = turn.scanner
    if (mode instanceof OpenCall || mode instanceof Closing) mode.endHere(ending)
    else prose.strands.endMessage()
    turn.enter(this)
  }

  private route(terminator: string): void {
    const isBlank = this.text.trim() === '' && terminator === ''
    const route: Route = isBlank ? { kind: 'content' } : this.reader.route(this.text, terminator)
    if (route.isProse) this.release()
    if (!this.turn.scanner.halted) this.follow(route, terminator)
    else this.turn.output.traceAs('framing', terminator)
  }

  private follow({ kind, name, text = '', problem }: Route, terminator: string): void {
    const { turn, prose } = this
    const header = this.text.slice(0, this.text.length - lengthOf(text)) + terminator
    const { scanner } = turn
    const { position } = scanner
    this.text = ''
    // The header is read only now, but stands earlier in the output.
    scanner.position = this.start
    if (problem) turn.report('bent-markup', problem, turn.placeOf(header))
    const [rules] = turn.compiled.calls
    if (kind === 'call' && rules) {
      prose.strands.beginCall()
      const identity = rules.body.spellsName
        ? { name: undefined, nameLater: (json: string) => (json ? name : undefined) }
        : { name }
      const call = new OpenCall(turn, rules, this, identity, header)
      call.noteText(header)
    } else {
      if (header !== '') prose.strands.swallow(header)
      prose.strands.settle(kind === 'call' ? 'content' : kind)
      turn.enter(prose)
    }
    for (let at = 0; at < lengthOf(text); at = scanner.mode.read(text, at))
      scanner.position = position - lengthOf(text) + at
    scanner.position = position
  }
}
