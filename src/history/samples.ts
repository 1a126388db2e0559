/** Small chats whose prompts show which shapes of history a template cannot write, whoever renders them. */
import { isObject, type Json, type TemplateGap } from '../common/index.ts'
import { callsOf, isBlank } from './message.ts'

/**
 * A chat is spelled with a letter for each message: `s`ystem, `d`eveloper, `u`ser, `a`nswer, `e`mpty answer, `c`all, `t`ext with a
 * call, `p`arallel calls and `r`esult. Each has one odd shape, and is otherwise what every template takes.
 */
const CHATS: Partial<Record<TemplateGap, string[]>> = {
  developer: ['du'],
  'second-system': ['sssu', 'sdu'],
  'late-system': ['suasu', 'uasu', 'uadu', 'ucrs'],
  'no-user': ['s', 'scr'],
  'assistant-first': ['sau', 'au'],
  'repeated-role': ['uu', 'uaau', 'uacrau'],
  'user-after-result': ['ucru'],
  'empty-answer': ['ueu'],
  'parallel-calls': ['uprrau'],
  'text-beside-calls': ['utrtr'],
  'orphaned-result': ['uarau', 'ru'],
}
const PLAIN = 'uau'
const LOOP = 'ucr'
const WITH_SYSTEM = 'suau'
/** A late system message must not change how the prompt begins, as it would if it displaced a default one. */
const BEGINS_AS: Record<string, string> = { uasu: PLAIN, uadu: PLAIN, suasu: WITH_SYSTEM }

const parameters = { type: 'object', properties: { key: { type: 'string', description: 'A key' } }, required: ['key'] }
const TOOLS = [{ type: 'function', function: { name: 'look_up', description: 'Looks a key up', parameters } }]

const ROLES: Record<string, string> = { s: 'system', d: 'developer', u: 'user', r: 'tool' }
const LETTERS = new Map<unknown, string>(Object.entries(ROLES).map(([letter, role]) => [role, letter]))
const CALL_COUNTS: Record<string, number> = { c: 1, t: 1, p: 2 }

/** What is known of the template already. */
interface Known {
  lacks: readonly TemplateGap[]
  /** A template that prints any role would seem to have one for a developer, so that has to be told. */
  hasDeveloper: boolean
}

export class SampleChats {
  readonly #spellings: string[]
  readonly #known: Known

  constructor(known: Known) {
    const { lacks, hasDeveloper } = known
    const isWritable = (chat: string) =>
      (hasDeveloper || !chat.includes('d')) &&
      !(lacks.includes('system') && /[sd]/.test(chat)) &&
      !((lacks.includes('calls') || lacks.includes('results')) && /[ctpr]/.test(chat))
    this.#spellings = [PLAIN, LOOP, WITH_SYSTEM, ...Object.values(CHATS).flat()].filter(isWritable)
    this.#known = known
  }

  get chats(): { messages: Json[]; tools: Json[] }[] {
    return this.#spellings.map((spelling) => ({ messages: sampleOf(spelling).messages, tools: TOOLS }))
  }

  /** Whether the first chat's prompt has its words. If not, there is no use in rendering the others. */
  isEchoedIn(prompt: string): boolean {
    return holds(prompt, sampleOf(PLAIN).words)
  }

  /** Takes the prompt of each of `chats`, or nothing for a refusal. Gives nothing if even the usual chats failed. */
  gapsShownBy(prompts: (string | undefined)[]): TemplateGap[] | undefined {
    const promptOf = (chat: string) => prompts[this.#spellings.indexOf(chat)]
    const startOf = (chat: string) => promptOf(chat)?.split(`probe${chat.indexOf('u')}`)[0]
    const isWritten = (chat: string) =>
      holds(promptOf(chat), sampleOf(chat).words) && startOf(chat) === startOf(BEGINS_AS[chat] ?? chat)
    const failed = this.#spellings.filter((chat) => !isWritten(chat))
    if (failed.includes(PLAIN) || failed.includes(LOOP)) return undefined
    const lacksDeveloper = !this.#known.hasDeveloper || failed.includes('du')
    const telling = lacksDeveloper ? failed.filter((chat) => !chat.includes('d')) : failed
    return (Object.keys(CHATS) as TemplateGap[]).filter((gap) =>
      gap === 'developer' ? lacksDeveloper : CHATS[gap]?.some((chat) => telling.includes(chat)),
    )
  }
}

/** `words` has those of each message, which a prompt must hold. */
function sampleOf(spelling: string): { messages: Json[]; words: string[][] } {
  const unanswered: string[] = []
  const messages = [...spelling].map((letter, at): Json => {
    const content = 'ecp'.includes(letter) ? '' : `probe${at}${letter === 't' ? 'aside' : 'text'}`
    const message = { role: ROLES[letter] ?? 'assistant', content }
    if (letter === 'r') return { ...message, tool_call_id: unanswered.shift() ?? 'gone' }
    const tool_calls = Array.from({ length: CALL_COUNTS[letter] ?? 0 }, (_, n) => ({
      id: `a1b2c3d${at}${n}`,
      type: 'function',
      function: { name: 'look_up', arguments: `{"key": "probe${at}key${n}"}` },
    }))
    unanswered.push(...tool_calls.map(({ id }) => id))
    return tool_calls.length > 0 ? { ...message, tool_calls } : message
  })
  return { messages, words: messages.map((message) => JSON.stringify(message).match(/probe\w+/g) ?? []) }
}

/** Whether a prompt has the words of every message, after those of the messages before. An aside may follow its call's result. */
function holds(prompt: string | undefined, words: string[][]): boolean {
  let reached = 0
  for (const own of words) {
    const places = own.map((word) => prompt?.indexOf(word, word.endsWith('aside') ? 0 : reached) ?? -1)
    if (places.includes(-1)) return false
    reached = Math.max(reached, places.at(-1) ?? 0)
  }
  return true
}

/** The neighbours in a history that every template takes, with `^` for its start. */
const USUAL_PAIRS = new Set(['^s', '^u', 'su', 'ua', 'uc', 'au', 'cr', 'rc', 'ra'])

/** Whether a history has a shape that some template lacks. One that is malformed is left to be judged elsewhere. */
export function isUnusual(messages: unknown): messages is Json[] {
  if (!Array.isArray(messages) || !messages.every(isWellFormed)) return false
  const letters = `^${messages.map(letterOf).join('')}`
  return letters === '^s' || messages.some((_, at) => !USUAL_PAIRS.has(letters.slice(at, at + 2)))
}

function isWellFormed(message: unknown): message is Json {
  const calls = isObject(message) ? (message.tool_calls ?? []) : undefined
  return Array.isArray(calls) && calls.every((call) => isObject(call) && isObject(call.function))
}

function letterOf(message: Json): string {
  if (message.role !== 'assistant') return LETTERS.get(message.role) ?? '?'
  const count = callsOf(message).length
  return count > 1 ? 'p' : count === 1 ? (isBlank(message) ? 'c' : 't') : isBlank(message) ? 'e' : 'a'
}

/** Whether a gap is in the shapes of history that a template takes, and not in the kinds of thing that it writes at all. */
export const isShape = (gap: TemplateGap): boolean => gap in CHATS
