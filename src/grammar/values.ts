import { textGrammarOf } from '../common/custom-tools.ts'
import { isObject, type JsonSchema, without } from '../common/index.ts'
import { ANNOTATIONS, ANY, type Branch, branchesOf, otherKeys } from '../schema/branches.ts'
import { MAX_COUNTED } from '../schema/mend.ts'
import { withoutPadding } from '../schema/patterns.ts'
import { Definitions } from '../schema/refs.ts'
import {
  anyText,
  either,
  jsonSchema,
  noneOf,
  optional,
  type Part,
  preceded,
  regex,
  repeat,
  sequence,
  sequenceOf,
} from './nodes.ts'
import { BYTES_A_STEP, sizeOf } from './size-limit.ts'
import { type Quote, textFormat } from './text.ts'

/** An argument's key: its text, or a format for any key. */
export type Key = Part
const ANY_KEY = regex('[A-Za-z0-9_$@-][A-Za-z0-9_$@./-]*')

const CONSTANTS = new Map<unknown, string[]>([
  [true, ['true', 'True']],
  [false, ['false', 'False']],
  [null, ['null', 'None']],
])

const ANY_BOOLEAN = regex('true|false|True|False')

interface Member {
  part: Part
  isRequired: boolean
}

/** A list of one or more things, and whether there may be none instead. */
export interface List {
  filled: Part
  mayBeEmpty: boolean
}

export function orNothing({ filled, mayBeEmpty }: List): Part {
  return mayBeEmpty ? optional(filled) : filled
}

/** A scalar in JSON. It may stand in a tag many times, so its description does not go with it. */
export function scalar(branch: Branch): Part {
  return jsonSchema(without(branch, ANNOTATIONS))
}

/** How much of a schema is spelled out. A tag has no recursion, so beyond this any value is allowed. */
export interface Reach {
  /** Levels inside the arguments. */
  depth: number
  /** How often a schema may stand inside itself. */
  repeats: number
}

/** Spells out one tool's schema value by value, for a body that xgrammar cannot write by itself. */
export class Values {
  /** What has been left out. */
  readonly unenforced: string[] = []
  /** The limits of the reach that have been met. */
  readonly met = { depth: false, repeats: false }
  /** The schemas and references that lead to the value at hand. */
  private readonly path: unknown[] = []

  /** `spend` is told of all work, and throws when there has been too much. */
  constructor(
    readonly root: JsonSchema,
    readonly anyOrder: boolean,
    private readonly reach: Reach,
    private readonly spend: (steps: number) => void,
  ) {}

  branches(schema: unknown): Branch[] | undefined {
    return branchesOf(schema, this.root, this.spend)
  }

  /** Any of the kinds of value that a schema allows, `depth` levels inside the arguments. */
  each(schema: unknown, depth: number, spell: (branch: Branch) => Part): Part {
    this.spend(1)
    if (!isObject(schema)) return spell({})
    const place = schema.$ref ?? schema
    const branches = this.withinReach(schema, place, depth)
    this.path.push(place)
    const part = branches.length === 1 ? spell(branches[0] as Branch) : either(branches.map(spell))
    this.path.pop()
    return part
  }

  /** Any of the kinds of object that the arguments may be. */
  arguments(spell: (object: Branch) => Part): Part {
    const objects = this.branchesOrAny(this.root).filter(({ type }) => type === 'object')
    return objects.length > 0 ? either(objects.map(spell)) : spell({ type: 'object' })
  }

  /** A value in JSON. Constants may also be spelled as in Python, as some templates do. */
  json(branch: Branch, pythonToo: boolean): Part {
    const { type } = branch
    if (pythonToo && type === 'boolean' && !branch.enum) return ANY_BOOLEAN
    if (pythonToo && (type === 'boolean' || type === 'null')) {
      const constants = branch.enum ?? [null]
      return regex(constants.flatMap((constant) => CONSTANTS.get(constant)).join('|'))
    }
    if (type !== 'object' && type !== 'array') return scalar(branch)
    const definitions = new Definitions()
    const schema = definitions.attach(definitions.adopt(branch, this.root))
    this.spend(sizeOf(schema) / BYTES_A_STEP)
    return jsonSchema(schema, this.anyOrder)
  }

  /** A string under its own grammar, with its quotes. Nothing if it has none that can be read. */
  text(branch: Branch, quote: Quote): Part | undefined {
    const grammar = textGrammarOf(branch)
    if (!grammar) return undefined
    this.spend(grammar.definition.length / BYTES_A_STEP)
    try {
      return sequence(quote, textFormat(grammar, quote), quote)
    } catch (error) {
      this.unenforced.push(`the grammar of its text (${(error as Error).message.slice(-80)})`)
      return undefined
    }
  }

