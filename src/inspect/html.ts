import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { isBuiltIn, storedOptions } from '../catalog/stored.ts'
import type { Case } from '../transcripts/case.ts'
import { type Advice, readAdvice } from './advice.ts'
import { portableSource } from './own-formats.ts'
import type { Brief, Summary, Verdict } from './summary.ts'
import { type Timeline, type TimelineInput, timelineOf } from './timeline.ts'

/** A turn that is to be shown. */
export interface ShownTurn {
  turn: Case
  brief: Brief
  verdict?: Verdict
}

/** All that was read. */
export interface Survey<Shown = ShownTurn> {
  shown: Shown[]
  summary: Summary
  /** What else the reader must know: turns that were left out, and lines that could not be read. */
  notes: string[]
}

/** A turn as the page holds it. */
export interface PageTurn extends TimelineInput, Omit<ShownTurn, 'turn'> {
  id: string
  /** Its file and line. */
  source?: string
  /** Its format holds a function, and has this index in the page's `ownFormats`. */
  ownFormat?: number
  /** Only if that function cannot run in the page. */
  timeline?: Timeline
}

/** What the page holds besides its turns. */
export interface PageReport extends Omit<Survey, 'shown'> {
  advice: Record<string, Advice>
}

/** One HTML page that shows the turns and runs the real parser. It loads nothing, and its policy lets it send nothing. */
export async function inspectorPage({ shown, summary, notes }: Survey): Promise<string> {
  const built = (name: string) => readFile(new URL(`./page/${name}`, import.meta.url), 'utf8')
  const [markup, style, script] = await Promise.all([built('body.html'), built('bundle.css'), built('bundle.js')])
  const report: PageReport = { summary, notes, advice: await readAdvice() }
  const { turns, sources } = pageTurnsOf(shown)
  // The parser of HTML reads a CR as a line feed, which would spoil the hash.
  const formats = `var ownFormats = [${sources}]`.replace(/<(?=\/script|!--)/gi, '\\x3c').replace(/\r\n?/g, '\n')
  const hash = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`
  // With no `<` in it, nothing that a model wrote can close the element.
  const data = (value: unknown) => JSON.stringify(value).replaceAll('<', '\\u003c')
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${hash(style)}; script-src ${hash(formats)} ${hash(script)}">
<title>unbraid inspect</title>
<style>${style}</style>
</head>
<body>
${markup}
<script id="turns" type="application/json">${data(turns)}</script>
<script id="report" type="application/json">${data(report)}</script>
<script>${formats}</script>
<script>${script}</script>
</body>
</html>
`
}

function pageTurnsOf(shown: readonly ShownTurn[]): { turns: PageTurn[]; sources: string[] } {
  const cases = shown.map(({ turn }) => turn)
  const sources: string[] = []
  const portable = new Map<unknown, number>()
  for (const format of new Set(cases.filter(holdsFunction).map(({ options }) => options.format))) {
    const source = portableSource(
      format,
      cases.filter(({ options }) => options.format === format),
    )
    if (source) portable.set(format, sources.push(source) - 1)
  }
  const turns = shown.map(({ turn, brief, verdict }) => {
    const { id, file, line, options, text, chunks, finishReason, checks } = turn
    const ownFormat = portable.get(options.format)
    const timeline = ownFormat === undefined && holdsFunction(turn) ? timelineOf(turn) : undefined
    const source = file && `${file}:${line}`
    return {
      id,
      source,
      options: storedOptions(options),
      text,
      chunks,
      finishReason,
      checks,
      brief,
      verdict,
      ownFormat,
      timeline,
    }
  })
  return { turns, sources }
}

function holdsFunction({ options }: Case): boolean {
  return !isBuiltIn(options.format) && typeof storedOptions(options).format === 'string'
}
