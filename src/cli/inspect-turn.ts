/** The terminal's view of one turn. */
import type { Advice } from '../inspect/advice.ts'
import { fieldsOf } from '../inspect/fields.ts'
import { stateAt, stretchesOf } from '../inspect/stretches.ts'
import { type Finding, spanKinds, type Timeline, timelineOf } from '../inspect/timeline.ts'
import { byRelevance, declaredIn, signatureOf, whyNoTools } from '../inspect/tools.ts'
import { abridged, counted, excerptOf, positionOf, subjectOf } from '../inspect/words.ts'
import { titleOf } from '../replay/describe.ts'
import type { Case } from '../transcripts/case.ts'
import type { CheckedTurn } from './inspect-survey.ts'
import { failureView } from './reporters.ts'
import { heading, STYLES } from './strands.ts'
import { inert, oneLine, paint, type Style, widthOf } from './terminal.ts'

const LOOKS: Record<ReturnType<typeof stateAt>, Style> = { ...STYLES, held: 'yellow', ahead: 'dim' }
const MAX_FINDINGS_OF_CODE = 5
const MAX_MESSAGE = 400
const MAX_SIGNATURES = 5
const CONTEXT = 24

/** The key to the colours. */
export function legend(isStepped: boolean): string {
  const keys = [...spanKinds, ...(isStepped ? ['held' as const] : [])].map((state) => paint(LOOKS[state], `■ ${state}`))
  return `${[...keys, paint('underline', 'cause')].join('  ')}\n`
}

/** The output in colour, what a client would get, and what is wrong. With `delta`, the turn is shown only that far. */
export function turnView(
  { turn, brief, failure }: CheckedTurn,
  advice: Record<string, Advice>,
  delta?: number,
): string {
  const timeline = timelineOf(turn)
  const end = timeline.steps.length - 1
  const step = Math.min(end, (delta ?? Number.POSITIVE_INFINITY) - 1)
  const findings = timeline.findings.filter((finding) => finding.step <= step)
  const codes = step === end ? brief.codes : [...new Set(findings.map(({ code }) => code))]
  const mark = brief.codes.length > 0 ? paint('red', '✗') : paint('green', '✓')
  const facts = [...new Set([turn.options.format.id, brief.model]), ...(delta ? positionOf(timeline, step) : [])]

  const problem = (code: string) => {
    const ofCode = findings.filter((finding) => finding.code === code)
    const { meaning = '', remedy } = advice[code] ?? {}
    const shown = ofCode.slice(0, MAX_FINDINGS_OF_CODE).map((finding) => findingView(timeline, finding))
    if (ofCode.length > shown.length) shown.push(`   and ${ofCode.length - shown.length} more like it\n`)
    if (ofCode.length === 0) shown.push(heading('problem', code, meaning))
    if (code === 'replay-failed' && failure) shown.push(`${failureView(turn, failure).replace(/^/gm, '   ')}\n`)
    return `\n${shown.join('')}${remedy ? `   ${paint('bold', 'What to do:')} ${remedy}\n` : ''}`
  }
  return [
    `\n${mark} ${paint('bold', oneLine(titleOf(turn)))}  ${oneLine(facts.join(' · '))}\n\n`,
    `${outputView(timeline, step)}\n\n`,
    messageView(timeline, step),
    ...codes.map(problem),
    findings.length > 0 ? `\n${toolsView(turn, findings)}` : '',
  ].join('')
}

/** What has arrived, with each cause underlined and followed by its code. */
function outputView(timeline: Timeline, step: number): string {
  const { text, received, settled } = timeline
  const cuts = [settled[step] ?? 0, received[step] ?? 0]
  const shown = stretchesOf(timeline, { start: 0, end: text.length }, cuts).map((part) => {
    if ('code' in part) return part.step <= step ? paint('bgRed', `‹${part.code}›`) : ''
    const state = stateAt(timeline, part, step)
    if (state === 'ahead') return ''
    const isCause = part.blamedAt <= step
    const piece = inert(text.slice(part.start, part.end))
    const showsBreaks = isCause || state === 'framing' || state === 'problem' || state === 'held'
    const coloured = paint(LOOKS[state], showsBreaks ? piece.replaceAll('\n', '↵\n') : piece)
    // Brackets show what is held where there is no colour.
    const opens = part.start === cuts[0] ? '⟦' : ''
    const closes = state === 'held' && part.end >= (cuts[1] ?? 0) ? '⟧' : ''
    return opens + (isCause ? paint('underline', coloured) : coloured) + closes
  })
  return shown.join('')
}

function messageView(timeline: Timeline, step: number): string {
  const shown = fieldsOf(timeline).map((field) => {
    const { kind, title = '', note } = field.headingAt(step) ?? {}
    const text = field.text.slice(0, field.lengthAt(step))
    if (kind === undefined || field.part === 'diagnostic') return ''
    if (field.part === 'finish') return heading(kind, title, oneLine(text))
    return heading(kind, title, note) + paint(STYLES[kind], inert(text)) + (/[^\n]$/.test(text) ? '\n' : '')
  })
  return shown.join('')
}

/**
 *    ── type-mismatch  call 1 (get_tide) · argument days · line 7, column 1
 *       The value of "days" is not of its type; it stays a string.
 *       …<parameter=days>↵two↵</parameter>…
 *                         ^^^
 */
function findingView(timeline: Timeline, finding: Finding): string {
  const excerpt = excerptOf(timeline.text, finding.at, CONTEXT)
  const [before, marked, after] = [oneLine(excerpt.before), oneLine(excerpt.marked), oneLine(excerpt.after)]
  const carets = marked === '' ? '^ here' : '^'.repeat(Math.max(1, widthOf(marked)))
  return [
    heading('problem', finding.code, oneLine(subjectOf(timeline, finding))),
    `   ${oneLine(abridged(finding.message, MAX_MESSAGE))}\n`,
    `   ${paint('gray', before)}${paint('bold', marked)}${paint('gray', after)}\n`,
    `   ${' '.repeat(widthOf(before))}${paint('red', carets)}\n`,
  ].join('')
}

function toolsView({ options, text }: Case, findings: Finding[]): string {
  const tools = byRelevance(declaredIn(options), findings, text)
  const others = tools.slice(MAX_SIGNATURES).map(({ name }) => name)
  const lines = tools.length === 0 ? [whyNoTools(options)] : tools.slice(0, MAX_SIGNATURES).map(signatureOf)
  if (others.length > 0) lines.push(`and ${counted(others.length, 'other')}: ${others.join(', ')}`)
  return heading('call', 'declared tools') + lines.map((line) => `   ${oneLine(line)}\n`).join('')
}
