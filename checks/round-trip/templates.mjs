// What each real template wants and can express, as its SOURCES page says. Nothing here comes from unbraid.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

const DEFAULTS = {
  /** The variables that switch thinking on and off. */
  on: { enable_thinking: true },
  off: { enable_thinking: false },
  tokens: { bos_token: '<s>', eos_token: '</s>' },
  /** Where it reads reasoning: a field's name, 'block' for a content block, or false if it renders none. */
  reasoning: 'reasoning_content',
  /** The fields that it strips of outer whitespace. */
  trims: [],
  maxCalls: 3,
  /** Whether a turn with calls can hold content. */
  contentBesideCalls: true,
  /** The end of the generation prompt that a turn in history may lack. */
  unsaid: undefined,
  /** Markers that are prose when no call follows. */
  mentions: [],
  /** What it cannot write inside a string value, having no escape for it. */
  unwritable: /(?!)/,
  /** Its values carry no types at any depth. */
  untyped: false,
  callId: (_name, n) => `call0000${n}`,
}
const BOTH = ['reasoning', 'content']
const tagged = { mentions: ['<tool_call>'] }
const deepseek = {
  on: { thinking: true },
  off: { thinking: false },
  tokens: { bos_token: '<｜begin▁of▁sentence｜>', eos_token: '<｜end▁of▁sentence｜>' },
}
const kimi = { on: { thinking: true }, off: { thinking: false }, callId: (name, n) => `functions.${name}:${n}` }

const KNOWN = {
  'DeepSeek-R1': { ...deepseek, reasoning: false, argumentsAsText: true, unsaid: '<think>\n' },
  'DeepSeek-V3.1': { ...deepseek, reasoning: false },
  'DeepSeek-V3.2': { ...deepseek, unsaid: '<think></think>' },
  'DeepSeek-V4-Flash-0731': deepseek,
  'DeepSeek-V4.1-Flash': deepseek,
  'gemma-4-31B-it': {
    tokens: { bos_token: '<bos>', eos_token: '<eos>' },
    trims: ['content'],
    contentAfterCalls: true,
    unsaid: '<|channel>thought\n<channel|>',
    unwritable: /<\|"\|>/,
  },
  'GLM-4.5': { ...tagged, trims: BOTH },
  'GLM-4.7-Flash': { ...tagged, trims: BOTH },
  'GLM-5.2': { ...tagged, trims: ['content'] },
  'gpt-oss-120b': { on: { reasoning_effort: 'high' }, reasoning: 'thinking', maxCalls: 1, contentBesideCalls: false },
  Inkling: { on: { reasoning_effort: 0.35 }, off: { reasoning_effort: 'none' } },
  'Inkling-2-Mini': { on: { reasoning_effort: 'high' }, off: { reasoning_effort: 'none' } },
  'Kimi-K2-Thinking': { ...kimi, mutatesLists: true, reasonsOnlyWithCalls: true },
  'Kimi-K2.5': { ...kimi, reasonsOnlyWithCalls: true },
  'Kimi-K3': kimi,
  'Llama-3.1-8B-Instruct': {
    tokens: { bos_token: '<|begin_of_text|>', eos_token: '<|eot_id|>' },
    reasoning: false,
    trims: ['content'],
    maxCalls: 1,
    contentBesideCalls: false,
  },
  'MiniMax-M2': { unsaid: '<think>\n', mentions: ['<minimax:tool_call>'] },
  'MiniMax-M3': {
    on: { thinking_mode: 'enabled' },
    off: { thinking_mode: 'disabled' },
    unwritable: /\]<\]minimax\[>\[/,
    untyped: true,
  },
  'Ministral-3-14B-Reasoning-2512': { reasoning: 'block' },
  'Mistral-Nemo-Instruct-2407': { reasoning: false, contentBesideCalls: false },
  'LFM2.5-8B-A1B': { reasoning: 'thinking', unwritable: /['\\]/ },
  'Qwen2.5-7B-Instruct': { ...tagged, reasoning: false },
  Qwen3: tagged,
  'Qwen3-Coder': { ...tagged, reasoning: false, trimsBesideCalls: true },
  'Qwen3.8': { ...tagged, trims: BOTH },
  'Seed-OSS-36B-Instruct': { on: { thinking_budget: 3000 }, off: {}, trims: BOTH, mentions: ['<seed:tool_call>'] },
}

/** Every template in the shared folder. Each is named FORMAT--MODEL.jinja. */
export function readTemplates(shared) {
  const folder = join(shared, 'templates')
  const files = readdirSync(folder).filter((file) => file.endsWith('.jinja'))
  if (files.length < Object.keys(KNOWN).length) throw new Error(`${folder} holds only ${files.length} templates`)
  return files.map((file) => {
    const [format, name] = file.replace(/\.jinja$/, '').split('--')
    if (!KNOWN[name]) throw new Error(`Describe ${file} in checks/round-trip/templates.mjs`)
    const path = join(folder, file)
    return { ...DEFAULTS, ...KNOWN[name], format, name, path, source: readFileSync(path, 'utf8') }
  })
}

/** An OpenAI conversation as a job for render.py, spelled as the template wants it. */
export function renderJob({ path, tokens, argumentsAsText, mutatesLists, reasoning: slot }, conversation, variables) {
  const messages = conversation.map(({ reasoning_content: thinking, ...given }) => {
    const message = { ...given, content: given.content ?? '' }
    if (!thinking || !slot) return message
    if (slot !== 'block') return { ...message, [slot]: thinking }
    return {
      ...message,
      content: [
        { type: 'thinking', thinking },
        { type: 'text', text: message.content },
      ],
    }
  })
  return { path, argumentsAsText, mutatesLists, messages, variables: { ...tokens, ...variables } }
}
