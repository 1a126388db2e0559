import { resolveFormat } from '../catalog/index.ts'
import { type Format, renderTurn, type TurnValue } from '../format/index.ts'
import { checkOptions, STRING } from '../options/index.ts'
import type { Case, Expectation } from '../transcripts/case.ts'
import { assertCases } from './replay.ts'
import { type Scenario, scenariosFor, type TurnWriter, tools } from './scenarios.ts'

/** What else to check a format against. */
export interface SuiteOptions {
  /** The model's Jinja chat template. Every scenario is then also written by it, which finds a wrong declaration. */
  chatTemplate?: string
}

/**
 * Runs the shared scenarios against a format, at every two-way split and by character.
 * It rejects with a diff of each one that fails.
 *
 *     test('my format', () => checkFormat(myFormat, { chatTemplate }))
 */
export async function checkFormat(format: string | Format, options: SuiteOptions = {}): Promise<void> {
  await assertCases(await scenarioCases(format, options), { allSplits: true })
}

/** The shared scenarios, as cases in one format. What the format or its template cannot say is left out. */
export async function scenarioCases(named: string | Format, options?: SuiteOptions): Promise<Case[]> {
  const { chatTemplate } = checkOptions(options, { chatTemplate: STRING })
  const format = resolveFormat({ format: named })
  const scenarios = scenariosFor(format)
  const [stop = ''] = format.stops
  const declared: TurnWriter = (turn) => ({ text: renderTurn(format, turn) + stop, options: { startsIn: 'content' } })
  const cases = writeAll(scenarios, format, declared, format.id)
  if (chatTemplate === undefined) return cases
  const { templateWriter } = await import('./template-writer.ts')
  const rendered = scenarios.filter(({ needsEscapes }) => !needsEscapes)
  return [
    ...cases,
    ...writeAll(rendered, format, templateWriter(format, chatTemplate), `${format.id}, by its template`),
  ]
}

function writeAll(scenarios: Scenario[], format: Format, write: TurnWriter, label: string): Case[] {
  write({ content: 'Hello.' }) // A writer that fails even on this is broken, so its error is let through.
  return scenarios.flatMap((scenario) => {
    const written = tryWriting(scenario, write)
    const text = written && delivered(written.text, scenario, format)
    if (!written || text === undefined) return []
    return {
      id: `${label}: ${scenario.name}`,
      options: { tools, ...written.options, ...scenario.options, format },
      text,
      finishReason: scenario.finishReason ?? 'stop',
      expect: expectationOf(scenario, text),
      exact: true,
    }
  })
}

function tryWriting(turn: TurnValue, write: TurnWriter): ReturnType<TurnWriter> | undefined {
  try {
    const written = write(turn)
    return turn.toolCalls?.some(({ name }) => !written.text.includes(name)) ? undefined : written
  } catch {
    return undefined
  }
}

/** The text as the engine hands it over. */
function delivered(text: string, { cutAfter, hidesStop }: Scenario, { stops }: Format): string | undefined {
  if (cutAfter) return text.includes(cutAfter) ? text.slice(0, text.indexOf(cutAfter) + cutAfter.length) : undefined
  const stop = hidesStop && stops.find((token) => text.trimEnd().endsWith(token))
  return stop ? text.trimEnd().slice(0, -stop.length) : text
}

/** The scenario's own turn, less the prose that was cut off or never written. */
function expectationOf({ reasoning = '', content = '', toolCalls = [], cutAfter, keptCalls }: Scenario, text: string) {
  const kept = (prose: string) => {
    if (cutAfter && prose.includes(cutAfter)) return prose.slice(0, prose.indexOf(cutAfter) + cutAfter.length)
    return [prose, prose.trim()].find((form) => text.includes(form)) ?? ''
  }
  const cutCall = cutAfter ? toolCalls.at(-1) : undefined
  const finished = toolCalls.slice(0, cutCall ? -1 : keptCalls)
  return {
    reasoning: kept(reasoning),
    content: kept(content),
    toolCalls: finished.map((call) => ({ name: call.name, arguments: JSON.stringify(call.arguments), byValue: true })),
    cutCall: cutCall ? { name: cutCall.name } : null,
    finishReason: cutAfter ? 'length' : finished.length > 0 ? 'tool_calls' : 'stop',
  } satisfies Expectation
}
