import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

const MODEL = '<|message_model|>'
const THINKING = '<|content_thinking|>'
const TEXT = '<|content_text|>'
const TOOL_JSON = '<|content_invoke_tool_json|>'
const OTHER_KINDS = [
  '<|content_invoke_tool_text|>',
  '<|content_tool_error|>',
  '<|content_xml|>',
  '<|content_invoke_tool|>',
]
const END = '<|end_message|>'

/** Inkling: a list of blocks in any order, each with a kind. The first may lack its opener.
 *    <|content_thinking|>…<|end_message|><|message_model|>f<|content_invoke_tool_json|>{"name":"f","args":{"n":3}}<|end_message|> */
export const inkling = defineFormat({
  id: 'inkling',
  aliases: ['inkling2', 'tml_v0'],
  turn: MODEL,
  stops: ['<|content_model_end_sampling|>', '<|endoftext|>'],
  newTurn: ['<|message_user|>', '<|message_system|>', '<|message_tool|>', `<|content_model_end_sampling|>${MODEL}`],
  controls: [
    ...[MODEL, THINKING, TEXT, TOOL_JSON, END, ...OTHER_KINDS],
    ...['message_user', 'message_system', 'message_tool', 'begin_of_text', 'model_trigger_generation'].map(
      (name) => `<|${name}|>`,
    ),
    ...['content_image', 'content_audio_input', 'audio_end'].map((name) => `<|${name}|>`),
  ],
  messages: {
    open: MODEL,
    terminators: [THINKING, TEXT, TOOL_JSON, ...OTHER_KINDS],
    close: [END],
    header: { kinds: { [THINKING]: 'reasoning', [TEXT]: 'content', [TOOL_JSON]: 'call' } },
  },
  reasoning: { open: THINKING, close: END },
  content: { open: TEXT, close: END },
  call: { open: `{name}${TOOL_JSON}`, close: END, body: envelope({ arguments: 'args', compact: true }) },
  thinking: { effort: { variable: 'reasoning_effort', levels: ['none', 'minimal', 'low', 'medium', 'high', 'max'] } },
  request: { stops: [200006], specialMarkers: true, sortsKeys: 'by-code' },
})
