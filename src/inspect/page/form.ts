/** The form that changes how the open turn is parsed, or takes pasted output. */
import { createParser, type FormatChoice, formats, resolveFormat } from '../../catalog/index.ts'
import { declarationOf } from '../../catalog/stored.ts'
import type { Strand } from '../../common/index.ts'
import { PASTED, type Turn, turns } from './data.ts'
import { byId, fill, option } from './dom.ts'

type Choice = FormatChoice['format']

const FIELDS = ['text', 'format', 'declaration', 'starts-in', 'finish', 'tools'] as const

/** What stands in each field. */
export type Entries = Record<(typeof FIELDS)[number], string>

/** Pasted output, before there is any that can be parsed. */
export const NO_OUTPUT: Turn = {
  id: 'Your own output',
  key: PASTED,
  text: '',
  options: { format: formats[0]?.id },
  finishReason: 'stop',
  brief: { codes: [], tools: [], badTools: [], model: '', gist: '' },
}

const DECLARED = 'declaration'
const field = (id: string) => byId<HTMLInputElement>(id)

export const labelOf = (format: Choice): string =>
  typeof format === 'object' ? `${format.id} (your own)` : `${format}`

/** The formats on offer, by their option's value. */
const choices = new Map<string, Choice>(formats.map(({ id }) => [id, id]))
const values = new Map<string, string>()

/** Each turn holds its own copy of a declaration. */
function choiceOf({ options: { format }, ownFormat, timeline }: Turn): string {
  if (typeof format === 'string' && !timeline) return format
  const identity = JSON.stringify([ownFormat, format])
  if (!values.has(identity)) values.set(identity, `own-${values.size + 1}`)
  return values.get(identity) as string
}

/** A format of which the page has only the name cannot parse anything. */
const absent = new Set(turns.filter(({ timeline }) => timeline).map(choiceOf))
for (const turn of turns) choices.set(choiceOf(turn), turn.options.format)
fill(byId('format'), [
  ...[...choices].map(([value, format]) => option(value, labelOf(format))),
  option(DECLARED, 'a declaration in JSON…'),
])
fill(
  byId('finish'),
  [...new Set(['stop', 'length', ...turns.map(({ finishReason }) => finishReason)])].map((reason) =>
    option(reason, reason),
  ),
)

/** The entries that leave a turn as it is. */
export function entriesOf(turn: Turn): Entries {
  const { tools } = turn.options
  return {
    text: '',
    format: choiceOf(turn),
    declaration: '',
    'starts-in': '',
    finish: turn.finishReason,
    tools: tools ? `[${tools.map((tool) => JSON.stringify(tool)).join(',\n')}]` : '',
  }
}

export function readForm(): Entries {
  return Object.fromEntries(FIELDS.map((id) => [id, field(id).value])) as Entries
}

export function writeForm(entries: Entries, isPasted: boolean): void {
  for (const id of FIELDS) if (field(id).value !== entries[id]) field(id).value = entries[id]
  byId('declaring').hidden = entries.format !== DECLARED
  byId('usual-start').textContent = isPasted ? "the format's guess" : 'as the turn says'
}

/** A declaration begins as that of the format that was chosen before. */
export function withDeclaration(entries: Entries, before: Entries): Entries {
  if (entries.format !== DECLARED || before.format === DECLARED || entries.declaration !== '') return entries
  const format = resolveFormat({ format: absent.has(before.format) ? formats[0] : choices.get(before.format) })
  return { ...entries, declaration: JSON.stringify(declarationOf(format).data, null, 2) }
}

/** The turn under these entries, or with no turn the pasted output. It throws an error that names the field at fault. */
export function turnFrom(entries: Entries, turn: Turn | undefined): Turn {
  const usual = turn && entriesOf(turn)
  if (turn && FIELDS.every((id) => id === 'declaration' || entries[id] === usual?.[id])) return turn
  const format = blaming(entries.format === DECLARED ? 'Declaration' : 'Format', () => formatFrom(entries))
  const options = { ...turn?.options, format }
  if (entries['starts-in']) options.startsIn = entries['starts-in'] as Strand
  blaming('Tools', () => {
    const json = entries.tools.trim() === '' ? undefined : JSON.parse(entries.tools)
    createParser(Object.assign(options, { tools: json?.tools ?? json ?? undefined }))
  })
  const base = turn ?? { ...NO_OUTPUT, text: entries.text }
  return { ...base, options, finishReason: entries.finish, verdict: undefined, checks: undefined, timeline: undefined }
}

function formatFrom({ format, declaration }: Entries): Choice {
  if (absent.has(format))
    throw new Error(`a function of ${choices.get(format)} needs more of its module, so it runs only in the command.`)
  if (format !== DECLARED) return choices.get(format)
  return resolveFormat({ format: JSON.parse(declaration) })
}

function blaming<T>(name: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw new Error(`${name}: ${(error as Error).message}`)
  }
}
