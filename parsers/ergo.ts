import { envelope } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

/** Ergo: every marker is a numbered control token, and the prompt opens reasoning.
 *    …<ctrl2>…<ctrl3>{"name":"f","arguments":{"n":3}}<ctrl4><ctrl100> */
export const ergo = defineFormat({
  id: 'ergo',
  turn: 'Assistant<ctrl0>',
  stops: ['<ctrl100>'],
  newTurn: ['User<ctrl0>', 'System<ctrl0>', 'Tool<ctrl0>'],
  controls: ['<ctrl0>', '<ctrl1>', '<ctrl2>', '<ctrl3>', '<ctrl4>'],
  startsIn: 'reasoning',
  reasoning: { open: '<ctrl1>', close: '<ctrl2>' },
  call: { open: '<ctrl3>', close: '<ctrl4>', body: envelope({ compact: true }) },
  thinking: { toggles: { thinking: [false, true], enable_thinking: [false, true] }, opensAfter: ['user', 'tool'] },
  request: { specialMarkers: true },
})
