/** Where an engine shows no prompt, learns from a model's turns whether they start in reasoning. */
import { LRUCache } from 'lru-cache'
import { type Json, type Strand, writeJson } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { CONSTRAINT_FIELDS } from '../grammar/constraints.ts'

/** All that may change where a turn starts, and nothing else of its request. */
export interface TurnKind {
  /** The model and what switches its thinking. Nothing that is learnt under one setting says anything of another. */
  setting: string
  /** What the turn follows, or that a grammar binds it, or that its prompt quotes the end of reasoning. */
  case: 'user' | 'tool' | 'forced' | 'quoting'
}

/** Where turns of one kind have started. */
interface UsualStart {
  strand: Strand
  /** The last two turns both showed it. It then outlasts one that does not. */
  isFirm: boolean
}

/** What to expect of a turn. */
export interface ExpectedStart extends UsualStart {
  /** The prompt may leave reasoning open, even if such turns have not gone on with it. */
  mayReason: boolean
}

const MAX_SETTINGS = 1000
const MAX_KEY_LENGTH = 1000
const MAX_NAME_LENGTH = 500
const THINKING_VARIABLE = /think|reason/i
/** Some templates take their switch from the text of a message. */
const WRITTEN_SWITCH = /\/(?:no_?)?think\b/

/** A model's name, cut short enough to be kept as a key. A mere slice would keep the whole of a long one alive. */
export function nameIn(value: unknown): string {
  if (typeof value !== 'string') return ''
  return value.length > MAX_NAME_LENGTH ? [...value.slice(0, MAX_NAME_LENGTH)].join('') : value
}

/** `request` is as its template sees it. A turn that continues a message starts wherever that left off. */
export function turnKindOf(model: string, request: Json, format: Format): TurnKind | undefined {
  const messages = request.messages as Json[]
  const last = messages.at(-1)
  const isContinued =
    request.continue_final_message || request.add_generation_prompt === false || last?.role === 'assistant'
  if (!format.reasoning || format.messages || isContinued) return undefined

  const role = last?.role === 'tool' ? 'tool' : 'user'
  const said = textOf(last)
  const variables = Object.entries(request.chat_template_kwargs ?? {}).filter(([name]) => THINKING_VARIABLE.test(name))
  const setting = writeJson([
    model,
    format.thinking?.opensAfter?.includes(role),
    [textOf(messages[0]), said].flatMap((text) => WRITTEN_SWITCH.exec(text) ?? []).at(-1),
    String(request.chat_template ?? '').length,
    // Of a budget, only whether there is any matters.
    variables.map(([name, value]) => [name, typeof value === 'number' ? value !== 0 : value]).sort(),
  ])
  if (setting.length > MAX_KEY_LENGTH) return undefined
  return {
    setting,
    case: said.includes(format.reasoning.close.trim()) ? 'quoting' : isForced(request) ? 'forced' : role,
  }
}

function textOf(message: Json | undefined): string {
  const content = message?.content
  return Array.isArray(content) ? content.map((part) => part?.text ?? '').join('') : String(content ?? '')
}

/** A grammar may keep the model from starting as it would. */
function isForced(request: Json): boolean {
  const { tool_choice: choice } = request
  const binds = (field: string) => request[field] != null && (request[field] as Json).type !== 'text'
  return (choice != null && choice !== 'auto' && choice !== 'none') || CONSTRAINT_FIELDS.some(binds)
}

const isPlain = (kind: TurnKind): boolean => kind.case === 'user' || kind.case === 'tool'

/** Where one engine's turns have started. A case not yet seen follows the plain ones, but never the other way round. */
export class StartHistory {
  readonly #bySetting = new LRUCache<string, Partial<Record<TurnKind['case'], UsualStart>>>({ max: MAX_SETTINGS })

  of(kind: TurnKind): ExpectedStart | undefined {
    const cases = this.#bySetting.get(kind.setting)
    const plain = cases?.user ?? cases?.tool
    const usual = cases?.[kind.case] ?? (plain && { strand: plain.strand, isFirm: false })
    // A grammar that left no room for reasoning would only ever confirm that there is none.
    const mayReason = usual?.strand === 'reasoning' || (!isPlain(kind) && plain?.strand === 'reasoning')
    return usual && { ...usual, mayReason }
  }

  /** A turn has started in `strand`. Gives whether that is now the usual start. */
  learn(kind: TurnKind, strand: Strand): boolean {
    const cases = this.#bySetting.get(kind.setting) ?? {}
    const known = cases[kind.case]
    const usual = { strand: known?.isFirm ? known.strand : strand, isFirm: known?.strand === strand }
    const hasChanged = isPlain(kind) && usual.strand !== known?.strand
    const kept = hasChanged ? { user: cases.user, tool: cases.tool } : cases
    this.#bySetting.set(kind.setting, { ...kept, [kind.case]: usual })
    return usual.strand === strand
  }
}
