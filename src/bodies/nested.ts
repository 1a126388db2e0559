import { escapeJson, isObject, lengthOf, skipSpace, sliceOf } from '../common/index.ts'
import { required, TEXT } from '../options/index.ts'
import { ahead, Flow, fill, Markers, type Match, partsOf, spelled, WITH_KEY } from '../scan/index.ts'
import type { BodyKind, BodyReader, BodySyntax, CallSink } from './body.ts'
import { ARRAY, NULL, OBJECT, Shape, STRING } from './schema.ts'
import { noteKey } from './text.ts'
import { JSON_STRUCTURES, RawValue } from './value.ts'

/** `open` and `close` both hold `{key}`. */
export interface NestedOptions {
  open: string
  close: string
  /** The key of each element of an array. */
  item: string
}

type Exit = 'open' | 'close' | 'end' | 'stop' | 'run-on'

/** Arguments as a tree of elements, typed by the schema at every depth. */
export const nestedKind: BodyKind<NestedOptions> = {
  options: { open: required(WITH_KEY), close: required(WITH_KEY), item: required(TEXT) },
  syntax,
}

function syntax({ open, close, item }: NestedOptions): BodySyntax {
  const inside = (value: unknown): string => {
    if (!Array.isArray(value) && !isObject(value)) return value === null ? '' : String(value)
    const children = Object.entries(value).map(([key, child]) => [Array.isArray(value) ? item : key, child] as const)
    return children.map(([key, child]) => fill(open, { key }) + inside(child) + fill(close, { key })).join('')
  }
  return {
    lead: () => spelled(partsOf(open)[0] as string),
    spellings: [open, close],
    render: (call) => inside(call.arguments),
    compile(around) {
      const markers = new Markers<Exit>([
        [ahead(around.close), 'end'],
        [ahead(around.stop, around.end), 'stop'],
        [ahead(around.runOn), 'run-on'],
        [spelled(close), 'close'],
        [spelled(open), 'open'],
      ])
      const stringFlow = new Flow(markers, 'raw')
      return (call) => new NestedReader(call, markers, stringFlow, item)
    },
  }
}

interface Element {
  key: string
  /** Where its text begins in the output. */
  start: number
  shape: Shape
  /** Unknown until the first child or text. */
  kind: 'object' | 'array' | undefined
  children: number
  leaf: RawValue | undefined
  keys: Set<string> | undefined
}

function newElement(key: string, start: number, shape: Shape, kind?: 'object'): Element {
  return { key, start, shape, kind, children: 0, leaf: undefined, keys: undefined }
}

class NestedReader implements BodyReader<Exit> {
  private readonly parents: Element[] = []
  private element: Element
  /** Whitespace that may begin a leaf, or stray text among children. */
  private held = ''
  /** A closer of this key closes nothing: it has just come, or its opener only wrapped the arguments. */
  private lastClosed: string | undefined = undefined
  private wrapper: string | undefined = undefined
  /** Where the text begins of an element that may name the tool again. It is held until that is known. */
  private nameStart = -1
  private hasTriedOthers = false

  constructor(
    private readonly call: CallSink,
    readonly markers: Markers<Exit>,
    private readonly stringFlow: Flow,
    private readonly item: string,
  ) {
    this.element = newElement('', 0, Shape.ofArguments(call.parameters), 'object')
  }

  get flow(): Flow | undefined {
    return this.element.leaf?.isString ? this.stringFlow : undefined
  }

  /** The key of the argument that is being read. */
  private get argument(): string {
    return (this.parents[1] ?? this.element).key
  }

  take({ exit, text, holes: { key = '' } }: Match<Exit>): boolean {
    if (this.nameStart >= 0 && this.endName(exit === 'close' && key === 'name')) return true
    if (exit === 'run-on' && this.parents.length > 0) return false
    if (exit === 'stop' || exit === 'run-on') this.call.expectStop()
    else if (exit === 'end') this.finish()
    else if (exit === 'open') return this.element.leaf === undefined && this.open(key, text)
    else if (this.isSurplus(key)) this.call.mended(`Read past the closer ${text}, which closes nothing.`)
    else if (this.parents.length === 0 || (key !== this.element.key && this.element.leaf !== undefined)) return false
    else this.close(key === this.element.key)
    return true
  }

