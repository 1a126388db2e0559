/** Finds the variable that switches a template's thinking on and off. */
import { formats } from '../../catalog/index.ts'
import { after, distinct } from './markup.ts'
import { type Probing, prompt, QUESTION, render, type Setting } from './probes.ts'

export type Toggle = readonly [variable: string, values: readonly [off: unknown, on: unknown]]

/** The two ways to render. Without a toggle they are the same. */
export interface Switch {
  toggle?: Toggle
  off: Setting
  on: Setting
}

const ABOUT_THINKING = /think|reason|thought/i
const NEGATED = /disable|skip|^no_?[tr]/i
const OFF_WORDS = ['none', 'no_think', 'nothink', 'off', 'disabled', 'chat']
const ON_WORDS = ['high', 'on', 'enabled', 'thinking', 'think']
const MAX_TOGGLES = 10

/** Jinja's own words, and the variables that every template is given. */
const GIVEN =
  /^(if|elif|else|not|and|or|in|is|set|true|false|none|loop|messages|tools|documents|add_generation_prompt|\w+_token)$/i

/** The variables that a template reads and that a request may set. */
export function variablesIn(source: string): string[] {
  const code = (source.match(/\{[%{][^{].{0,2000}?[%}]\}/gs) ?? []).map((tag) => tag.replace(/"[^"]*"|'[^']*'/g, '""'))
  const named = (pattern: RegExp) => code.flatMap((tag) => tag.match(pattern) ?? [])
  const local = new Set(named(/(?<=^\{%\W*(?:for|set|macro)\s[\w\s,(]{0,80})\w+/g))
  const tested = new Set(named(/\w+(?=\s+is\s+(?:not\s+)?(?:un)?defined|\s*\|\s*default)/g))
  const read = named(/(?<![\w.]|\|\s?|\bis (?:not )?|^\{%\W*)[a-z]\w*\b(?!\s*(?:\(|=[^=]))/gi)
  return distinct(read).filter((name) => !GIVEN.test(name) && (tested.has(name) || !local.has(name)))
}

/** The toggles of the built-in formats come first. They are all that there is to try on a hidden template. */
function togglesIn(source: string | undefined): Toggle[] {
  const known = formats.flatMap(({ thinking }): Toggle[] => Object.entries(thinking?.toggles ?? {}))
  const usual = [...new Map(known.map((toggle) => [JSON.stringify(toggle), toggle])).values()]
  if (source === undefined) return usual.slice(0, MAX_TOGGLES)

  const isSpelled = (value: unknown) => typeof value !== 'string' || new RegExp(`["']${value}["']`).test(source)
  const variables = variablesIn(source)
  const inPrompt = source.slice(source.lastIndexOf('add_generation_prompt'))
  const words = [OFF_WORDS.find(isSpelled), ON_WORDS.find(isSpelled) ?? 'high'] as const
  const own = [
    ...variables.filter((name) => ABOUT_THINKING.test(name)),
    ...variables.filter((name) => !ABOUT_THINKING.test(name) && inPrompt.includes(name)),
  ].flatMap((name): Toggle[] => {
    const flag: Toggle = [name, NEGATED.test(name) ? [true, false] : [false, true]]
    if (/budget/i.test(name)) return [[name, [0, -1]]]
    if (!/effort|mode|level|option|type/i.test(name)) return [flag]
    return words[0] ? [[name, words]] : /effort|level/i.test(name) ? [] : [flag]
  })
  const mentioned = usual.filter(([name, [off]]) => variables.includes(name) && isSpelled(off))
  return [...mentioned, ...own].slice(0, MAX_TOGGLES)
}

export function* findSwitch(setting: Setting, source: string | undefined): Probing<Switch> {
  for (const toggle of togglesIn(source)) {
    const [variable, values] = toggle
    const [off, on] = values.map((value) => ({
      ...setting,
      chat_template_kwargs: { ...setting.chat_template_kwargs, [variable]: value },
    })) as [Setting, Setting]
    const prompts = yield* render({ off: prompt(off), on: prompt(on) })
    // A variable of another name must show in the model's own turn. Digits may be the time of day.
    const telling = (text: string) => (ABOUT_THINKING.test(variable) ? text : after(text, QUESTION)).replace(/\d/g, '')
    if (prompts.off && prompts.on && telling(prompts.off) !== telling(prompts.on)) return { toggle, off, on }
  }
  return { off: setting, on: setting }
}
