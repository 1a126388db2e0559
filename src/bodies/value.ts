import { codeAt, escapeJson, lengthOf, parseJson, skipSpace, sliceOf, trim } from '../common/index.ts'
import type { CallSink, Cause, Copier } from './body.ts'
import { JsonScanner } from './json-scanner.ts'
import { CONSTANT_WORDS, constant, IS_NUMBER, scalar } from './scalars.ts'
import { ARRAY, BOOLEAN, INTEGER, NULL, NUMBER, OBJECT, type Shape, STRING } from './schema.ts'
import { HeldJson, type JsonSink, type ValueScanner } from './value-scanner.ts'

/** Any type but a raw string: what a marker means when it says that its value is JSON. */
export const NOT_STRING = INTEGER | NUMBER | BOOLEAN | NULL | ARRAY | OBJECT

const IS_INTEGER = /^-?\d+(\.0+)?$/
const MAY_BE_NUMBER = /^-?(\d[\d.eE+-]*)?$/

/** Text that is still undecided at this length is simply held to its end, so that it is not read over and over. */
const LONGEST_WORD = 64

/** Makes the scanner for an array or object that stands inside `depth` containers. */
export type Structures = (sink: JsonSink, depth: number) => ValueScanner

export const JSON_STRUCTURES: Structures = (sink, depth) => new JsonScanner(sink, undefined, undefined, depth)

/** Where a value stands. */
export interface Slot {
  /** The argument that it is, or is part of. */
  key: string
  /** Where its text begins in the output. */
  start: number
  shape: Shape
  /** The types that it may have; none if nothing says. */
  types: number
  depth: number
  structures: Structures
}

/** Writes a value that is spelled as raw text as JSON. It streams as soon as its type is sure. */
export class RawValue {
  isString = false
  /** Reads an array or object. For a value that may yet be a string, it only tries the text out. */
  private scanner: ValueScanner | undefined = undefined
  private streams = false
  /** What has followed the array or object, while that is only punctuation too many. */
  private surplus = ''
  private hasExtra = false
  private held = ''
  private tried: HeldJson | undefined = undefined
  private isBlank = true

  constructor(
    private readonly call: CallSink,
    readonly slot: Slot,
  ) {
    if (slot.types === STRING) this.becomeString()
  }

  /** `origin` is the text's place in the output. */
  write(text: string, origin: number): void {
    if (this.isString) this.call.write(escapeJson(text))
    else if (this.scanner !== undefined) this.scan(this.scanner, text, 0, origin)
    else this.decide(text, origin)
    if (this.held !== '') this.held = this.call.hold(this.held, '')
  }

  close(): void {
    if (this.streams) this.closeStructure(this.scanner as ValueScanner)
    else if (!this.isString) this.closeHeld()
    if (this.isString) this.call.write('"')
  }

  /** Inside a string of an array or object that is well formed so far. */
  get inJsonString(): boolean {
    return !this.isString && this.scanner?.inString === true && this.scanner.valid
  }

  get copier(): Copier | undefined {
    return this.streams ? this.scanner?.copier : undefined
  }

  /** What is still held, for a value that was cut. */
  get unwritten(): string {
    return this.streams ? this.scanner?.unwritten + this.surplus : this.held
  }

  private get mayBeString(): boolean {
    return this.slot.types === 0 || (this.slot.types & STRING) !== 0
  }

  private allows(types: number): boolean {
    return this.slot.types === 0 || (this.slot.types & types) !== 0
  }

  private decide(text: string, origin: number): void {
    const start = skipSpace(text, 0)
    if (this.isBlank && start < lengthOf(text)) {
      this.isBlank = false
      if (this.opensStructure(String.fromCharCode(codeAt(text, start)))) {
        this.scan(this.beginStructure(), text, start, origin)
        return
      }
    }
    const wasShort = lengthOf(this.held) < LONGEST_WORD
    this.held += text
    if (wasShort && this.mayBeString && !this.mayBeScalar(this.held.slice(0, LONGEST_WORD).trim())) this.becomeString()
  }

