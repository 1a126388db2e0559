/** Cuts the model's own text out of each rendering, and checks that a format reads it back. */
import { parse } from '../../catalog/index.ts'
import { type Message, parseJson } from '../../common/index.ts'
import type { Format, TurnValue } from '../../format/index.ts'
import { type Frame, withoutPrompt } from './frame.ts'
import { after, before, squeezed, withoutStart } from './markup.ts'
import {
  ANSWER,
  AWKWARD_TEXT,
  FIRST_CALL,
  PADDED_TEXT,
  THOUGHT,
  TOOLS,
  TURNS,
  type TurnName,
  TYPED_CALL,
} from './probes.ts'
import type { Survey } from './survey.ts'

/** A turn as the template writes it. */
export interface Sample {
  prompt: string
  text: string
  stop: string
  turn: TurnValue
}

export type Samples = Partial<Record<TurnName, Sample>>

export function samplesOf(survey: Survey, frame: Frame): Samples {
  const samples: Samples = {}
  const lacksQuotes = UNQUOTED_CALL.test(survey.turns.call)
  for (const [name, probe] of Object.entries(TURNS) as [TurnName, TurnValue][]) {
    if (lacksQuotes && AWKWARD_TURNS.includes(name)) continue
    const written = withoutStart(after(survey.turns[name], frame.header), frame.space)
    const { text, stop } = cut(lacksQuotes ? written.replace(UNQUOTED_VALUES, '="$1"') : written, probe, frame)
    // Reasoning with no opener goes on from the prompt's.
    const prefill = text.trimStart().startsWith(THOUGHT) ? after(survey.prompts.on, frame.header) : frame.space
    const own = stop ? text : withoutPrompt(text, survey, frame.header)
    const sample = { prompt: frame.header + prefill, text: own, stop, turn: probe }
    if (isFaithful(sample, frame.header, samples)) samples[name] = sample
  }
  return samples
}

/** Some templates write Python's calls without the quotes that a model puts round a string. */
const UNQUOTED_CALL = /\(qza[=:] ?Qzone/
const UNQUOTED_VALUES = /(?<=qz[ab])[=:] ?(Qz\w+)/g
const AWKWARD_TURNS: TurnName[] = ['typedValues', 'awkwardText', 'paddedText']

/** The words of a probe, all of which a rendering must hold. */
function wordsOf(turn: TurnValue): string[] {
  return JSON.stringify(turn).match(/(?<!\\)qz\w+/gi) ?? []
}

function cut(written: string, probe: TurnValue, { stops, newTurn }: Frame): Pick<Sample, 'text' | 'stop'> {
  const lastWord = Math.max(...wordsOf(probe).map((word) => written.indexOf(word)))
  const ends = [...stops, ...newTurn]
    .map((mark) => ({ mark, at: written.indexOf(mark, lastWord) }))
    .filter(({ at }) => at >= 0)
  const [end] = ends.sort((a, b) => a.at - b.at)
  return { text: written.slice(0, end?.at), stop: stops.find((stop) => stop === end?.mark) ?? '' }
}

/** Whether a model could have written this. A template may spoil a turn in ways that say nothing of the format. */
function isFaithful({ text, stop, turn }: Sample, header: string, earlier: Samples): boolean {
  const dropsSome = !wordsOf(turn).every((word) => text.includes(word))
  const lacksEscapes = /^["']/.test(after(text, AWKWARD_TEXT))
  const isTrimmed = text.includes(PADDED_TEXT.trim()) && !text.includes(PADDED_TEXT.slice(1, -1))
  const quotesNumbers = text.includes(`qzd="${TYPED_CALL.arguments.qzd}"`)
  if (dropsSome || lacksEscapes || isTrimmed || quotesNumbers) return false
  if (turn.toolCalls === undefined) return true
  if (turn.reasoning) return text.indexOf(THOUGHT) < text.indexOf(FIRST_CALL.name)
  const isSeveralTurns = text.includes(header) && before(text, header).trimEnd().endsWith(stop)
  return !isSeveralTurns && (turn.content === undefined || isTextApart(text, header, earlier))
}

/** Text beside a call may be written as reasoning, inside the call's markup, or with no marker to end it. */
function isTextApart(text: string, header: string, { answer, thought, thoughtAndCall }: Samples): boolean {
  const beforeCall = before(text, FIRST_CALL.name)
  if (!beforeCall.includes(ANSWER)) return true
  if (/^[\s[]*(\{|$)/.test(after(beforeCall, ANSWER))) return false
  const lead = squeezed(before(text, ANSWER))
  const isMessage = text.includes(header) && lead !== squeezed(before((thought ?? thoughtAndCall)?.text ?? '', THOUGHT))
  return isMessage || squeezed(answer?.text ?? '').includes(lead)
}

/** How a format reads the samples. */
export interface Reading {
  /** The first sample that it gets wrong. */
  misread?: string
  /** It had to repair something. */
  isStrained?: boolean
}

/** Each sample is read with its stop token and without, as engines differ. */
export function readBack(format: Format, samples: Readonly<Record<string, Sample>>): Reading {
  let isStrained = false
  for (const [name, { prompt, text, stop, turn }] of Object.entries(samples)) {
    for (const output of new Set([text + stop, text])) {
      const message = parse(output, { format, prompt, tools: TOOLS })
      if (!matches(message, turn)) return { misread: name }
      isStrained ||= message.diagnostics.length > 0
    }
  }
  return { isStrained }
}

function matches(message: Message, { reasoning = '', content = '', toolCalls = [] }: TurnValue): boolean {
  const calls = message.toolCalls.map((call) => ({ name: call.name, arguments: parseJson(call.arguments) }))
  const read = { reasoning: message.reasoning.trim(), content: message.content.trim(), calls }
  return isSame(read, { reasoning, content, calls: toolCalls })
}

/** Whether two JSON values are equal, in whatever order a template has put their keys. */
function isSame(one: unknown, other: unknown): boolean {
  if (!one || !other || typeof one !== 'object' || typeof other !== 'object') return one === other
  const entries = Object.entries(one)
  if (Array.isArray(one) !== Array.isArray(other) || entries.length !== Object.keys(other).length) return false
  return entries.every(([key, value]) => isSame(value, Reflect.get(other, key)))
}
