// Random histories of the shapes that agents send, in every real template that writes calls, by each way of knowing it.
// Usage: node checks/tokens/histories.mjs SHARED [PATTERN] [COUNT]
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { detectFormat, promptRequest } from 'unbraid'
import { ChatTemplate } from '../../dist/src/tokens/chat-template.js'
import { adaptHistory } from '../../dist/src/tokens/history.js'
import { faultIn, histories, keptBy, TOOLS } from '../../test/history/properties.mjs'
import { readModels } from './models.mjs'

const [shared, pattern = '', count = 20] = process.argv.slice(2)

/** The makers' own templates, whose files are named FORMAT--MODEL. */
const makers = readdirSync(join(shared, 'templates'))
  .filter((file) => file.endsWith('.jinja'))
  .map((file) => ({
    file,
    model: /--(.*)\.jinja/.exec(file)[1],
    source: readFileSync(join(shared, 'templates', file), 'utf8'),
  }))
const templates = [...readModels(shared).templates, ...makers].filter(({ file }) => new RegExp(pattern).test(file))

/** That these drop the text beside calls shows only when they are run. */
const UNREAD = /^(llamacpp-llm-jp-llm-jp-4\.1-8b-thinking|vllm-granite|vllm-mistral3)\./

const tally = new Map()
function note(way, file, fault) {
  const { tried = 0, failed = 0 } = tally.get(way) ?? {}
  tally.set(way, { tried: tried + 1, failed: failed + (fault ? 1 : 0) })
  if (!fault) return
  console.log(`${file}, ${way}: ${fault}`)
  process.exitCode = 1
}

for (const [seed, { file, model, source, tokens }] of templates.entries()) {
  const template = new ChatTemplate(source, tokens ?? {}, 'The template')
  const { templateLacks } = template.abilities
  if (templateLacks.includes('calls')) continue
  const variablesFor = (messages) => template.variablesFor({ messages, tools: TOOLS })
  const others = variablesFor([{ role: 'user', content: 'Hi' }])
  // As an engine renders: each message is respelled, but the history is left as it is.
  const render = (messages) => template.render({ ...others, messages: adaptHistory(messages, template.traits) })
  const keeps = keptBy(render)
  const format = detectFormat({ chatTemplate: source, model }) ?? 'qwen3'
  const by = (options) => ({
    fit: (messages) => promptRequest({ messages, tools: TOOLS }, options).messages,
    render,
    keeps,
  })
  const ways = {
    'by running it': by({ format, templateLacks }),
    'by its source': {
      ...by({ format, chatTemplate: source }),
      keeps: { ...keeps, asides: keeps.asides && !UNREAD.test(file) },
    },
    ...(model && { "by the model's name": by({ model }) }),
    'by the renderer alone': !templateLacks.includes('system') && {
      fit: (messages) => variablesFor(messages).messages,
      render: (messages) => template.render({ ...others, messages }),
      keeps: { ...keeps, asides: keeps.asides && !templateLacks.includes('text-beside-calls') },
    },
  }
  const sampled = fc.sample(histories, { seed, numRuns: Number(count) })
  for (const [way, means] of Object.entries(ways).filter(([, means]) => means)) {
    const failing = sampled
      .filter((history) => faultIn(history, means))
      .sort((a, b) => a.messages.length - b.messages.length)[0]
    const roles = failing?.messages.map(({ role, tool_calls, content }) =>
      tool_calls ? `${content ? 'text+' : ''}${tool_calls.length}calls` : content ? role : 'empty',
    )
    note(way, file, failing && `${faultIn(failing, means).slice(0, 140)} [${roles.join(' ')}]`)
  }
}
for (const [way, { tried, failed }] of tally)
  console.log(`Histories ${way}: ${tried - failed} of ${tried} templates pass`)
if (tally.size === 0) process.exitCode = 1