  private opensStructure(first: string): boolean {
    return first === '"'
      ? this.slot.types === 0
      : ((first === '[' || (first === '(' && !this.mayBeString)) && this.allows(ARRAY)) ||
          (first === '{' && this.allows(OBJECT))
  }

  private mayBeScalar(start: string): boolean {
    if (start === '' || (this.allows(INTEGER) && MAY_BE_NUMBER.test(start))) return true
    return CONSTANT_WORDS.some((word) => word.startsWith(start) && this.allowsConstant(word))
  }

  private allowsConstant(word: string): boolean {
    const json = constant(word)
    if (json === undefined) return false
    return this.slot.types === 0 ? word === json : this.allows(json === 'null' ? NULL : BOOLEAN)
  }

  private beginStructure(): ValueScanner {
    const { call, slot } = this
    this.streams = !this.mayBeString
    if (this.streams) this.held = ''
    else {
      this.tried = new HeldJson(call)
      // Brackets in text that has already proved to be a string are no nesting.
      this.tried.nest = (depth) => scanner.valid && !scanner.repaired && call.nest(depth)
    }
    const structures = slot.types === 0 ? JSON_STRUCTURES : slot.structures
    const scanner = structures(this.tried ?? call, slot.depth)
    this.scanner = scanner
    return scanner
  }

  private scan(scanner: ValueScanner, text: string, from: number, origin: number): void {
    if (!this.streams) this.held += text
    let end = from
    while (!scanner.done && end < lengthOf(text)) end = scanner.read(text, end, origin)
    if (end < lengthOf(text)) this.readExtra(sliceOf(text, end, lengthOf(text)))
    if (!this.streams && (this.hasExtra || !scanner.valid || scanner.repaired)) this.becomeString()
  }

  private readExtra(text: string): void {
    this.hasExtra ||= (this.streams ? /[^\s\]},]/ : /[^ \t\r\n]/).test(text)
    if (!this.streams) return
    this.surplus = this.call.hold(this.surplus, text)
    if (!this.hasExtra) return
    this.call.write(this.surplus)
    this.surplus = ''
  }

  private closeStructure(scanner: ValueScanner): void {
    const { call, slot } = this
    scanner.closeUp(call.position)
    const { done, valid, cause, repaired = this.surplus.trim() && 'a bracket or a comma too many' } = scanner
    if (!done || !valid || this.hasExtra) {
      call.invalid(`The value of "${slot.key}" is not valid JSON; it is passed on as written.`, this.causeAt(cause))
    } else if (repaired) call.mended(`Mended the value of "${slot.key}", which has ${repaired}.`, this.causeAt(cause))
  }

  private causeAt(place?: Cause): Cause {
    const { start, key } = this.slot
    return { start, end: this.call.position, ...place, argument: key }
  }

  private closeHeld(): void {
    const json =
      this.scanner === undefined ? this.scalar(trim(this.held)) : this.scanner.done ? this.tried?.text : undefined
    if (json !== undefined) this.call.write(json)
    else {
      if (!this.mayBeString)
        this.call.report(
          'type-mismatch',
          `The value of "${this.slot.key}" is not of its type; it stays a string.`,
          this.causeAt(),
        )
      this.becomeString()
    }
  }

  private scalar(text: string): string | undefined {
    const { shape, types } = this.slot
    if (!this.mayBeString)
      return scalar(text) ?? constant(text.toLowerCase()) ?? (typeof parseJson(text) === 'string' ? text : undefined)
    if (types !== 0 && shape.lists(this.held)) return undefined
    if (IS_NUMBER.test(text)) return this.allows(IS_INTEGER.test(text) ? INTEGER : NUMBER) ? text : undefined
    return this.allowsConstant(text) ? constant(text) : undefined
  }

  private becomeString(): void {
    if (!this.isString) this.call.write(lengthOf(this.held) === 0 ? '"' : `"${escapeJson(this.held)}`)
    this.isString = true
    this.held = ''
  }
}
