/** Has the probes rendered. All that is learned afterwards comes from these texts. */
import { formats } from '../../catalog/index.ts'
import type { TurnValue } from '../../format/index.ts'
import type { PromptRequest } from '../request.ts'
import { after, distinct, isMarker, piecesOf } from './markup.ts'
import {
  ANSWER,
  FIRST_CALL,
  followedUp,
  history,
  IDS,
  LONG_ID,
  messageOf,
  type Probing,
  prompt,
  QUESTION,
  render,
  type Setting,
  TOOLS,
  TURNS,
  type TurnName,
  withResult,
} from './probes.ts'
import { findSwitch, type Toggle, variablesIn } from './switch.ts'

/** What is known besides the renderings. */
export interface Hints {
  /** The template's source, unless an engine hides it. */
  chatTemplate?: string
  bos_token?: string
  eos_token?: string
  model?: string
  /** Whether built-in formats are tried. */
  builtIn: boolean
}

/** How a template writes the probes. Each text starts after the question, and is empty if rendering failed. */
export interface Survey extends Hints {
  toggle: Toggle | undefined
  /** The whole of the prompt, from its very start, with thinking on. */
  instructions: string
  showsTools: boolean
  isOffByDefault: boolean
  prompts: Record<'usual' | 'off' | 'on', string>
  /** The question with no prompt for an answer. */
  asked: Record<'off' | 'on', string>
  /** Turns that end the conversation. Those with reasoning were rendered with thinking on, the others with it off. */
  turns: Record<TurnName, string>
  /** An answer, a second question and its prompt. */
  followedUp: string
  /** A call, its result and the next prompt, with thinking on. */
  withResult: string
  /** The marker up to which the template drops an earlier answer's text. */
  dropsUpTo: string | undefined
  /** The shape that the ids of calls must have. */
  callId: string | undefined
}

/** No template writes this much round a probe. It bounds the cost of all that follows. */
const MAX_RENDERING = 8000
const MAX_INSTRUCTIONS = 32_000
const MAX_CLOSERS = 16

export function* survey(hints: Hints): Probing<Survey | undefined> {
  const [setting, usual] = (yield* findSetting(hints.chatTemplate)) ?? []
  if (setting === undefined || usual === undefined) return undefined
  const { toggle, off, on } = yield* findSwitch(setting, hints.chatTemplate)
  const closers = closersIn(hints.chatTemplate)
  const histories = mapValues<TurnName, TurnValue, PromptRequest>(TURNS, (turn) =>
    history(turn.reasoning ? on : off, messageOf(turn)),
  )
  const whole = yield* render({
    ...histories,
    off: prompt(off),
    on: prompt(on),
    askedOff: history(off),
    askedOn: history(on),
    followedUp: followedUp(off, ANSWER),
    withResult: withResult(on, IDS[0]),
    withLongId: withResult(on, LONG_ID),
    withClosers: followedUp(on, closers.map((closer, at) => `Qz${at}x${closer}`).join('') + ANSWER),
  })
  const texts = mapValues(whole, afterQuestion)
  const idShape = nameInId(texts.call)
  const hasShortIds = texts.withResult !== '' && (texts.withLongId === '' || isCutShort(texts.withLongId))
  return {
    ...hints,
    toggle,
    instructions: whole.on.slice(0, MAX_INSTRUCTIONS),
    showsTools: usual.includes(FIRST_CALL.name),
    isOffByDefault: toggle !== undefined && usual.replace(/\d/g, '') === whole.off.replace(/\d/g, ''),
    prompts: { usual: afterQuestion(usual), off: texts.off, on: texts.on },
    asked: { off: texts.askedOff, on: texts.askedOn },
    turns: mapValues<TurnName, TurnValue, string>(TURNS, (turn, name) => withIds(texts[name], turn, idShape)),
    followedUp: texts.followedUp,
    withResult: texts.withResult,
    dropsUpTo: lastDropped(closers, texts.withClosers),
    callId: idShape ?? (hasShortIds ? `{unique:${IDS[0].length}}` : undefined),
  }
}

/** Some templates fail on tools, and some without variables of their own. */
function* findSetting(source = ''): Probing<[Setting, string] | undefined> {
  const blanks = Object.fromEntries(variablesIn(source).map((name) => [name, '']))
  for (const setting of [{ tools: TOOLS }, {}, { tools: TOOLS, chat_template_kwargs: blanks }]) {
    const { usual } = yield* render({ usual: prompt(setting) })
    if (usual.includes(QUESTION)) return [setting, usual]
  }
  return undefined
}

function afterQuestion(rendering: string): string {
  const text = after(rendering, QUESTION)
  return text.length > MAX_RENDERING ? '' : text
}

/** What may end reasoning: the markers that a template looks for in a text or, if it is hidden, those that we know. */
function closersIn(source: string | undefined): string[] {
  const sought = source?.match(/(?<=split\(\s?["'])[^"'\n]{3,80}|(?<=["'])[^"'\n]{3,80}(?=["'] in )/g)
  const closers = sought ?? formats.flatMap(({ reasoning, messages }) => (messages ? [] : (reasoning?.close ?? [])))
  const markers = closers.map((closer) => closer.replaceAll('\\n', '').trim())
  return distinct(markers.filter((marker) => piecesOf(marker).every(isMarker))).slice(0, MAX_CLOSERS)
}

function lastDropped(closers: string[], rendering: string): string | undefined {
  return rendering.includes(ANSWER) ? closers.findLast((_, at) => !rendering.includes(`Qz${at}x`)) : undefined
}

function isCutShort(rendering: string): boolean {
  return !rendering.includes(LONG_ID) && rendering.includes(LONG_ID.slice(-IDS[0].length))
}

/** A template that writes a call's id and not its name relies on ids that hold the name. It cannot show their shape. */
function nameInId(call: string): string | undefined {
  if (call.includes(FIRST_CALL.name) || !call.includes(IDS[0])) return undefined
  return formats.map(({ callId }) => callId).find((id): id is string => typeof id === 'string' && id.includes('{name}'))
}

function withIds(text: string, { toolCalls = [] }: TurnValue, shape: string | undefined): string {
  if (shape === undefined) return text
  const idOf = (name: string, index: number) => shape.replace('{name}', name).replace('{index}', String(index))
  return toolCalls.reduce((named, { name }, index) => named.replaceAll(IDS[index] as string, idOf(name, index)), text)
}

function mapValues<Key extends string, From, To>(record: Record<Key, From>, map: (value: From, key: Key) => To) {
  const entries = Object.entries<From>(record).map(([key, value]) => [key, map(value, key as Key)])
  return Object.fromEntries(entries) as Record<Key, To>
}
