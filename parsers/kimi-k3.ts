import { json, tagged } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import type { Pair } from '../src/scan/index.ts'

const element = (name: string, attributes = ''): Pair => ({
  open: `<|open|>${name}${attributes}<|sep|>`,
  close: `<|close|>${name}<|sep|>`,
})

const tools = element('tools')
const call = element('call', ' tool="{name}" index="{index}"')
const rawJson = element('json', ' type="object"')

/** Kimi K3: every tag is three tokens, and each value states its type.
 *    …<|close|>think<|sep|><|open|>response<|sep|>…<|close|>response<|sep|><|open|>tools<|sep|>
 *    <|open|>call tool="f" index="1"<|sep|><|open|>argument key="n" type="number"<|sep|>3<|close|>argument<|sep|>… */
export const kimiK3 = defineFormat({
  id: 'kimi-k3',
  aliases: ['kimi_k31'],
  turn: '<|open|>message role="assistant"<|sep|>',
  stops: ['<|end_of_msg|>'],
  end: '<|close|>message<|sep|>',
  newTurn: ['<|open|>message{any}<|sep|>'],
  controls: [
    '<|open|>',
    '<|close|>',
    '<|sep|>',
    '<|open|>{any}<|sep|>',
    '<|close|>{any}<|sep|>',
    '<|close|>message',
    '<|close|>tools',
  ],
  startsIn: 'reasoning',
  reasoning: { ...element('think'), bent: { close: ['<|close|>think'] } },
  content: { ...element('response'), bent: { open: ['<|open|>response'], close: ['<|close|>response'] } },
  escapes: { '&': '&amp;', '"': '&quot;' },
  section: tools,
  call: {
    ...call,
    bent: { open: ['<|open|>call{any}<|sep|>'] },
    body: tagged({
      ...element('argument', ' key="{key}" type="{type}"'),
      types: { string: 'string' },
    }),
  },
  otherCalls: [
    { section: tools, call: { open: call.open + rawJson.open, close: rawJson.close + call.close, body: json() } },
  ],
  thinking: {
    toggles: { thinking: [false, true] },
    effort: { variable: 'thinking_effort', levels: ['low', 'high', 'max'] },
  },
  request: {
    specialMarkers: true,
    alwaysTagged: ['named'],
    variables: ['tool_choice', 'response_format'],
  },
})
