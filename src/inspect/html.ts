import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { isBuiltIn, storedOptions } from '../catalog/stored.ts'
import type { Case } from '../transcripts/case.ts'
import { type Timeline, type TimelineInput, timelineOf } from './timeline.ts'

/** A turn as the page holds it. */
export interface PageTurn extends TimelineInput {
  id: string
  /** Only for a user's format that holds a function, which the page's parser does not have. */
  timeline?: Timeline
}

/** One HTML page that shows the cases and runs the real parser. It loads nothing, and its policy lets it send nothing. */
export async function inspectorPage(cases: readonly Case[]): Promise<string> {
  const built = (name: string) => readFile(new URL(`./page/${name}`, import.meta.url), 'utf8')
  const [markup, style, script] = await Promise.all([built('body.html'), built('bundle.css'), built('bundle.js')])
  const hash = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`
  // With no `<` in it, nothing that a model wrote can close the element.
  const data = JSON.stringify(cases.map(toPageTurn)).replaceAll('<', '\\u003c')
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${hash(style)}; script-src ${hash(script)}">
<title>unbraid inspect</title>
<style>${style}</style>
</head>
<body>
${markup}
<script id="turns" type="application/json">${data}</script>
<script>${script}</script>
</body>
</html>
`
}

function toPageTurn(turn: Case): PageTurn {
  const { id, options, text, chunks, finishReason } = turn
  const stored = storedOptions(options)
  const isKnown = isBuiltIn(options.format) || typeof stored.format === 'object'
  return { id, options: stored, text, chunks, finishReason, timeline: isKnown ? undefined : timelineOf(turn) }
}
