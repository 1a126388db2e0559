import { json } from '../src/bodies/index.ts'
import { defineFormat, type Route } from '../src/format/index.ts'

const CHANNELS = ['analysis', 'commentary', 'final']
const WORDS = ['assistant', ...CHANNELS]
const TOKEN = /<\|(?:start|channel|constrain)\|>/
/** What a header is made of, so that anything else in one can be told apart. */
const FIELDS =
  /^(?:\s*(?:<\|(?:start|channel|constrain)\|>|(?:assistant|analysis|commentary|final|json|code)\b|to=[^\s<{]*))*\s?/

const afterFields = (text: string): string => text.replace(FIELDS, '')
const mayBeField = (text: string): boolean =>
  [...WORDS, 'to=', 'json', 'code'].some((word) => word.startsWith(text.trimStart()))

/** In a header that never ends, what follows the fields is the body. With no marker at all, everything is. */
function bodyIn(header: string): string {
  if (!TOKEN.test(header) && !header.includes('to=')) return header
  const rest = afterFields(header.split(TOKEN).at(-1) ?? '')
  return mayBeField(rest) ? '' : rest
}

function route(header: string, terminator: string): Route {
  const text = terminator ? '' : bodyIn(header)
  const fields = header.slice(0, header.length - text.length)
  const name = /\bto=(?!assistant(?![\w.-]))(?:functions\.)?([^\s<]+)/.exec(fields)?.[1]
  const channel = fields.match(/(?<=(?:^|(?:start|channel)\|>)\s*)(?:analysis|commentary|final)/g)?.at(-1)
  const isBent = text !== '' || !mayBeField(afterFields(fields)) || (terminator ? !name && !channel : name)
  const problem = isBent ? `Read past the bent header ${fields}` : undefined
  return { kind: name ? 'call' : channel === 'analysis' ? 'reasoning' : 'content', name, text, problem }
}

const recipient = 'to=functions.{name}'

/** gpt-oss: a list of messages, whose headers name a channel and, for a call, a recipient.
 *    <|channel|>analysis<|message|>…<|end|><|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"n":3}<|call|> */
export const harmony = defineFormat({
  id: 'harmony',
  aliases: ['gpt-oss', 'openai', 'openai_gptoss'],
  models: [{ name: 'gpt-oss', match: /gpt-?oss/ }],
  template: [/<\|channel\|>/, /^(?!.*<atem:).*<\|message\|>/s],
  turn: '<|start|>assistant',
  stops: ['<|return|>', '<|call|>', '<|endoftext|>'],
  newTurn: ['user', 'system', 'developer', 'tool', 'functions.', 'browser', 'python'].map(
    (author) => `<|start|>${author}`,
  ),
  controls: ['<|start|>', '<|channel|>', '<|constrain|>', '<|message|>', '<|end|>', '<|startoftext|>'],
  messages: {
    open: '<|start|>assistant',
    fields: ['<|channel|>', '<|constrain|>'],
    terminators: ['<|message|>'],
    close: ['<|end|>', '<|call|>', '<|return|>'],
    preamble: '<|channel|>commentary<|message|>',
    mayBeHeader: (text) => TOKEN.test(text) || mayBeField(afterFields(text)),
    route,
  },
  reasoning: { open: '<|channel|>analysis<|message|>', close: '<|end|>' },
  content: {
    open: '<|channel|>final<|message|>',
    close: '<|end|>',
    also: { open: ['<|channel|>final <|constrain|>json<|message|>', '<|channel|>final json<|message|>'] },
  },
  call: {
    open: `<|channel|>commentary ${recipient} <|constrain|>json<|message|>`,
    close: '<|call|>',
    also: {
      open: [
        `<|channel|>commentary ${recipient}<|constrain|>json<|message|>`,
        `<|channel|>commentary ${recipient}<|message|>`,
        `<|channel|>analysis ${recipient} code<|message|>`,
        ` ${recipient}<|channel|>commentary json<|message|>`,
        ` ${recipient}<|channel|>commentary <|constrain|>json<|message|>`,
      ],
    },
    body: json(),
  },
  thinking: { effort: { variable: 'reasoning_effort', levels: ['low', 'medium', 'high'] } },
  request: { stops: [200002, 200012], completionsOn: ['vllm', 'trtllm', 'llama.cpp'] },
})
