import { find, lengthOf, type Place } from '../common/index.ts'
import { escapeRegExp } from '../scan/index.ts'
import type { Turn } from './turn.ts'

/** How much text on each side of a name may show that it is being called. */
const CONTEXT = 160
const BLOCK = 1024
/** More would tell nothing new. */
const MAX_SIGHTINGS = 16

const NAMESPACE = '(?:[\\w-]+[.:/]){0,4}'
const ARGUMENTS_KEY = `["'](?:arguments|parameters|args|input)["']\\s*[:=]`
const NAME_KEY = `["'](?:name|tool|tool_name|function)["']?\\s*[:=]\\s*["']${NAMESPACE}$`
const TAG = '(?:<[^<>\\n]{1,40}>|\\[[A-Z_]+\\])'

/** What stands before and after a name in each way of calling it. All but the last have a `{`, `=` or `<`. */
const SHAPES: [before: RegExp, after: RegExp][] = [
  [new RegExp(`\\{[^]*${NAME_KEY}`), new RegExp(`^["'][^{}]*${ARGUMENTS_KEY}`)],
  [new RegExp(`\\{\\s*${ARGUMENTS_KEY}[^]*${NAME_KEY}`), /^["']/],
  [
    new RegExp(`<[^<>\\n]*(?:function|invoke|tool|call)[^<>\\n]*[=: ]["']?${NAMESPACE}$`, 'i'),
    /^(?:["'][^<>\n]*)?(?:\/>|>?\s*[<{])/,
  ],
  [new RegExp(`<[^<>\\n/]*(?:function|invoke|tool|call|name)[^<>\\n]*>\\s*${NAMESPACE}$`, 'i'), /^(?::\d+)?\s*[<{(]/],
  [/<$/, /^(?:>\s*[<{]|\s+\w+=|\s*\/>)/],
  [
    new RegExp(`(?:\\bcall:|\\bto=|\\[[A-Z_]+\\]|Action: *)${NAMESPACE}$`),
    new RegExp(`^(?:[\\s\\w:]|${TAG}){0,40}\\{`),
  ],
  [/(?:^|[\n[`]|functions\.)\s*$/, /^\(\s*(?:\w+\s*=[^=>]|\*\*\{|\{\s*["'])|^\s*(?:```\w*\s*)?\{\s*["']/],
]
/** With no `=`, a call in Python's syntax is one only if the text ends with it. */
const LAST_SHAPE: [before: RegExp, after: RegExp] = [/(?:^|\n)\s*\[?$/, /^\([^()\n]*\)\]?\s*$/]

/** Text that looks like a call to a declared tool. */
export interface Sighting extends Place {
  name: string
}

/**
 * Looks through prose for what reads as a call to one of the tools, in any syntax. It only keeps the latest text, and
 * searches a block of it when a sign has come, so that plain text costs next to nothing.
 */
export class CallWatch {
  /** Set when the text since the last block has a character that such a call needs. */
  hasSign = false
  /** The text that follows `older`. */
  private newer = ''
  private older = ''
  private olderHasSign = false
  /** Where in the output `older` begins, and as far as where names have been looked at. */
  private start = 0
  private searched = 0
  private names: RegExp | undefined = undefined
  private sightings: Sighting[] | undefined = undefined

  constructor(private readonly turn: Turn) {}

  /** Takes the text that follows the last. The caller sets `hasSign`. */
  add(text: string): void {
    this.newer += text
    if (lengthOf(this.newer) >= BLOCK) this.turnOver()
  }

  /** The text goes on at this place in the output. What stands before a gap is no context for it. */
  moveTo(position: number): void {
    if (position === this.start + lengthOf(this.older) + lengthOf(this.newer)) return
    this.search(true)
    this.older = this.newer = ''
    this.hasSign = this.olderHasSign = false
    this.start = this.searched = position
  }

  /** Takes any text, with its place in the output. */
  read(text: string, position: number): void {
    this.moveTo(position)
    this.hasSign ||= find(text, '{', 0) >= 0 || find(text, '=', 0) >= 0 || find(text, '<', 0) >= 0
    this.add(text)
  }

  /** All that was seen. `mayEndInCall`: the last character is a closing bracket. */
  end(mayEndInCall: boolean): readonly Sighting[] | undefined {
    this.hasSign ||= mayEndInCall
    this.search(true, mayEndInCall)
    return this.sightings
  }

  /** Forgets all that was seen. */
  forget(): void {
    this.older = this.newer = ''
    this.hasSign = this.olderHasSign = false
    this.start = -1
    this.sightings = undefined
  }

  private turnOver(): void {
    this.search(false)
    const { older, newer } = this
    const kept = lengthOf(newer) > 2 * BLOCK ? newer.slice(-BLOCK) : newer
    this.start += lengthOf(older) + lengthOf(newer) - lengthOf(kept)
    this.searched = this.start + lengthOf(kept) - 2 * CONTEXT
    this.older = kept
    this.olderHasSign = this.hasSign
    this.newer = ''
    this.hasSign = false
  }

  /** Looks at each name that has its context on both sides, or at all of them if no more text follows. */
  private search(isOver: boolean, isLast = false): void {
    if (!this.hasSign && !this.olderHasSign) return
    const text = this.older + this.newer
    const limit = isOver ? text.length : text.length - 2 * CONTEXT
    this.names ??= namesOf(this.turn)
    const { names, start } = this
    names.lastIndex = this.searched - start
    for (let match = names.exec(text); match !== null && match.index < limit; match = names.exec(text)) {
      const end = match.index + match[0].length
      const after = text.slice(end, end + CONTEXT)
      const before = text.slice(Math.max(0, match.index - CONTEXT), match.index)
      const shapes = isLast && end + CONTEXT > text.length ? [...SHAPES, LAST_SHAPE] : SHAPES
      names.lastIndex = match.index + 1
      if (!shapes.some((shape) => shape[1].test(after) && shape[0].test(before))) continue
      this.sightings ??= []
      if (this.sightings.length === MAX_SIGHTINGS) this.sightings.shift()
      this.sightings.push({ name: match[0], start: start + match.index, end: start + end })
    }
  }
}

/** With no list of tools, any word that is quoted or has a bracket after it may be one. */
function namesOf({ options, toolNames }: Turn): RegExp {
  const names = toolNames.filter((name) => name && name.length <= CONTEXT).map(escapeRegExp)
  const any = options.tools === undefined ? `(?<=["'[])[\\w-]{1,64}(?=["'(])` : names.join('|') || '(?!)'
  return new RegExp(`(?<![\\w-])(?:${any})(?![\\w-])`, 'gi')
}
