import { envelope, json, keywords } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'

export const bareJson = { separator: '; ', open: '', close: '', body: envelope({ arguments: 'parameters' }) }

/** Llama 3.1 to 3.3: the usual call has no marker, so only a declared name tells it from a JSON answer.
 *    {"name": "f", "parameters": {"n": 3}}<|eot_id|> */
export const llama3 = defineFormat({
  id: 'llama-3',
  aliases: ['llama', 'llama3_json', 'llama4_json'],
  turn: '<|start_header_id|>assistant<|end_header_id|>',
  stops: ['<|eot_id|>', '<|eom_id|>', '<|end_of_text|>'],
  newTurn: ['<|start_header_id|>', '<|begin_of_text|>'],
  controls: ['<|python_tag|>', '<|start_header_id|>', '<|end_header_id|>', '<|begin_of_text|>'],
  call: bareJson,
  otherCalls: [
    { call: { ...bareJson, open: '<|python_tag|>' } },
    { call: { open: '<|python_tag|>{name}.call', close: '', body: keywords() } },
    { call: { open: '<function={name}>', close: '</function>', body: json() } },
  ],
  request: { specialMarkers: true },
})
