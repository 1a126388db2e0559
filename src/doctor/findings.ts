/** Gathers the failures of a run by their cause. */
import { type Cause, causeOf } from './causes.ts'
import { fitsSchema } from './checks.ts'
import { diagnose, standingFaults } from './diagnose.ts'
import { hasCleanCalls, hidesTokens, markerIn } from './evidence.ts'
import { type Failure, type Habits, textOf, type Verdict } from './failure.ts'
import { SIDES, type Side, type Turn } from './link.ts'
import type { Rounds } from './rounds.ts'
import type { Survey } from './survey.ts'

/** A cause, with the checks that fail for it on each side. */
export interface Finding extends Cause {
  fails: Record<Side, string[]>
  /** What was seen in the first of them: the engine's error, or what came back. */
  seen?: string
}

type Diagnosed = Failure & { check: string; verdict: Verdict }

/** What is mended first may mend the rest. */
const ORDER = ['template', 'engine', 'unbraid', 'model']
/** An engine whose grammars come from its parsers makes both from the template. */
const FROM_TEMPLATE: Cause['cause'][] = ['no-tool-parser', 'wrong-tool-parser', 'no-reasoning-parser', 'no-grammar']

export async function findingsOf(rounds: Rounds, survey: Survey): Promise<Finding[]> {
  const failures: Diagnosed[] = []
  for (const side of SIDES) {
    const habits = await habitsOf(side, rounds, survey)
    for (const own of rounds.failures(side)) {
      const failure = { ...habits, ...own, side, survey }
      failures.push({ ...failure, verdict: diagnose(failure) })
    }
  }

  const findings = new Map<Cause['cause'], Finding>()
  const findingFor = ([cause, detail = {}]: Verdict): Finding => {
    const finding = findings.get(cause) ?? { ...causeOf(cause, detail, survey), fails: { engine: [], unbraid: [] } }
    findings.set(cause, finding)
    return finding
  }
  const standing = standingFaults(survey)
  standing.forEach(findingFor)
  const verdicts = [...standing, ...failures.map(({ verdict }) => verdict)]
  for (const failure of failures) {
    const { check, side, symptom, turn, verdict } = failure
    const root = rootOf(failure, verdicts)
    const finding = findingFor(root ?? verdict)
    if (!finding.fails[side].includes(check)) finding.fails[side].push(check)
    // A failure that only follows from a cause does not show it, and none shows it as well as the engine's own words.
    if (root || symptom === 'tools unseen') continue
    if (!finding.seen || (turn.error && verdict[0] === 'small-context')) finding.seen = seenIn(failure)
  }
  const rank = ({ whose, isLimit }: Finding) => (isLimit ? ORDER.length : ORDER.indexOf(whose))
  return [...findings.values()].sort((a, b) => rank(a) - rank(b))
}

/** The deeper cause, if a verdict may be only its consequence. */
function rootOf({ verdict: [cause, detail = {}], side, turn, other, survey }: Diagnosed, all: Verdict[]) {
  const first = (...names: Cause['cause'][]) => names.flatMap((name) => all.filter(([each]) => each === name))[0]
  if (causeOf(cause, detail, survey).whose === 'model') {
    // A parser's grammar may hold the model to a format that is not its own.
    const isOfParser = side === 'engine' && other.passed && turn.request.tools
    return (
      first('wrong-template', 'wrong-format', 'stripped-tokens') ??
      (isOfParser ? first('wrong-tool-parser') : undefined)
    )
  }
  if (['unbraid-fault', 'talks-first', 'no-stop'].includes(cause)) return first('wrong-template', 'wrong-format')
  if (cause === 'stream-differs') return first('wrong-tool-parser', 'wrong-reasoning-parser')
  if (cause === 'schema-awaits-thought') return first('no-reasoning-parser')
  const isOfTemplate =
    cause === 'wrong-format'
      ? survey.foreignMarkers.length > 0
      : survey.target.engine.parsesUnderGrammar && FROM_TEMPLATE.includes(cause)
  return isOfTemplate ? first('wrong-template') : undefined
}

async function habitsOf(side: Side, rounds: Rounds, { target }: Survey): Promise<Habits> {
  const all = rounds.turns()
  const own = all.filter((turn) => turn.side === side)
  const failures = rounds.failures(side)
  const isFreeCall = ({ calls, request }: Turn) => calls.length > 0 && !request.tool_choice
  const unmarked = failures.find(
    ({ symptom, turn }) =>
      ['no call', 'no reasoning'].includes(symptom) && turn.content.trim() && !markerIn(textOf(turn), target.format),
  )
  return {
    lacksTools: failures.some(({ symptom }) => symptom === 'tools unseen'),
    hidesTokens: unmarked !== undefined && hidesTokens(await rounds.withTokens(unmarked.turn), target.format),
    givesAnswers: own.some(({ content, request }) => content.trim() !== '' && request.max_tokens !== 1),
    givesCalls: own.some(isFreeCall),
    givesReasoning: own.some(({ reasoning }) => reasoning.trim() !== ''),
    keepsSchema: own.some(({ content }) => fitsSchema(content)),
    knowsFormat: all.some((turn) => turn.raw && isFreeCall(turn) && hasCleanCalls({ ...turn, toolCalls: turn.calls })),
    hasFailed: all.some(({ error }) => (error?.status ?? 0) >= 500),
  }
}

function seenIn({ symptom, turn: { error, content, calls, reasoning } }: Failure): string {
  if (symptom === 'leak') return content.trim()
  const called = calls.map((call) => `${call.name}(${call.arguments})`).join(' ')
  return (
    error?.message ??
    (called || content.trim() || (reasoning.trim() && `only reasoning: ${reasoning.trim()}`) || 'an empty reply')
  )
}
