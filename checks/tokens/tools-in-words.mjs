// In each real template that lacks tools, calls or results, a whole tool loop reaches the prompt and reads back.
// Usage: node checks/tokens/tools-in-words.mjs SHARED
import assert from 'node:assert/strict'
import { adjustRequest, parse, promptRequest } from 'unbraid'
import { createRenderer, learnFormat } from 'unbraid/tokens'
import { conversationsFor } from './conversations.mjs'
import { readModels } from './models.mjs'

const { templates, tools } = readModels(process.argv[2])

function checkLoop(template, { renderPrompt }, options) {
  const loop = conversationsFor(template, tools)['parallel calls']
  for (const system of [[], [{ role: 'system', content: 'Text0' }]]) {
    const request = { ...loop, model: 'unheard-of', messages: [...system, ...loop.messages] }
    const promptOf = (messages) => renderPrompt(promptRequest({ ...request, messages }, options))
    const [first, second] = [request.messages.slice(0, system.length + 1), request.messages].map(promptOf)
    for (const word of [
      ...system.map(({ content }) => content),
      'book_berth',
      'Text1',
      'Value1',
      'Value2',
      'Result1',
      'Result2',
    ])
      assert.ok(second.includes(word), `${word} is not in the prompt`)
    assert.ok(second.startsWith(first.slice(0, first.indexOf('Text1'))), 'the prefix changes')

    const { parserOptions, warnings } = adjustRequest(request, options)
    assert.ok(warnings.some(({ code }) => code === 'words-added'))
    const example = /in exactly this form:\n\n(.*?)\n\nEnd your turn/s.exec(first)?.[1]
    if (example === undefined) continue
    const { toolCalls } = parse(example.replace('tool_name', 'get_tide'), { ...parserOptions, startsIn: 'content' })
    assert.deepEqual(
      toolCalls.map((call) => [call.name, JSON.parse(call.arguments)]),
      [['get_tide', { parameter_name: 'value' }]],
    )
  }
}

let lacking = 0
for (const template of templates) {
  const { file, source: chatTemplate, tokens } = template
  const renderer = createRenderer(chatTemplate, tokens)
  const { templateLacks } = renderer
  try {
    if (!templateLacks.some((gap) => ['tools', 'calls', 'results'].includes(gap))) {
      const request = conversationsFor(template, tools)['second question']
      const { warnings } = adjustRequest(request, { format: 'qwen3', chatTemplate })
      assert.ok(
        !warnings.some(({ message }) => message.includes('cannot write')),
        'its source shows a gap that it does not have',
      )
      continue
    }
    lacking++
    const format = learnFormat(chatTemplate, tokens) ?? (templateLacks.includes('tools') ? undefined : 'qwen3')
    checkLoop(template, renderer, { format, templateLacks })
    checkLoop(template, renderer, { format, chatTemplate })
    if (templateLacks.includes('tools')) checkLoop(template, renderer, { chatTemplate })
  } catch (error) {
    console.log(`${file}, which lacks [${templateLacks}]: ${error.message}`)
    process.exitCode = 1
  }
}
assert.ok(lacking > 0)
console.log(`Tools in words: ${lacking} of ${templates.length} templates need them`)
