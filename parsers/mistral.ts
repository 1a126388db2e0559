import { envelope, json } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Mistral: a call has no closer, and ends with its JSON. Tokenizers before v11 write one array of calls instead.
 *    [THINK]…[/THINK]…[TOOL_CALLS]f[ARGS]{"n": 3}</s>
 *    [TOOL_CALLS][{"name": "f", "arguments": {"n": 3}, "id": "abcdefgh1"}]</s> */
export const mistral = defineFormat({
  id: 'mistral',
  aliases: ['mistral_v13', 'ministral'],
  turn: ['[/INST]', '[/TOOL_RESULTS]'],
  stops: ['</s>'],
  newTurn: ['<s>', '[INST]', '[TOOL_RESULTS]', '[AVAILABLE_TOOLS]', '[SYSTEM_PROMPT]'],
  controls: ['[THINK]', '[/THINK]', '[TOOL_CALLS]', '[ARGS]', '[CALL_ID]'],
  reasoning: { open: '[THINK]', close: '[/THINK]', also: { open: ['<think>'], close: ['</think>'] } },
  call: {
    open: '[TOOL_CALLS]{name}[ARGS]',
    close: '',
    also: { open: ['[TOOL_CALLS]{name}[CALL_ID]{id}[ARGS]'] },
    bent: { open: ['[TOOL_CALLS]{name}'] },
    body: json(),
  },
  otherCalls: [
    {
      section: { open: '[TOOL_CALLS][', close: ']', bent: { open: ['[TOOL_CALLS][ ['], close: ['] ]'] } },
      call: { separator: ', ', open: '', close: '', body: envelope() },
    },
  ],
  // The maker's validator refuses a history with any other shape of id.
  callId: '{unique:9}',
  thinking: { toggles: { reasoning_effort: ['none', 'high'] } },
  request: { specialMarkers: true },
})
