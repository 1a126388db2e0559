/** The method: render probes, propose formats, and keep the first that reads the renderings back. */
import { OptionsError } from '../../common/index.ts'
import { asFormat, type Format, type FormatDeclaration, nameOf } from '../../format/index.ts'
import type { Pair } from '../../scan/index.ts'
import { afterReasoning, blockLayouts, findProse, type Layout } from './blocks.ts'
import { fitted, offersFor } from './built-in.ts'
import { declare } from './declare.ts'
import { type Frame, findFrame } from './frame.ts'
import { after } from './markup.ts'
import { messageLayouts } from './messages.ts'
import { FIRST_CALL, type Probing, THOUGHT } from './probes.ts'
import { findReasoning, leavesOpen } from './reasoning.ts'
import { type Reading, readBack, type Sample, type Samples, samplesOf } from './samples.ts'
import { type Hints, type Survey, survey } from './survey.ts'

/** What was made of a chat template. */
export interface Finding {
  /** Nothing, unless a format read the template's own turns back. */
  format?: Format
  /** Why this format, or why none, as a clause that follows "because". */
  reason: string
  /** A turn of the template that no format reads back. */
  misread?: string
}

const nothing = (reason: string): Finding => ({ reason })

export function* study(hints: Hints): Probing<Finding> {
  const surveyed = yield* survey(hints)
  return surveyed ? conclude(surveyed) : nothing('its chat template does not render a conversation')
}

/** What the renderings show, before any format is tried on them. */
interface Evidence {
  survey: Survey
  frame: Frame
  samples: Samples
  prose: Layout
  /** The layouts of a turn that is a list of messages, if it is one. */
  lists: Layout[]
  /** All that a format must read back. */
  trials: Record<string, Sample>
}

function conclude(survey: Survey): Finding {
  const frame = findFrame(survey)
  const written = frame && samplesOf(survey, frame)
  if (!frame || !written?.answer) return nothing("its chat template does not show where the model's turn begins")
  const reasoning = findReasoning(survey, frame, written)
  const samples = reasoning ? withoutPrefills(written, reasoning) : written
  const lists = messageLayouts(samples, frame)
  const trials = { ...samples, ...(lists.length === 0 && prompted(survey, frame.header, samples, reasoning)) }
  const evidence = { survey, frame, samples, prose: findProse(samples, reasoning), lists, trials }
  return (survey.builtIn ? byBuiltIn(evidence) : undefined) ?? byDeriving(evidence)
}

function byBuiltIn({ survey, frame, samples, prose, trials }: Evidence): Finding | undefined {
  const learned = declare(survey, frame, prose)
  for (const { format: own, isExpected } of offersFor(survey, samples, frame.header)) {
    const { format, misread, isStrained } = attempt(fitted(own, learned, survey), trials)
    if (misread || (isStrained && !isExpected)) continue
    return found(format, `${nameOf(own)}${format === own ? '' : ", fitted to the template's turns,"}`, samples)
  }
  return undefined
}

/** The first layout that is a list of messages or needs no repairs is best. Else any that reads rightly will do. */
function byDeriving({ survey, frame, samples, prose, lists, trials }: Evidence): Finding {
  const readsCalls = survey.turns.call.includes(FIRST_CALL.name) || survey.chatTemplate?.includes('tool_calls')
  if (!samples.call && (readsCalls || (survey.showsTools && !prose.reasoning)))
    return nothing('its chat template is made for tools but writes no whole call to learn from')

  const attempts = []
  for (const layout of [...lists, ...blockLayouts(samples, prose)]) {
    const tried = attempt(declare(survey, frame, layout), trials)
    attempts.push(tried)
    if (!tried.misread && (layout.messages || !tried.isStrained)) break
  }
  const best = attempts.findLast(({ misread }) => !misread)
  if (best) return found(best.format, 'a learned format', samples)
  const misread = (trials[attempts[0]?.misread ?? ''] ?? samples.call ?? samples.answer)?.text
  return { reason: `no format reads back this turn of its chat template: ${JSON.stringify(misread)}`, misread }
}

function found(format: Format | undefined, subject: string, samples: Samples): Finding {
  const count = Object.keys(samples).length
  const turns = count === 1 ? 'plain answer' : `${count} kinds of turn`
  return { format, reason: `${subject} reads back the ${turns} that its chat template writes` }
}

/** Some templates take a last answer for the start of one, and write it after the prompt's opener of reasoning. */
function withoutPrefills(samples: Samples, reasoning: Pair): Samples {
  const mended = Object.entries(samples).map(([name, sample]) => {
    const isPrefilled = !sample.turn.reasoning && leavesOpen(sample.text, reasoning)
    return [name, isPrefilled ? { ...sample, text: afterReasoning(sample, reasoning) } : sample]
  })
  return Object.fromEntries(mended)
}

/** A history may differ from what the model writes after a real prompt, so the answer is also tried after each. */
function prompted(survey: Survey, header: string, { answer }: Samples, reasoning: Pair | undefined) {
  const samples: Record<string, Sample> = {}
  for (const [name, prompt] of Object.entries(survey.prompts)) {
    const prefill = after(prompt, header)
    if (answer === undefined || prefill.trim() === '') continue
    const thinks = reasoning !== undefined && leavesOpen(prefill, reasoning)
    const text = (thinks ? THOUGHT + reasoning.close : '') + afterReasoning(answer, reasoning)
    const turn = { ...answer.turn, reasoning: thinks ? THOUGHT : undefined }
    samples[name] = { ...answer, prompt: header + prefill, text, turn }
  }
  return samples
}

function attempt(declaration: FormatDeclaration, trials: Record<string, Sample>): Reading & { format?: Format } {
  try {
    const format = asFormat(declaration)
    return { format, ...readBack(format, trials) }
  } catch (error) {
    // Markup that no declaration can hold.
    if (error instanceof OptionsError) return { misread: 'call' }
    throw error
  }
}