  /** A string with no escapes, which runs up to the first of `ends`. */
  raw(branch: Branch, ends: readonly string[]): Part {
    const { pattern, minLength = 0, maxLength } = branch as { pattern?: string; minLength?: number; maxLength?: number }
    const text = this.text(branch, '')
    if (text) return text
    if (branch.enum) return either(branch.enum as string[])
    if (pattern !== undefined) {
      const { core, before, after } = withoutPadding(pattern)
      return sequence(before ? anyText(ends) : '', regex(core), after ? anyText(ends) : '')
    }
    if (minLength === 0 && maxLength === undefined) return anyText(ends)
    const [first = '', second = ''] = ends[0] as string
    // Counting bars the closer's first character, which long text cannot do without.
    if (maxLength !== undefined && maxLength <= MAX_COUNTED)
      return maxLength === 0 ? '' : regex(`${noneOf(first)}{${minLength},${maxLength}}`)
    if (maxLength !== undefined) this.unenforced.push(`a maxLength above ${MAX_COUNTED}`)
    const safe = `(${noneOf(first)}|${noneOf(first).replace('^', '')}${noneOf(first + second)})`
    return sequence(minLength > 0 ? regex(`${safe}{${minLength}}`) : '', anyText(ends))
  }

  /** An object's members, in the order of the schema. */
  members(object: Branch, separator: Part, spell: (key: Key, schema: unknown) => Part): List {
    const { properties = {}, required = [] } = object
    const needed = new Set(required)
    const keys = Object.keys(properties)
    for (const key of needed) if (!Object.hasOwn(properties, key)) keys.push(key)
    const members = keys.map((key) => ({
      part: spell(key, Object.hasOwn(properties, key) ? properties[key] : true),
      isRequired: needed.has(key),
    }))
    const others = otherKeys(object)
    if (others !== undefined) members.push({ part: joined(spell(ANY_KEY, others), separator), isRequired: false })
    if (this.anyOrder && members.length > 1)
      return { filled: joined(either(members.map(({ part }) => part)), separator), mayBeEmpty: true }
    return { filled: someOf(members, separator), mayBeEmpty: needed.size === 0 }
  }

  /** An array's items. */
  items(array: Branch, separator: Part, spell: (schema: unknown) => Part): List {
    const { prefixItems = [], items = prefixItems.length === 0 } = array as { prefixItems?: unknown[]; items?: unknown }
    const { minItems = 0, maxItems = Number.POSITIVE_INFINITY } = array as { minItems?: number; maxItems?: number }
    const leading = prefixItems.flatMap((schema, index) => (index === 0 ? [spell(schema)] : [separator, spell(schema)]))
    const room = items === false ? 0 : Math.max(0, maxItems - prefixItems.length)
    const least = Math.max(0, minItems - prefixItems.length)
    if (room === 0) return { filled: sequenceOf(leading), mayBeEmpty: false }
    const item = spell(items)
    if (leading.length > 0)
      return { filled: sequenceOf([...leading, repeat(sequence(separator, item), least, room)]), mayBeEmpty: false }
    return { filled: joined(item, separator, Math.max(1, least), room), mayBeEmpty: least === 0 }
  }

  /** A schema's branches. At the last level, an array or object may hold anything. */
  private withinReach(schema: JsonSchema, place: unknown, depth: number): Branch[] {
    let repeats = 0
    for (const above of this.path) if (above === place) repeats++
    if (repeats > this.reach.repeats) return this.stop('repeats', ANY)
    if (depth > this.reach.depth) return this.stop('depth', ANY)
    const branches = this.branchesOrAny(schema)
    if (depth < this.reach.depth || !branches.some(hasMembers)) return branches
    const emptied = new Set(branches.filter(hasMembers).map(({ type }) => type))
    return this.stop('depth', [
      ...branches.filter((each) => !hasMembers(each)),
      ...[...emptied].map((type) => ({ type })),
    ])
  }

  private stop(limit: keyof Reach, branches: Branch[]): Branch[] {
    if (!this.met[limit]) this.unenforced.push('the deepest part of a large or recursive schema')
    this.met[limit] = true
    return branches
  }

  private branchesOrAny(schema: JsonSchema): Branch[] {
    const branches = this.branches(schema)
    if (branches === undefined) this.unenforced.push('unions that refer to each other too often')
    return branches ?? ANY
  }
}

const hasMembers = ({ type }: Branch): boolean => type === 'object' || type === 'array'

function joined(part: Part, separator: Part, min = 1, max = Number.POSITIVE_INFINITY): Part {
  if (separator === '') return repeat(part, min, max)
  return sequence(part, repeat(sequence(separator, part), min - 1, max - 1))
}

/** At least one of the members, with every required one, and separators only between them. */
function someOf(members: readonly Member[], separator: Part): Part {
  if (members.length <= 1) return members[0]?.part ?? ''
  const anchor = members.findIndex(({ isRequired }) => isRequired)
  if (anchor >= 0) {
    return sequenceOf(
      members.map((member, at) =>
        at < anchor
          ? optional(sequence(member.part, separator))
          : at === anchor
            ? member.part
            : following(member, separator),
      ),
    )
  }
  // Any member may come first. Halving keeps the tag near to linear in their number.
  const [left, right] = [members.slice(0, members.length >> 1), members.slice(members.length >> 1)]
  const fromLeft = sequenceOf([someOf(left, separator), ...right.map((member) => following(member, separator))])
  return either([fromLeft, someOf(right, separator)])
}

function following({ part, isRequired }: Member, separator: Part): Part {
  const separated = preceded(separator, part)
  return isRequired ? separated : optional(separated)
}
