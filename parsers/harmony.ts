import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

const recipient = 'to=functions.{name}'

/** gpt-oss: a list of messages, whose headers name a channel and, for a call, a recipient.
 *    <|channel|>analysis<|message|>…<|end|><|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>{"n":3}<|call|> */
export const harmony = defineFormat({
  id: 'harmony',
  aliases: ['gpt-oss', 'openai', 'openai_gptoss'],
  turn: '<|start|>assistant',
  stops: ['<|return|>', '<|call|>', '<|endoftext|>'],
  newTurn: ['user', 'system', 'developer', 'tool', 'python', '{name}.'].map((author) => `<|start|>${author}`),
  controls: ['<|start|>', '<|channel|>', '<|constrain|>', '<|message|>', '<|end|>', '<|startoftext|>'],
  messages: {
    open: '<|start|>assistant',
    fields: ['<|channel|>', '<|constrain|>'],
    terminators: ['<|message|>'],
    close: ['<|end|>', '<|call|>', '<|return|>'],
    preamble: '<|channel|>commentary<|message|>',
    header: {
      kinds: { analysis: 'reasoning', commentary: 'content', final: 'content' },
      recipient: 'to=',
      namespace: 'functions.',
      ignored: ['json', 'code', 'to=assistant'],
    },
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
  thinking: { effort: { variable: 'reasoning_effort', levels: ['low', 'medium', 'high'] }, earlierIn: 'content' },
  request: {
    stops: [200002, 200012],
    specialMarkers: true,
    builtIntoEngines: true,
    needsDescriptions: true,
  },
})
