import type { CallSink, Cause, Copier } from './body.ts'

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
  /** What was mended on the way, if anything was. */
  readonly repaired: string | undefined
  /** Where that or a mistake stands, if the scanner knows. */
  readonly cause?: Cause | undefined
  /** What is still held, for a value that was cut. */
  readonly unwritten: string
  /** Set inside a container, where the text may flow. */
  readonly copier: Copier | undefined
  /** Returns where it stopped: at the end of the text or of the value, or before a possible marker. `origin` is the text's place in the output. */
  read(text: string, from: number, origin: number): number
  /** The model has ended the value, here in the output. Closes the brackets that it forgot. */
  closeUp(position: number): void
}
