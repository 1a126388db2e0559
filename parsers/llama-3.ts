import { envelope, json, keywords } from '../src/bodies/index.ts'
import { defineFormat } from '../src/format/index.ts'
import { LLAMA_TURNS } from './shared.ts'

/** A call that is only a JSON object. */
export const bareJson = { separator: '; ', open: '', close: '', body: envelope({ arguments: 'parameters' }) }
const functionTag = { open: '<function={name}>', close: '</function>', body: json() }

/** Llama 3.1 to 3.3: the usual call has no marker, so only a declared name tells it from a JSON answer.
 *    {"name": "f", "parameters": {"n": 3}}<|eot_id|> */
export const llama3 = defineFormat({
  id: 'llama-3',
  aliases: ['llama', 'llama3_json', 'llama4_json'],
  ...LLAMA_TURNS,
  controls: ['<|python_tag|>', ...LLAMA_TURNS.controls],
  call: bareJson,
  otherCalls: [
    { call: { ...bareJson, open: '<|python_tag|>' } },
    { call: { open: '<|python_tag|>{name}.call', close: '', body: keywords() } },
    { call: functionTag },
  ],
  request: { specialMarkers: true },
})

/** Functionary 3.1 and Kanana 1.5 always put the name in a tag: `<function=f>{"n": 3}</function>`. */
export const functionary31 = defineFormat({
  ...llama3,
  variant: 'functionary-3.1',
  aliases: ['kanana'],
  call: functionTag,
  otherCalls: [],
})
