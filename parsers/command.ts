import { defineFormat } from '../src/format/index.ts'
import { arrayOfCalls } from './shared.ts'

const RESPONSE = { open: '<|START_RESPONSE|>', close: '<|END_RESPONSE|>' }
const TEXT = { open: '<|START_TEXT|>', close: '<|END_TEXT|>' }
const KEYS = { name: 'tool_name', arguments: 'parameters', indented: true }

const turns = {
  turn: '<|CHATBOT_TOKEN|>',
  stops: ['<|END_OF_TURN_TOKEN|>', '<EOS_TOKEN>'],
  newTurn: ['<|START_OF_TURN_TOKEN|>'],
  controls: ['<|START_OF_TURN_TOKEN|>', '<|CHATBOT_TOKEN|>', '<|USER_TOKEN|>', '<|SYSTEM_TOKEN|>'],
}

/** Cohere's Command R7B and A: a turn ends with an answer or with a list of calls.
 *    <|START_THINKING|>…<|END_THINKING|><|START_RESPONSE|>…<|END_RESPONSE|>
 *    <|START_ACTION|>[\n    {"tool_call_id": "0", "tool_name": "f", "parameters": {"n": 3}}\n]<|END_ACTION|> */
export const command = defineFormat({
  ...turns,
  id: 'command',
  aliases: ['cohere', 'cohere_command3'],
  controls: [
    ...turns.controls,
    ...['THINKING', 'RESPONSE', 'TEXT', 'ACTION'].flatMap((part) => [`<|START_${part}|>`, `<|END_${part}|>`]),
  ],
  reasoning: { open: '<|START_THINKING|>', close: '<|END_THINKING|>' },
  content: { ...RESPONSE, also: { open: [TEXT.open], close: [TEXT.close] }, calls: 'instead' },
  ...arrayOfCalls('<|START_ACTION|>', '<|END_ACTION|>', { ...KEYS, id: 'tool_call_id' }),
  thinking: { toggles: { reasoning: [false, true], enable_thinking: [false, true] } },
  request: { specialMarkers: true },
})

/** From Command A+ and North on, the answer has other markers, and the prompt opens reasoning. */
export const command4 = defineFormat({
  ...command,
  variant: 'command-4',
  aliases: ['cohere_command4'],
  startsIn: 'reasoning',
  content: { ...TEXT, also: { open: [RESPONSE.open], close: [RESPONSE.close] }, calls: 'instead' },
  thinking: { toggles: { reasoning: [false, true] }, opensAfter: ['user', 'tool'] },
})

/** Command R and R+ had no tokens for it: Action:\n```json\n[{"tool_name": "f", "parameters": {"n": 3}}]``` */
export const commandR = defineFormat({
  ...turns,
  id: 'command',
  variant: 'command-r',
  ...arrayOfCalls('', '', KEYS),
  section: {
    open: 'Action:\n```json\n[',
    close: ']\n```',
    also: { open: ['Action: ```json\n['], close: [']```'] },
  },
})
