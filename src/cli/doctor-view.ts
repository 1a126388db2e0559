/** The doctor's report, as text for a terminal. */
import { Help } from 'commander'
import type { Facts, Finding, Report, Row, Side, Tally } from '../doctor/index.ts'
import { inert, paint, type Style } from './terminal.ts'

export const SIDE_NAMES: Record<Side, string> = { engine: 'at the engine', unbraid: 'through unbraid' }

const WIDTH = Math.max(60, Math.min(process.stdout.columns || 80, 100))
const [LABEL_WIDTH, TITLE_WIDTH] = [9, 22]
const CELL_WIDTH = Math.min(29, Math.floor((WIDTH - TITLE_WIDTH) / 2))
const MAX_QUOTE = 120
/** Agents' prompts are often longer than this. */
const ROOMY_CONTEXT = 8192

const OWNERS = { model: 'The model', template: 'The chat template', engine: 'The engine', unbraid: 'unbraid' }
const STARTS = { setting: 'as your settings say', prompt: 'as the prompt shows', guess: 'by a guess' }
const BACKENDS: Record<string, string> = { own: "the engine's own", unset: 'none, unless the engine was given one' }

/** Text from outside stays on its line, and cannot act on the terminal. */
const oneLine = (text: string): string => inert(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t')

function shortened(text: string, length: number): string {
  const characters = [...text]
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text
}

/** A turn's markup stands at its start or its end. */
function quoted(text: string): string {
  const characters = [...oneLine(text)]
  if (characters.length > MAX_QUOTE) characters.splice(MAX_QUOTE / 2, characters.length - MAX_QUOTE, ' … ')
  return characters.join('')
}

function wrapped(text: string, indent: number): string {
  const width = WIDTH - indent
  const broken = oneLine(text).replace(new RegExp(`\\S{${width}}(?=\\S)`, 'gu'), '$& ')
  return new Help().boxWrap(broken, width).replaceAll('\n', `\n${' '.repeat(indent)}`)
}

function field(label: string, text: string | undefined, margin = ''): string {
  const width = margin ? LABEL_WIDTH - margin.length : LABEL_WIDTH
  return text ? `${margin}${paint('dim', label.padEnd(width))}${wrapped(text, LABEL_WIDTH)}\n` : ''
}

/** What was found, and the table's heading. */
export function showFacts(facts: Facts): string {
  const { engine, model, format, reason, mode, route, isParsed, start, grammarBackend, contextLength: size } = facts
  const where = start?.strand === 'reasoning' ? 'inside reasoning' : 'outside reasoning'
  const context =
    size && `${size.toLocaleString('en')} tokens${size < ROOMY_CONTEXT ? ', which is little for an agent' : ''}`
  const heading = Object.values(SIDE_NAMES).map((name) => name.padEnd(CELL_WIDTH))
  return [
    field('Engine', engine === 'generic' ? "generic: only OpenAI's API is known of it" : engine),
    field('Model', shortened(model, MAX_QUOTE)),
    field('Format', format ? `${format}${reason ? `, because ${reason}` : ''}` : 'not known'),
    field('Mode', route ? `${mode}: tools go to ${route}${isParsed ? '' : ', and replies pass unparsed'}` : mode),
    field('Start', start ? `${where}, ${STARTS[start.by]}` : 'not known'),
    field('Grammar', BACKENDS[grammarBackend] ?? grammarBackend),
    field('Context', context || 'not known'),
    `\n${' '.repeat(TITLE_WIDTH)}${paint('bold', heading.join('').trimEnd())}\n`,
  ].join('')
}

export function showRow({ title, engine, unbraid }: Row): string {
  const [left, right] = [cellOf(engine), cellOf(unbraid)]
  const gap = ' '.repeat(CELL_WIDTH - [...left.text].length)
  return `${title.padEnd(TITLE_WIDTH)}${paint(left.style, left.text)}${gap}${paint(right.style, right.text)}\n`
}

function cellOf({ passed, failed, skipped, note = '' }: Tally): { text: string; style: Style } {
  const [mark, style]: [string, Style] =
    failed > 0 ? ['✗', passed > 0 ? 'yellow' : 'red'] : passed > 0 ? ['✓', 'green'] : ['-', 'dim']
  const rate = passed + failed > 0 && passed + failed + skipped > 1 ? `${passed}/${passed + failed}` : ''
  return { text: shortened([mark, rate, oneLine(note)].filter(Boolean).join(' '), CELL_WIDTH - 1), style }
}

/** Each cause with its cure, and the sum of it all. */
export function showFindings({ findings, checks, passed }: Report): string {
  const score = (side: Side) => {
    const run = checks.filter((row) => row[side].passed + row[side].failed > 0)
    return `${run.filter((row) => row[side].failed === 0).length} of ${run.length}`
  }
  const isHealthy = findings.every(({ isLimit }) => isLimit) && passed
  const sum = `Passed: ${score('engine')} at the engine, ${score('unbraid')} through unbraid.`
  const ending = paint('bold', wrapped(isHealthy ? `Nothing is broken. ${sum}` : sum, 0))
  return `${findings.map((finding) => showFinding(finding, checks)).join('')}\n${ending}\n`
}

function showFinding({ cause, whose, isLimit, message, cure, fails, seen }: Finding, checks: Row[]): string {
  const owner = isLimit ? 'A limit of the engine' : OWNERS[whose]
  const titles = (ids: string[]) => ids.map((id) => checks.find((row) => row.id === id)?.title).join(', ')
  const both = fails.engine.filter((id) => fails.unbraid.includes(id))
  const only = (side: Side) => fails[side].filter((id) => !both.includes(id))
  const groups: [string, string[]][] = [
    ['on both sides', both],
    ['only at the engine', only('engine')],
    ['only through unbraid', only('unbraid')],
  ]
  const failing = groups.filter(([, ids]) => ids.length > 0).map(([where, ids]) => `${where}: ${titles(ids)}`)
  return [
    `\n${paint('bold', paint(isLimit ? 'yellow' : 'red', owner))} ${paint('dim', `(${cause})`)}\n`,
    `  ${wrapped(message, 2)}\n`,
    field('Seen', seen && quoted(seen), '  '),
    ...failing.map((text, at) => field(at === 0 ? 'Fails' : '', text, '  ')),
    field('Cure', cure, '  '),
  ].join('')
}
