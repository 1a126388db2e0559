/** Spellings that many families share. */
import { type Body, type EnvelopeOptions, envelope, tagged } from '../src/bodies/index.ts'
import type { Call, CallSyntax } from '../src/format/index.ts'

export const CHATML_TURNS = {
  turn: '<|im_start|>assistant',
  stops: ['<|im_end|>', '<|endoftext|>'],
  newTurn: ['<|im_start|>'],
  controls: ['<|im_start|>'],
}

export const LLAMA_TURNS = {
  turn: '<|start_header_id|>assistant<|end_header_id|>',
  stops: ['<|eot_id|>', '<|eom_id|>', '<|end_of_text|>'],
  newTurn: ['<|start_header_id|>', '<|begin_of_text|>'],
  controls: ['<|start_header_id|>', '<|end_header_id|>', '<|begin_of_text|>'],
}

export const THINK = { open: '<think>\n', close: '\n</think>\n\n' }

export const ENABLE_THINKING = { toggles: { enable_thinking: [false, true] } } as const

/** A JSON array of calls between two markers. */
export const arrayOfCalls = (open: string, close: string, options?: EnvelopeOptions): CallSyntax => ({
  section: { open: `${open}[`, close: `]${close}` },
  call: { separator: options?.indented ? ',' : ', ', open: '', close: '', body: envelope(options) },
})

/** A JSON object on a line between two markers. */
export const objectBetween = (open: string, close: string, options?: EnvelopeOptions): Call => ({
  before: '\n',
  separator: '\n',
  open: `${open}\n`,
  close: `\n${close}`,
  body: envelope(options),
})

/** Arguments as a key's element and then a value's. `gap` stands after each. */
export const keysAndValues = (key: string, value: string, gap = ''): Body<'tagged'> =>
  tagged({ open: `<${key}>{key}</${key}>${gap}<${value}>`, close: `</${value}>`, separator: gap })
