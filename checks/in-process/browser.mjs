// In Chromium: `generate` in a page and in a worker, and the example of WebLLM.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { after, test } from 'node:test'
import { joinChunks } from 'unbraid'
import { ANSWER, ANSWERING, CALLING, inProject, QWEN } from './common.mjs'

const require = createRequire(import.meta.resolve('unbraid/package.json'))
const { build } = require('esbuild')
const { chromium } = require('playwright-core')

/** As a web app would, which fails on any `node:` import. */
async function bundle(path, more) {
  const options = { entryPoints: [inProject(path)], bundle: true, platform: 'browser', format: 'esm', write: false }
  return (await build({ ...options, ...more })).outputFiles[0].text
}

const TEMPLATE = `{{ tools | tojson }}{% for m in messages %}<|open|>{{ m.role }}
{% if m.reasoning_content %}<mull>{{ m.reasoning_content }}</mull>{% endif %}{{ m.content }}
{%- for c in m.tool_calls or [] %}<use>{{ c.function.name }}<with>{{ c.function.arguments | tojson }}</use>{% endfor -%}
<|shut|>{% endfor %}{% if add_generation_prompt %}<|open|>assistant{{ '\\n' }}{% endif %}`
const alias = {
  '@mlc-ai/web-llm': inProject('web-llm-stand-in.mjs'),
  'real-web-llm': inProject('node_modules/@mlc-ai/web-llm/lib/index.js'),
}
const FILES = {
  '/page.js': await bundle('page.mjs'),
  '/web-llm.js': await bundle('in-process/web-llm.js', { alias, external: ['url', 'module', 'node:*'] }),
  '/turns.json': JSON.stringify([CALLING, ANSWERING]),
  '/made-up/tokenizer.json': readFileSync(`${QWEN}/tokenizer.json`),
  '/made-up/chat_template.jinja': TEMPLATE,
  '/qwen/resolve/main/tokenizer.json': readFileSync(`${QWEN}/tokenizer.json`),
  '/qwen/resolve/main/tokenizer_config.json': readFileSync(`${QWEN}/tokenizer_config.json`),
}

// As the server of a one-page app does, it answers with the page for any file that it lacks.
const server = createServer(({ url }, response) => {
  const type = url.endsWith('.js') ? 'text/javascript' : url in FILES ? 'text/plain' : 'text/html'
  response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(FILES[url] ?? '<!doctype html>')
})
await once(server.listen(0, '127.0.0.1'), 'listening')
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM })
after(() => Promise.all([browser.close(), server.close()]))

async function open() {
  const page = await browser.newPage()
  await page.goto(`http://127.0.0.1:${server.address().port}/`)
  return page
}

for (const place of ['page', 'worker']) {
  test(`a ${place} learns a format and streams a call`, async () => {
    const run = (place) =>
      new Promise((resolve, reject) => {
        const source = place === 'worker' ? new Worker('/page.js', { type: 'module' }) : window
        source.onmessage = ({ data }) => resolve(data)
        source.onerror = ({ message }) => reject(new Error(message))
        if (place === 'page') import('/page.js').catch(reject)
      })
    const { format, reads } = await (await open()).evaluate(run, place)
    const chunks = [...reads.join('').matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json))
    const { reasoning_content, tool_calls } = await joinChunks(chunks)
    assert.match(format, /^learned/)
    assert.deepEqual(
      [reasoning_content, tool_calls[0].function],
      ['Où? 🌊', { name: 'weather', arguments: '{"city": "Zürich"}' }],
    )
    assert.ok(reads.filter((read) => read.includes('"arguments"')).length > 2)
  })
}

test('the example of WebLLM runs its loop', async () => {
  const run = async () => {
    const lines = []
    console.log = (line) => lines.push(line)
    await import('/web-llm.js')
    return lines
  }
  assert.deepEqual(await (await open()).evaluate(run), ['Call: weather Paris', `Answer: ${ANSWER}`])
})
