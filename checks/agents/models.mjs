/** The models, each with its real template. Their turns are spelled as in the check of real engines. */
import { join } from 'node:path'
import { gptOss, mistral, qwen38 } from '../engines/families.mjs'

/** `placeThought` puts earlier reasoning where the template reads it, as the engine's renderer for that family does. */
const MODELS = {
  'qwen3.8': { ...qwen38, file: 'qwen3-coder--Qwen3.8', stop: /<\|im_end\|>$/, placeThought: (message) => message },
  'gpt-oss': {
    ...gptOss,
    file: 'harmony--gpt-oss-120b',
    stop: /<\|(call|return)\|>$/,
    placeThought: (message) =>
      message.reasoning && !message.content ? { ...message, thinking: message.reasoning } : message,
  },
  ministral: {
    ...mistral,
    file: 'mistral--Ministral-3-14B-Reasoning-2512',
    tokens: { bos_token: '<s>', eos_token: '</s>' },
    stop: /<\/s>$/,
    placeThought({ reasoning: thinking, ...message }) {
      const said = { type: 'text', text: message.content }
      return thinking ? { ...message, content: [{ type: 'thinking', thinking }, said] } : message
    },
  },
}

export function modelsIn(shared) {
  return Object.entries(MODELS).map(([id, model]) => ({
    ...model,
    id,
    template: join(shared, 'templates', `${model.file}.jinja`),
    write(prompt, { thought, text = '', call }) {
      const [opening] = model.thinks.test(prompt) ? model.think(thought) : ['']
      return opening + [model.say(text, call ? [call] : [])].flat()[0]
    },
  }))
}
