// scripts.mjs FOLDER: writes what the scripted models are to say. They have Qwen3's template.
import { cpSync, writeFileSync } from 'node:fs'
import { loadModel } from 'unbraid/tokens'
import { ANSWERING, CALLING, QWEN } from './common.mjs'

const [folder] = process.argv.slice(2)
const { encode, chatTemplate } = await loadModel(QWEN)
const [[header], [result]] = ['<|im_start|>', '<tool_response>'].map(encode)
const turns = [CALLING, ANSWERING].map((text) => encode(`<|im_start|>assistant\n${text}<|im_end|>`))
cpSync(QWEN, `${folder}/scripted`, { recursive: true })
writeFileSync(`${folder}/onnx.json`, JSON.stringify({ header, result, turns }))

const markers = ['<think>', '</think>', '<tool_call>', '</tool_call>']
const call = ['<tool_call>', '\n{"name": "weather", ', '"arguments": {"city": "Paris"}}\n', '</tool_call>']
const scripts = [['<think>', '\nI need the weather.\n', '</think>', '\n\n', ...call]]
const controls = ['<|im_start|>', '<|im_end|>']
writeFileSync(
  `${folder}/gguf.json`,
  JSON.stringify({ template: chatTemplate, scripts, markers, controls, eos: '<|im_end|>' }),
)
