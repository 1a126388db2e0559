/** Retakes the pictures in docs/: node checks/inspect/picture.mjs */
import { browser, inspect } from './browser.mjs'

const properties = { port: { type: 'string' }, days: { type: 'integer' } }
const text = `They sail from Brest on Saturday, so I need two days of tides.
</think>

Let me look up the tide table.

<tool_call>
<function=get_tide>
<parameter=port>
Brest
<parameter=days>
2
</parameter>
</function>
</tool_call><|im_end|>`
const turn = {
  id: 'a-forgotten-closer',
  format: 'qwen3-coder',
  startsIn: 'reasoning',
  tools: [{ type: 'function', function: { name: 'get_tide', parameters: { type: 'object', properties } } }],
  chunks: text.match(/<\/?(?:think|tool_call)>|<\|im_end\|>|<\/?|[ =_]?[a-z]+|[>.]?\n+|./gi),
}

for (const colorScheme of ['light', 'dark']) {
  const { page } = await inspect([turn], {
    colorScheme,
    viewport: { width: 1120, height: 600 },
    deviceScaleFactor: 1.5,
  })
  await page.locator('#step').fill(String(turn.chunks.length - 4))
  await page.locator('#step').blur()
  await page.screenshot({ path: `docs/inspect-${colorScheme}.png`, fullPage: true })
}
await browser.close()
