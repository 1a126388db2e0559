/** Where an engine shows no prompt, learns from a model's turns whether they start in reasoning. */
import { LRUCache } from 'lru-cache'
import { type Json, type Strand, writeJson } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { CONSTRAINT_FIELDS } from '../request/constraints.ts'

/** All that may change where a turn starts, and nothing else of its request. */
export interface Occasion {
  /** The model and what switches its thinking. Nothing that is learnt under one setting says anything of another. */
  setting: string
  /** What seldom matters, so a case that is new borrows from the plain ones. */
  case: 'user' | 'tool' | 'forced' | 'quoting'
}

/** What turns have shown of an occasion. */
interface Habit {
  strand: Strand
  /** The last two turns both showed it. It then outlasts one that does not. */
  isFirm: boolean
}

/** What to expect of a turn. */
export interface Expectation extends Habit {
  /** The prompt may leave reasoning open, even if such turns have not gone on with it. */
  mayReason: boolean
}

const MAX_SETTINGS = 1000
const MAX_KEY_LENGTH = 1000
const THINKING_VARIABLE = /think|reason/i
/** Some templates take their switch from the text of a message. */
const WRITTEN_SWITCH = /\/(?:no_?)?think\b/

/** `request` is as its template sees it. A turn that continues a message starts wherever that left off. */
export function occasionOf(model: string, request: Json, format: Format): Occasion | undefined {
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

const isPlain = (occasion: Occasion): boolean => occasion.case === 'user' || occasion.case === 'tool'

/** The habits of one engine's models. What a client provokes is kept apart, and is never lent to a plain turn. */
export class Habits {
  readonly #bySetting = new LRUCache<string, Partial<Record<Occasion['case'], Habit>>>({ max: MAX_SETTINGS })

  of(occasion: Occasion): Expectation | undefined {
    const cases = this.#bySetting.get(occasion.setting)
    const lent = cases?.user ?? cases?.tool
    const habit = cases?.[occasion.case] ?? (lent && { strand: lent.strand, isFirm: false })
    // A grammar that left no room for reasoning would only ever confirm that there is none.
    const mayReason = habit?.strand === 'reasoning' || (!isPlain(occasion) && lent?.strand === 'reasoning')
    return habit && { ...habit, mayReason }
  }

  /** A turn has started in `strand`. Gives whether that is now the habit. */
  learn(occasion: Occasion, strand: Strand): boolean {
    const cases = this.#bySetting.get(occasion.setting) ?? {}
    const known = cases[occasion.case]
    const habit = { strand: known?.isFirm ? known.strand : strand, isFirm: known?.strand === strand }
    const isNews = isPlain(occasion) && habit.strand !== known?.strand
    const kept = isNews ? { user: cases.user, tool: cases.tool } : cases
    this.#bySetting.set(occasion.setting, { ...kept, [occasion.case]: habit })
    return habit.strand === strand
  }
}
