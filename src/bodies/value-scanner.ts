import type { CallSink, Copier } from './body.ts'

export type JsonSink = Pick<CallSink, 'write' | 'hold' | 'nest'>

/** A sink that keeps what is written to it, within the call's limits. */
export class HeldJson implements JsonSink {
  constructor(
    private readonly call: JsonSink,
    public text = '',
  ) {}

  write(json: string): void {
    this.text = this.call.hold(this.text, json)
  }

  hold(held: string, more: string): string {
    return this.call.hold(held, more)
  }

  nest(depth: number): boolean {
    return this.call.nest(depth)
  }
}

/** Turns the text of one array, object or other value into JSON, as it arrives. */
export interface ValueScanner {
  readonly done: boolean
  readonly valid: boolean
  readonly inString: boolean
  /** Something was mended on the way. */
  readonly repaired: boolean
  /** Set inside a container, where the text may flow. */
  readonly copier: Copier | undefined
  /** Returns where it stopped: at the end of the text or of the value, or before a possible marker. */
  read(text: string, from: number): number
}
