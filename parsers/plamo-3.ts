import { json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { ENABLE_THINKING } from './shared.ts'

const begin = (part: string): string => `<|plamo:begin_${part}:plamo|>`
const end = (part: string): string => `<|plamo:end_${part}:plamo|>`
const JSON_FOLLOWS = '<|plamo:constrain|>json<|plamo:msg|>'

/** PLaMo 3: every part has a pair of long markers, written ⟨part and part⟩ here.
 *    …think⟩…⟨tool_requests ⟨tool_request ⟨tool_name f tool_name⟩ ⟨tool_arguments <|plamo:constrain|>json<|plamo:msg|>{"n": 3}… */
export const plamo3 = defineFormat({
  id: 'plamo-3',
  turn: '<|plamo:tag|>assistant<|plamo:msg|>',
  stops: ['<|plamo:tag|>', '<|plamo:eos|>'],
  newTurn: ['<|plamo:tag|>'],
  controls: ['<|plamo:msg|>', '<|plamo:constrain|>'],
  reserved: ['<|plamo:begin_', '<|plamo:end_'],
  startsIn: 'reasoning',
  reasoning: { open: begin('think'), close: end('think') },
  section: { open: begin('tool_requests'), close: end('tool_requests') },
  call: {
    open: `${begin('tool_request')}${begin('tool_name')}{name}${end('tool_name')}${begin('tool_arguments')}${JSON_FOLLOWS}`,
    close: end('tool_arguments') + end('tool_request'),
    body: json(),
  },
  thinking: { ...ENABLE_THINKING, opensAfter: ['user', 'tool'] },
  request: { specialMarkers: true },
})
