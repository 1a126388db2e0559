import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The templates of SHARED/models whose file names match a pattern, and the tools that go with them. */
export function readModels(shared, pattern = '') {
  const read = (...path) => readFileSync(join(shared, 'models', ...path), 'utf8')
  const lines = read('index.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  const templates = lines
    .filter(({ file }) => new RegExp(pattern).test(file))
    .map(({ file, bos_token, eos_token, chat_template_kwargs, chat_template_kwargs_off }) => ({
      file,
      path: join(shared, 'models', 'templates', file),
      source: read('templates', file),
      tokens: { bos_token: bos_token ?? '', eos_token: eos_token ?? '' },
      on: chat_template_kwargs ?? {},
      off: chat_template_kwargs_off ?? { enable_thinking: false },
    }))
  if (templates.length === 0) throw new Error(`${shared}/models holds no such template`)
  return { templates, tools: JSON.parse(read('tools.json')) }
}
