import { parseJson, readJson, writeJson } from '../../common/index.ts'
import type { Allowance } from './allowance.ts'

/** What one pass over a value finds, which spares the validator the work that it cannot bound. */
export interface Survey {
  /** Every key of every object. */
  keys: Set<string>
  /** The arrays that hold an item twice. */
  repeating: unknown[]
  /** The integers that a double cannot hold. */
  large: bigint[]
}

export function surveyOf(json: string, allowance: Allowance): Survey {
  const survey: Survey = { keys: new Set(), repeating: [], large: [] }
  const numbers = new Map<string, number>()

  /** Equal values get the same number. */
  function numberOf(value: unknown): number {
    allowance.step()
    if (typeof value === 'bigint') survey.large.push(value)
    const spelled = typeof value === 'object' && value ? outlineOf(value) : `${typeof value} ${value}`
    if (!numbers.has(spelled)) numbers.set(spelled, numbers.size)
    return numbers.get(spelled) as number
  }

  function outlineOf(value: object): string {
    if (Array.isArray(value)) {
      const items = value.map(numberOf)
      // The validator sees large integers rounded.
      if (new Set(items).size < items.length) survey.repeating.push(parseJson(writeJson(value)))
      return `[${items}]`
    }
    for (const key in value) survey.keys.add(key)
    return `{${Object.entries(value)
      .map(([key, item]) => `${numberOf(key)}:${numberOf(item)}`)
      .sort()}}`
  }

  numberOf(readJson(json))
  return survey
}