  read(text: string, at: number): number {
    const { element, call } = this
    const isBeforeArguments =
      !this.hasTriedOthers && element.children === 0 && this.parents.length === 0 && this.nameStart < 0
    if (isBeforeArguments && skipSpace(text, at) === at) {
      this.hasTriedOthers = true
      call.tryOtherBodies(() => call.enter(this))
      return at
    }
    const end = isBeforeArguments ? at + 1 : this.markers.skip(text, at + 1)
    const piece = sliceOf(text, at, end)
    if (element.leaf === undefined && element.kind === undefined && skipSpace(piece, 0) < lengthOf(piece))
      this.beginLeaf()
    if (element.leaf !== undefined) element.leaf.write(piece, call.position)
    else this.held = call.hold(this.held, piece)
    return end
  }

  end(stopped: boolean): boolean {
    const isWhole = stopped && this.parents.length === 0 && this.nameStart < 0 && this.held.trim() === ''
    if (isWhole) this.closeAll()
    else this.call.skipped(this.element.leaf?.unwritten ?? this.held)
    return isWhole
  }

  private isSurplus(key: string): boolean {
    const { element } = this
    return element.leaf === undefined && key !== element.key && (key === this.lastClosed || key === this.wrapper)
  }

  private open(key: string, opener: string): boolean {
    const { call, element, parents } = this
    this.dropHeld()
    this.lastClosed = undefined
    if (parents.length === 0 && element.children === 0 && element.shape.wraps(key)) {
      call.mended(`Unwrapped the arguments from "${key}".`)
      this.wrapper = key
    } else if (parents.length === 0 && (element.children === 0 || this.wrapper) && element.shape.mayName(key))
      this.nameStart = call.position + opener.length
    else this.openChild(key, opener, call.position + opener.length)
    return true
  }

  /** Drops the held element if it is the tool's name, and otherwise opens it as an argument. */
  private endName(isClosed: boolean): boolean {
    const { call, held, nameStart: start } = this
    const isName = isClosed && call.isNamed(held.trim())
    this.nameStart = -1
    if (isName) {
      call.mended('Unwrapped the arguments from "name".', { start, end: call.position })
      this.held = ''
    } else {
      this.openChild('name', '', start)
      if (held.trim() !== '') this.beginLeaf()
    }
    return isName
  }

  private openChild(key: string, opener: string, start: number): void {
    const { call, element, parents } = this
    element.kind ??= this.holdsArray(key) ? 'array' : 'object'
    if (!call.nest(parents.length + 1)) return
    const isArray = element.kind === 'array'
    const before = element.children > 0 ? ',' : isArray ? '[' : '{'
    call.write(isArray ? before : `${before}"${escapeJson(key)}":`)
    if (!isArray) {
      element.keys ??= new Set()
      noteKey(call, element.keys, key, opener)
    }
    parents.push(element)
    const shape = isArray ? element.shape.item(element.children) : element.shape.property(key)
    this.element = newElement(key, start, shape)
    element.children++
  }

  private holdsArray(firstKey: string): boolean {
    const { shape } = this.element
    const containers = shape.types & (ARRAY | OBJECT)
    return containers === ARRAY || (containers !== OBJECT && firstKey === this.item && !shape.declares(firstKey))
  }

  private beginLeaf(): RawValue {
    const { element } = this
    const { start, shape } = element
    element.leaf = new RawValue(this.call, {
      key: this.argument,
      start,
      shape,
      types: shape.types,
      depth: this.parents.length,
      structures: JSON_STRUCTURES,
    })
    if (this.held !== '') element.leaf.write(this.held, start)
    this.held = ''
    return element.leaf
  }

  private close(isNamed: boolean): void {
    const { call, element } = this
    if (!isNamed) call.mended(`The element "${element.key}" lacks its closer.`, call.causeOf('', this.argument))
    const empty = element.kind === undefined && element.leaf === undefined ? emptyValue(element.shape.types) : undefined
    if (element.kind !== undefined) call.write(element.kind === 'array' ? ']' : '}')
    else if (empty !== undefined) call.write(empty)
    else (element.leaf ?? this.beginLeaf()).close()
    this.dropHeld()
    this.lastClosed = element.key
    this.element = this.parents.pop() as Element
  }

  private closeAll(): void {
    while (this.parents.length > 0) this.close(false)
    this.dropHeld()
    if (this.element.children > 0) this.call.write('}')
  }

  private finish(): void {
    this.closeAll()
    this.call.expectCloser()
  }

  private dropHeld(): void {
    this.call.skipped(this.held)
    this.held = ''
  }
}

/** `[]`, `{}`, `null` and `""` are all written as an empty element, so only the schema can tell them apart. */
function emptyValue(types: number): string | undefined {
  if (types === 0 || types & STRING) return undefined
  return types & ARRAY ? '[]' : types & OBJECT ? '{}' : types & NULL ? 'null' : undefined
}
