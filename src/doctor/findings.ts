/** Gathers the failures of a run by their cause. */
import { type Cause, causeOf } from './causes.ts'
import { diagnose, standingFaults, type Verdict } from './diagnose.ts'
import { hasCleanCalls, hidesTokens, markerIn } from './evidence.ts'
import { SIDES, type Side, type Turn } from './link.ts'
import type { Rounds, Try } from './rounds.ts'
import type { Survey } from './survey.ts'

/** A cause, with the checks that fail for it on each side. */
export interface Finding extends Cause {
  fails: Record<Side, string[]>
  /** What was seen in the first of them: the engine's error, or the text that came back. */
  seen?: string
}

/** What is mended first may mend the rest. */
const ORDER = ['template', 'engine', 'unbraid', 'model']

export async function findingsOf(tries: Try[], rounds: Rounds, survey: Survey, overrides: readonly string[]) {
  const findings = new Map<Cause['cause'], Finding>()
  function note([cause, detail = {}]: Verdict): Finding {
    const known = findings.get(cause)
    const finding = known ?? { ...causeOf(cause, detail, survey, overrides), fails: { engine: [], unbraid: [] } }
    findings.set(cause, finding)
    return finding
  }
  standingFaults(survey).forEach(note)

  const failed = tries.flatMap(({ outcome, ...it }) => (outcome.result === 'fail' ? { ...it, ...outcome } : []))
  const knowsFormat = rounds
    .turns()
    .some(
      ({ raw, request, calls, diagnostics }) =>
        raw && !request.tool_choice && hasCleanCalls({ toolCalls: calls, diagnostics }),
    )
  for (const side of SIDES) {
    const own = failed.filter((it) => it.side === side)
    const unmarked = own.find(
      ({ symptom, turn }) => ['no call', 'no reasoning'].includes(symptom) && isUnmarked(turn, survey),
    )
    const shared = {
      side,
      survey,
      knowsFormat,
      isOverridden: overrides.length > 0,
      lacksTools: own.some(({ symptom }) => symptom === 'tools unseen'),
      hidesTokens: unmarked !== undefined && hidesTokens(await rounds.withTokens(unmarked.turn), survey.target.format),
    }
    for (const { check, round, symptom, turn } of own) {
      const twin = tries.find((it) => it.check === check && it.round === round && it.side !== side)
      const other = { turn: rounds.counterpart(turn), passed: twin?.outcome.result === 'pass' }
      const finding = note(diagnose({ ...shared, symptom, turn, other }))
      if (!finding.fails[side].includes(check.id)) finding.fails[side].push(check.id)
      finding.seen ??= symptom === 'tools unseen' ? undefined : seenIn(turn)
    }
  }
  const rank = ({ whose, isLimit }: Finding) => (isLimit ? ORDER.length : ORDER.indexOf(whose))
  return [...findings.values()].sort((a, b) => rank(a) - rank(b))
}

/** It has text and no markup, as it would if the engine had stripped that. */
function isUnmarked({ raw, content }: Turn, { target }: Survey): boolean {
  return content.trim() !== '' && !markerIn(raw ?? content, target.format)
}

function seenIn({ error, content, calls, reasoning }: Turn): string | undefined {
  const called = calls.map((call) => `${call.name}(${call.arguments})`).join(' ')
  return error?.message ?? (called || content.trim() || reasoning.trim() || undefined)
}
