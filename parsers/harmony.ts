import { json } from '../src/bodies/index.ts'
import { defineFormat, type Route } from '../src/format/index.ts'

const CHANNELS = ['analysis', 'commentary', 'final']
const WORDS = ['assistant', ...CHANNELS]
/** What a header is made of, so that the rest of one that never ends can be told apart as text. */
const FIELDS = /^(?:\s*(?:<\|\w+\|>|(?:assistant|analysis|commentary|final|json)\b|to=[^\s<{]*))*\s?/

function mayBeHeader(text: string): boolean {
  if (text.includes('<|')) return true
  const rest = text.slice(FIELDS.exec(text)?.[0].length).trimStart()
  return [...WORDS, 'to=', 'json'].some((word) => word.startsWith(rest))
}

function route(header: string, terminator: string): Route {
  const fields = terminator ? header : (FIELDS.exec(header)?.[0] ?? '')
  const rest = header.slice(fields.length)
  const isCutWord =
    fields.includes('<|') && /^\w*$/.test(rest) && [...WORDS, 'to', 'json'].some((word) => word.startsWith(rest))
  const text = fields.includes('<|') || fields.includes('to=') ? (isCutWord ? '' : rest) : terminator ? '' : header
  const problem = text ? 'A message has no <|message|> after its header.' : undefined
  const recipient = /\bto=(?!assistant\b)([^\s<]+)/.exec(fields)?.[1]
  if (recipient) return { kind: 'call', name: recipient.replace(/^functions\./, ''), text, problem }
  const channel = (fields.match(/analysis|commentary|final/g) ?? []).at(-1)
  if (channel || !terminator)
    return { kind: channel === 'analysis' && text !== header ? 'reasoning' : 'content', text, problem }
  return { kind: 'content', problem: `The header ${header} names no known channel.` }
}

const recipient = 'to=functions.{name}'

/** gpt-oss: a list of messages, whose headers name a channel and, for a call, a recipient.
 *    <|channel|>analysis<|message|>…<|end|><|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"n":3}<|call|> */
export const harmony = defineFormat({
  id: 'harmony',
  aliases: ['gpt-oss', 'openai', 'openai_gptoss'],
  models: [{ name: 'gpt-oss', match: /gpt-?oss/ }],
  template: [/<\|channel\|>/, /<\|message\|>/],
  turn: '<|start|>assistant',
  stops: ['<|return|>', '<|call|>', '<|endoftext|>'],
  controls: ['<|start|>', '<|channel|>', '<|constrain|>', '<|message|>', '<|end|>', '<|startoftext|>'],
  messages: {
    open: '<|start|>assistant',
    fields: ['<|channel|>', '<|constrain|>'],
    terminators: ['<|message|>'],
    close: ['<|end|>', '<|call|>', '<|return|>'],
    preamble: '<|channel|>commentary<|message|>',
    mayBeHeader,
    route,
  },
  reasoning: { open: '<|channel|>analysis<|message|>', close: '<|end|>' },
  content: { open: '<|channel|>final<|message|>', close: '<|end|>' },
  call: {
    open: `<|channel|>commentary ${recipient} <|constrain|>json<|message|>`,
    close: '<|call|>',
    also: {
      open: [
        `<|channel|>commentary ${recipient}<|constrain|>json<|message|>`,
        `<|channel|>commentary ${recipient}<|message|>`,
        ` ${recipient}<|channel|>commentary json<|message|>`,
        ` ${recipient}<|channel|>commentary <|constrain|>json<|message|>`,
      ],
    },
    body: json(),
  },
})
