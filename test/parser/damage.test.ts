// One marker of a right turn is forgotten or doubled, at each place in turn.
import { expect } from 'vitest'
import { mainFormats } from '../../parsers/index.ts'
import { inEach, marked, read, run, spell } from './support.ts'

const toolCalls = [run({ text: 'alpha', count: 12 }), run({ path: 'beta' })]

function* damaged(format, replace) {
  const text = spell(format, { reasoning: 'gamma', content: marked.includes(format) ? 'delta' : '', toolCalls })
  for (const marker of format.markers) {
    for (let at = text.indexOf(marker); at >= 0; at = text.indexOf(marker, at + 1))
      yield text.slice(0, at) + replace(marker) + text.slice(at + marker.length)
  }
}

for (const [slip, replace] of Object.entries({ forgotten: () => '', doubled: (marker) => marker + marker })) {
  inEach(mainFormats, `a ${slip} marker loses no text`, (format) => {
    for (const text of damaged(format, replace)) {
      const message = JSON.stringify(read(format, text))
      const lost = text.match(/alpha|beta|gamma|delta/g).filter((word) => !message.includes(word))
      expect.soft(lost, text).toEqual([])
    }
  })

  inEach(mainFormats, `a ${slip} marker gives no strange name, missing key or broken JSON in silence`, (format) => {
    for (const text of damaged(format, replace)) {
      const message = read(format, text)
      if (message.diagnostics.length > 0) continue
      // Where the next opener is damaged, a closer is data, and so the first value takes in the second.
      for (const { name, arguments: json } of message.toolCalls)
        expect.soft(`${name}(${Object.keys(JSON.parse(json))})`, text).toMatch(/^run\((text|text,count|path)\)$/)
    }
  })
}
