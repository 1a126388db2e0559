import type { Copier } from '../bodies/body.ts'
import { escapeJson, type ParseEvent, type Trace } from '../common/index.ts'
import * as strings from '../common/strings.ts'
import type { Flow } from '../scan/index.ts'
import type { OpenCall } from './call.ts'
import type { Output } from './output.ts'
import { type Scanning, Shortcut } from './shortcut.ts'

const { sliceOf, codeAt, lengthOf } = strings

/** The shortcut for a call's arguments: a raw string, or an array or object that a copier follows. */
export class CallShortcut extends Shortcut {
  /** Absent for a raw string. */
  private readonly copier: Copier | undefined
  private readonly trace: Trace | undefined

  constructor(
    scanner: Scanning,
    flow: Flow,
    end: number,
    private readonly call: OpenCall,
    private readonly output: Output,
  ) {
    super(scanner, flow, end)
    this.copier = flow.kind === 'raw' ? undefined : call.copier
    this.trace = output.trace
  }

  push(delta: string): readonly ParseEvent[] {
    const { call, copier, state } = this
    const size = lengthOf(delta)
    this.end += size
    const step = this.flow.follow(state, delta, 0, size)
    if (step < 0) return this.scan(delta)
    const nextState = step >> 1
    const text = (state | nextState) === 0 ? delta : this.hold(delta, nextState)
    const length = lengthOf(text)
    if (length === 0) return []
    // A step's low bit says this of the delta. Of held text it is not known.
    const mayNeedEscape = (state | (step & 1)) !== 0
    if (copier === undefined) return this.pushRaw(text, mayNeedEscape ? escapeJson(text) : text)
    const copied = copier.copy(text, mayNeedEscape)
    const json = copier.release(copied === length ? text : sliceOf(text, 0, copied))
    return copied < length || !call.admits(lengthOf(json)) ? this.convert(text, json, copied) : this.send(text, json)
  }

  private pushRaw(text: string, json: string): readonly ParseEvent[] {
    const { call } = this
    const length = lengthOf(text)
    if (!call.admits(lengthOf(json))) return this.convert(text, json, length)
    call.lastWritten = codeAt(text, length - 1)
    return this.send(text, json)
  }

  private send(text: string, json: string): readonly ParseEvent[] {
    const { trace } = this
    if (trace !== undefined) trace('call', text)
    return lengthOf(json) === 0 ? [] : [{ type: 'call-arguments', index: this.call.index, text: json }]
  }

  /** Sends the JSON of what was copied, and has the rest of the text converted or else scanned. */
  private convert(text: string, json: string, copied: number): readonly ParseEvent[] {
    const { call, copier } = this
    const length = lengthOf(text)
    call.write(json)
    const end = copier === undefined ? copied : copier.convert(text, copied)
    if (this.trace !== undefined) call.noteText(sliceOf(text, 0, end))
    return end === length && call.isLive
      ? this.output.drain()
      : this.scanner.scan(sliceOf(text, end, length) + this.held)
  }
}
