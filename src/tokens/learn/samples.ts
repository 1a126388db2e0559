/** Cuts the model's own text out of each rendering, and checks that a format reads it back. */
import { collect, createParser } from '../../catalog/index.ts'
import { type Message, parseJson } from '../../common/index.ts'
import type { Format, TurnValue } from '../../format/index.ts'
import type { Frame } from './frame.ts'
import { after, between, withoutEnd } from './markup.ts'
import { ANSWER, AWKWARD_TEXT, FIRST_CALL, SECOND_CALL, TOOLS, TURNS, type TurnName } from './probes.ts'
import type { Survey } from './survey.ts'

/** A turn as the template writes it. */
export interface Sample {
  prompt: string
  text: string
  stop: string
  /** What the template kept of the probe. */
  turn: TurnValue
}

export type Samples = Partial<Record<TurnName, Sample>>

export function samplesOf(survey: Survey, frame: Frame): Samples {
  const samples: Samples = {}
  for (const [name, probe] of Object.entries(TURNS) as [TurnName, TurnValue][]) {
    const sample = cut(after(survey.turns[name], frame.header), probe, frame)
    if (sample && isFaithful(sample, probe, frame)) samples[name] = sample
  }
  return samples
}

function cut(written: string, probe: TurnValue, { header, stops }: Frame): Sample | undefined {
  const lastProbe = written.toLowerCase().lastIndexOf('qz')
  if (lastProbe < 0) return undefined
  const ends = stops.map((stop) => ({ stop, at: written.indexOf(stop, lastProbe) })).filter(({ at }) => at >= 0)
  const [end] = ends.sort((a, b) => a.at - b.at)
  const text = end ? written.slice(0, end.at) : withoutEnd(written.trimEnd(), header)
  const kept = (prose: string | undefined) => (prose && text.includes(prose) ? prose : undefined)
  const turn = { ...probe, reasoning: kept(probe.reasoning), content: kept(probe.content) }
  return { prompt: header, text, stop: end?.stop ?? '', turn }
}

/** Templates drop calls, give each a turn of its own, or quote a string without escapes. No model writes that. */
function isFaithful({ text, stop, turn }: Sample, probe: TurnValue, { header }: Frame): boolean {
  const { toolCalls = [] } = turn
  const hasAll = toolCalls.every((call) => [call.name, ...Object.keys(call.arguments)].every((it) => text.includes(it)))
  if (!hasAll || turn.reasoning !== probe.reasoning || turn.content !== probe.content) return false
  if (toolCalls.length < 2) return !/["']/.test(text.split(AWKWARD_TEXT)[1]?.[0] ?? '')
  const gap = between(text, FIRST_CALL.arguments.qzb, SECOND_CALL.arguments.qza)
  return text.includes(SECOND_CALL.arguments.qza) && !(gap.includes(header) && gap.includes(stop))
}

/** How a format reads the samples. */
export interface Reading {
  /** The first sample that it gets wrong. */
  misread?: string
  /** It had to repair something. */
  isStrained?: boolean
}

/** Each sample is read whole with its stop token, and by character without. */
export function readBack(format: Format, samples: Readonly<Record<string, Sample>>): Reading {
  let isStrained = false
  for (const [name, { prompt, text, stop, turn }] of Object.entries(samples)) {
    for (const deltas of [[text + stop], [...text]]) {
      const parser = createParser({ format, prompt, tools: TOOLS })
      const message = collect([...deltas.flatMap((delta) => parser.push(delta)), ...parser.end('stop')])
      if (!matches(message, turn)) return { misread: name }
      isStrained ||= message.diagnostics.some(({ code }) => code !== 'call-in-reasoning')
    }
  }
  return { isStrained }
}

function matches(message: Message, { reasoning = '', content = '', toolCalls = [] }: TurnValue): boolean {
  const calls = message.toolCalls.map((call) => ({ name: call.name, arguments: parseJson(call.arguments) }))
  const prose = [message.reasoning.trim(), message.content.trim()]
  // Some templates write the text beside a call as reasoning.
  const isMoved = toolCalls.length > 0 && content === ANSWER && isSame(prose, [ANSWER, ''])
  return isSame(calls, toolCalls) && (isMoved || isSame(prose, [reasoning, content]))
}

/** Whether two JSON values are equal, in whatever order a template has put their keys. */
function isSame(one: unknown, other: unknown): boolean {
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object') return one === other
  const entries = Object.entries(one)
  if (Array.isArray(one) !== Array.isArray(other) || entries.length !== Object.keys(other).length) return false
  return entries.every(([key, value]) => isSame(value, Reflect.get(other, key)))
}
