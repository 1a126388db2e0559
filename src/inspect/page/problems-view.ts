/** What is wrong with a turn: each cause, what to do about it, and the tools that were declared. */

import { wholeAt } from '../stretches.ts'
import { turnCodes, type Verdict } from '../summary.ts'
import type { Finding, Timeline } from '../timeline.ts'
import { byRelevance, declaredIn, signatureOf, whyNoTools } from '../tools.ts'
import { abridged, counted, type Excerpt, excerptOf, subjectOf } from '../words.ts'
import { report, type Turn } from './data.ts'
import { byId, type Child, element, fill, withCode, withLineEnds } from './dom.ts'

const PAGE_OF_FINDINGS = 5
const MAX_MESSAGE = 400
const CONTEXT = 32
const DIFF_CONTEXT = 80
const MAX_DIFF = 2000

export function showProblems(turn: Turn, timeline: Timeline, onPick: (finding: Finding) => void): void {
  const { findings, steps, text } = timeline
  const finish = steps.at(-1)?.at(-1)
  const finishReason = finish?.type === 'finish' ? finish.reason : turn.finishReason
  const ofFindings = [...new Set(findings.map(({ code }) => code))].map((code) => {
    const rows = element('div', '')
    addRows(
      rows,
      findings.filter((finding) => finding.code === code),
      (finding) => findingRow(timeline, finding, onPick),
    )
    return card(code, rows)
  })
  const ofTurn = turnCodes({ diagnostics: findings, finishReason }, turn.verdict).map((code) =>
    card(code, ...(code === 'replay-failed' && turn.verdict ? diffOf(turn.verdict) : [])),
  )
  fill(byId('problems'), [...ofFindings, ...ofTurn])
  byId('wrong').hidden = ofFindings.length + ofTurn.length === 0

  const tools = byRelevance(declaredIn(turn.options), findings, text)
  const lines = tools.map((tool) =>
    element('li', '', element('b', '', tool.name), signatureOf(tool).slice(tool.name.length)),
  )
  fill(byId('declared'), lines.length > 0 ? lines : [element('li', 'none', whyNoTools(turn.options))])
}

function card(code: string, ...body: Child[]): HTMLElement {
  const { meaning = '', remedy } = report.advice[code] ?? {}
  return element(
    'article',
    'problem',
    element('h3', '', element('code', 'pill', code), ...withCode(meaning)),
    ...body,
    remedy && element('p', 'remedy', element('b', '', 'What to do '), ...withCode(remedy)),
  )
}

/** The first few, and a button for more. */
function addRows(
  list: HTMLElement,
  findings: Finding[],
  rowOf: (finding: Finding) => HTMLElement,
  count = PAGE_OF_FINDINGS,
): void {
  list.append(...findings.slice(0, count).map(rowOf))
  if (findings.length <= count) return
  const more = list.appendChild(element('button', 'more', `${counted(findings.length - count, 'other')}…`))
  more.onclick = () => {
    more.remove()
    addRows(list, findings.slice(count), rowOf, 10 * PAGE_OF_FINDINGS)
  }
}

function findingRow(timeline: Timeline, finding: Finding, onPick: (finding: Finding) => void): HTMLElement {
  const { before, marked, after } = excerptOf(timeline.text, finding.at, CONTEXT, 2 * CONTEXT)
  const flat = (text: string) =>
    withLineEnds(text).map((part) => (typeof part === 'string' ? part.replace('\n', '') : part))
  const subject = element('button', 'subject', subjectOf(timeline, finding))
  subject.title = 'Go to the cause, at the delta that gave this diagnostic'
  subject.onclick = () => onPick(finding)
  return element(
    'div',
    'finding',
    element('p', '', abridged(finding.message, MAX_MESSAGE), ' ', subject),
    element('pre', '', ...flat(before), element('span', marked ? 'cause' : 'missing', ...flat(marked)), ...flat(after)),
  )
}

function diffOf({ headline, differences }: Verdict): Child[] {
  const side = (tag: string, name: string, { before, marked, after }: Excerpt) =>
    element(
      'div',
      tag === 'del' ? 'content' : 'problem',
      element('small', '', name),
      element('pre', '', before, fill(element(tag, ''), withLineEnds(marked)), after),
    )
  const diffs = differences.map(({ field, expected, actual }) => {
    const [start, end] = sharedEnds(expected, actual)
    const excerpt = (text: string) => excerptOf(text, { start, end: text.length - end }, DIFF_CONTEXT, MAX_DIFF)
    return element(
      'div',
      'diff',
      element('code', '', field),
      side('del', 'expected', excerpt(expected)),
      side('ins', 'got', excerpt(actual)),
    )
  })
  return [element('p', '', headline), ...diffs]
}

/** How much two texts share at their start and at their end, short of any word in which they differ. */
function sharedEnds(a: string, b: string): [number, number] {
  const most = Math.min(a.length, b.length)
  const inWord = (character = '') => /[\p{L}\p{N}]/u.test(character)
  let start = 0
  let end = 0
  while (start < most && a[start] === b[start]) start++
  if (wholeAt(a, start) > start) start--
  while (end < most - start && a.at(-1 - end) === b.at(-1 - end)) end++
  for (let left = 20; left > 0 && inWord(a[start - 1]) && (inWord(a[start]) || inWord(b[start])); left--) start--
  for (
    let left = 20;
    left > 0 && end > 0 && inWord(a.at(-end)) && (inWord(a.at(-1 - end)) || inWord(b.at(-1 - end)));
    left--
  )
    end--
  return [start, end]
}
