/** Turns the validator's errors, which cover every branch of every union, into the few that say what to mend. */
import type { OutputUnit } from '@cfworker/json-schema'
import { excerpt } from '../errors.ts'

/** One thing that is wrong with a call. */
export interface Violation {
  /** Such as `legs[0].port`. It is empty for the arguments as a whole. */
  path: string
  problem: string
}

/** These errors only announce those that follow them. */
const ANNOUNCING =
  /^(\$\w*[rR]ef|allOf|if|properties|items|prefixItems|(additional|unevaluated)(Properties|Items)|dependentSchemas)$/
const KINDS = ['type', 'const', 'enum']
const REQUIRING = ['required', 'dependentRequired']
/** Beyond this many, errors are not read: a long list of wrong items has one for each. */
const MAX_ERRORS = 1000

/** How far a branch of a union is from being the one that was meant. */
export const Distance = { near: 0, otherTag: 1, otherKind: 2 } as const

/** The distance of a schema that gave these errors for a value. */
export function distanceOf(errors: readonly OutputUnit[]): number {
  return branchOf(errors.slice(0, MAX_ERRORS), '#').distance
}

/** At most one for each path. */
export function violationsIn(errors: readonly OutputUnit[], value: unknown): Violation[] {
  const problems = new Map<string, string>()
  for (const error of telling(errors.slice(0, MAX_ERRORS))) {
    const missing = REQUIRING.includes(error.keyword)
      ? /have(?: required property)? "(.*)"\.$/s.exec(error.error)?.[1]
      : undefined
    const keys = error.instanceLocation.split('/').slice(1).map(keyIn)
    const path = pathOf(keys.concat(missing ?? []), value)
    if (!problems.has(path)) problems.set(path, missing === undefined ? problemOf(error) : 'is required')
  }
  return [...problems].map(([path, problem]) => ({ path, problem }))
}

/** An error is followed by those of the subschemas that caused it. Of a union's, only the nearest branch's are kept. */
function telling(errors: readonly OutputUnit[]): OutputUnit[] {
  const kept: OutputUnit[] = []
  for (let at = 0; at < errors.length; ) {
    const error = errors[at++] as OutputUnit
    const { keyword, keywordLocation } = error
    if (keyword === 'anyOf' || keyword === 'oneOf' || keyword === 'contains') {
      const branches: OutputUnit[][] = []
      for (let index = 0; at < errors.length; at++) {
        const cause = errors[at] as OutputUnit
        // The error of a `false` schema does not say where that stands.
        if (cause.keyword !== 'false') {
          if (!cause.keywordLocation.startsWith(`${keywordLocation}/`)) break
          index = Number.parseInt(cause.keywordLocation.slice(keywordLocation.length + 1), 10) || 0
        }
        const branch = branches[index] ?? []
        branch.push(cause)
        branches[index] = branch
      }
      const hasCause = keyword === 'anyOf' || error.error.includes('(0 matches)')
      kept.push(...(hasCause ? nearest(branches.filter(Boolean), error) : [error]))
    } else if (!ANNOUNCING.test(keyword)) kept.push(error)
  }
  return kept
}

function nearest(causes: readonly OutputUnit[][], union: OutputUnit): OutputUnit[] {
  const branches = causes.map((errors) => branchOf(errors, union.instanceLocation))
  const [best] = branches.toSorted((a, b) => a.distance - b.distance || a.errors.length - b.errors.length)
  if (!best?.mismatch) return best?.errors.length ? best.errors : [union]
  const { instanceLocation } = best.mismatch
  const wanted = branches.flatMap(({ mismatch }) =>
    mismatch?.instanceLocation === instanceLocation ? wantedBy(mismatch) : [],
  )
  return [{ ...best.mismatch, error: `Expected ${[...new Set(wanted)].join(' or ')}.`, keyword: 'enum' }]
}

/** A branch is of another kind if it refuses the value's very type, and has another tag if a `const` refuses a property. */
function branchOf(all: readonly OutputUnit[], place: string) {
  const errors = telling(all)
  const kinds = errors.filter(
    (error) => KINDS.includes(error.keyword) && !error.keywordLocation.endsWith('/then/const'),
  )
  const kind = kinds.findLast(({ instanceLocation }) => instanceLocation === place)
  // A tag of the wrong type may yet be the right one.
  const tag = kinds.find(
    ({ keyword, instanceLocation: at }, index) =>
      keyword === 'const' && at.slice(0, at.lastIndexOf('/')) === place && kinds[index - 1]?.instanceLocation !== at,
  )
  const distance = kind ? Distance.otherKind : tag ? Distance.otherTag : Distance.near
  return { errors, distance, mismatch: kind ?? tag }
}

/** What an error of one of the `KINDS` asks for. */
function wantedBy({ keyword, error }: OutputUnit): string {
  const wanted = excerpt(error.replace(/^.*?(Expected|does not match) /s, '').slice(0, -1))
  if (keyword === 'type') return `of type ${wanted.replaceAll('", "', ' or ').replaceAll('"', '')}`
  return wanted.replace(/^any of/, 'one of')
}

function problemOf(unit: OutputUnit): string {
  const { keyword, error } = unit
  if (KINDS.includes(keyword)) return `must be ${wantedBy(unit)}`
  if (keyword === 'false') return 'is not allowed'
  if (keyword === 'format') return excerpt(error.replace(/^.*?"(\w+) (.*)"\.$/s, 'must match the $1 $2'))
  return `is wrong: ${excerpt(error.replace(/^Instance/, 'It').slice(0, -1))}`
}

/** A step of a JSON pointer in a URI. Half a surrogate pair cannot be decoded, and stays as it is. */
function keyIn(step: string): string {
  const decoded = /%ED%[AB]/.test(step) ? step : decodeURIComponent(step)
  return decoded.replaceAll('~1', '/').replaceAll('~0', '~')
}

function pathOf(keys: readonly string[], root: unknown): string {
  let path = ''
  let value = root
  for (const key of keys) {
    if (Array.isArray(value)) path += `[${key}]`
    else if (key === '' || (path !== '' && /[.[\]]/.test(key))) path += `[${JSON.stringify(key)}]`
    else path += path === '' ? key : `.${key}`
    value = (value as Record<string, unknown> | undefined)?.[key]
  }
  return path
}
