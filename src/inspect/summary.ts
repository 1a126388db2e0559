/** What many turns come to, and the filters that pick among them. */
import { type ParserOptions, resolveFormat } from '../catalog/index.ts'
import { type Message, STOP_REASONS } from '../common/index.ts'
import { nameOf } from '../format/index.ts'
import type { Case } from '../transcripts/case.ts'
import { declaredIn, toolOf } from './tools.ts'
import { abridged } from './words.ts'

/** The codes that the inspector gives a whole turn. */
export type TurnCode = 'cut-off' | 'replay-failed'

/** Why a case does not pass `unbraid replay`. */
export interface Verdict {
  headline: string
  differences: { field: string; expected: string; actual: string }[]
}

/** What is known of a turn without opening it. It is _bad_ if it has a code. */
export interface Brief {
  codes: string[]
  tools: string[]
  /** Those of them that something is wrong with. */
  badTools: string[]
  model: string
  /** One line: what is wrong, or else what the model said. */
  gist: string
}

export const FACETS = ['code', 'tool', 'model'] as const

/** A way to group turns. */
export type Facet = (typeof FACETS)[number]

/** How many turns a group has, and how many of them are bad. */
export interface Count {
  turns: number
  bad: number
}

/** All the turns that were read, also those that are not shown. */
export interface Summary extends Count {
  /** The groups of each facet, worst first. */
  groups: Record<Facet, (Count & { name: string })[]>
}

const GIST_LENGTH = 160
const MAX_NAME = 100

/** The codes of a turn that no diagnostic gives. */
export function turnCodes(
  { diagnostics, finishReason }: Pick<Message, 'diagnostics' | 'finishReason'>,
  verdict?: Verdict,
) {
  const isExplained = diagnostics.some(({ code }) => code === 'cut-call' || code === 'limit-exceeded')
  const codes: TurnCode[] = verdict ? ['replay-failed'] : []
  if (!STOP_REASONS.includes(finishReason) && !isExplained) codes.push('cut-off')
  return codes
}

/** `names` holds the name of each call that was started, by its index. */
export function briefOf(turn: Case, message: Message, names: readonly string[], verdict?: Verdict): Brief {
  const { toolCalls, content, reasoning } = message
  const diagnostics = message.diagnostics.concat(turn.checks ?? [])
  const declared = declaredIn(turn.options)
  const blamed = diagnostics.map(({ call = -1, at = { start: 0, end: 0 } }) =>
    toolOf({ tool: names[call], at }, turn.text, declared),
  )
  const unexpected = verdict?.differences.map(({ field }) => toolCalls[Number(field.match(/\[(\d+)\]\./)?.[1])]?.name)
  const distinct = (all: (string | undefined)[]) => [
    ...new Set(all.flatMap((name) => (name ? abridged(name, MAX_NAME) : []))),
  ]
  const badTools = distinct([...blamed, ...(unexpected ?? [])])
  const calls = toolCalls.map(({ name, arguments: json }) => `${name} ${json}`).join(', ')
  const gist = verdict?.headline ?? diagnostics[0]?.message ?? (calls || content || reasoning)
  return {
    codes: distinct([...diagnostics.map(({ code }) => code), ...turnCodes(message, verdict)]),
    tools: distinct([...names, ...badTools]),
    badTools,
    model: abridged(turn.servedModel ?? modelOf(turn.options), MAX_NAME),
    gist: abridged(gist.trim(), GIST_LENGTH).replace(/\s+/g, ' '),
  }
}

const modelOf = (options: ParserOptions) => options.model ?? nameOf(resolveFormat(options))

/** The names under which a turn is counted; with `bad`, those under which it is counted as bad. */
function namesOf({ codes, tools, badTools, model }: Brief, facet: Facet, bad: boolean): string[] {
  if (bad && codes.length === 0) return []
  return { code: codes, tool: bad ? badTools : tools, model: [model] }[facet]
}

/** Whether a turn meets every filter: `bad`, or the name of a group, as in `get_tide` or `tool:get_tide`. */
export function matches(brief: Brief, filters: readonly string[]): boolean {
  const bad = filters.includes('bad')
  const names = FACETS.flatMap((facet) => namesOf(brief, facet, bad).flatMap((name) => [name, `${facet}:${name}`]))
  return filters.every((filter) => (filter === 'bad' ? brief.codes.length > 0 : names.includes(filter)))
}

/** Counts turns as they are read. */
export class Tally {
  private readonly all: Count = { turns: 0, bad: 0 }
  private readonly groups: Record<Facet, Map<string, Count>> = { code: new Map(), tool: new Map(), model: new Map() }

  add(brief: Brief): void {
    this.all.turns++
    if (brief.codes.length > 0) this.all.bad++
    for (const facet of FACETS) {
      const bad = new Set(namesOf(brief, facet, true))
      for (const name of namesOf(brief, facet, false)) {
        const count = this.groups[facet].get(name) ?? { turns: 0, bad: 0 }
        this.groups[facet].set(name, { turns: count.turns + 1, bad: count.bad + Number(bad.has(name)) })
      }
    }
  }

  has(code: string): boolean {
    return this.groups.code.has(code)
  }

  get summary(): Summary {
    const worstFirst = (facet: Facet) =>
      [...this.groups[facet]]
        .map(([name, count]) => ({ name, ...count }))
        .sort((a, b) => b.bad - a.bad || b.turns - a.turns)
    return { ...this.all, groups: { code: worstFirst('code'), tool: worstFirst('tool'), model: worstFirst('model') } }
  }
}
