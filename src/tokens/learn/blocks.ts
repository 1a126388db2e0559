/** Declares a turn that is reasoning, then an answer, then calls. */
import type { Content, FormatDeclaration } from '../../format/index.ts'
import type { Pair } from '../../scan/index.ts'
import { callTexts, findCalls } from './calls.ts'
import { after, before, withoutEnd, withoutStart } from './markup.ts'
import { ANSWER, FIRST_CALL } from './probes.ts'
import type { Sample, Samples } from './samples.ts'

export type Layout = Pick<FormatDeclaration, 'reasoning' | 'content' | 'end' | 'section' | 'call' | 'messages'>

/** A sample's text without the empty block of reasoning that it may begin with. */
export function afterReasoning(sample: Sample | undefined, reasoning: Pair | undefined): string {
  const { open = '', close = '' } = reasoning ?? {}
  const strip = (text: string, marker: string) =>
    marker && text.trimStart().startsWith(marker.trim())
      ? withoutStart(after(text, marker.trim()), after(marker, marker.trim()))
      : text
  return [open, close].reduce(strip, sample?.text ?? '')
}

/** The markup of reasoning and of the answer. */
export function findProse(samples: Samples, reasoning: Pair | undefined): Layout {
  const answer = afterReasoning(samples.answer, reasoning)
  const open = before(answer, ANSWER).trimStart()
  const close = after(answer, ANSWER).trimEnd()
  if (open === '') return { reasoning, end: close || undefined }
  const call = afterReasoning(samples.call, reasoning)
  const lead = before(call, FIRST_CALL.name)
  const isWrapped = lead.includes(open.trim())
  const calls: Content['calls'] = !isWrapped ? 'instead' : lead.includes(close.trim()) ? 'after' : 'inside'
  return { reasoning, content: { open, close, calls } }
}

export function blockLayouts(samples: Samples, prose: Layout): Layout[] {
  if (samples.call === undefined) return [prose]
  const { reasoning, content, end = '' } = prose
  const bare = (sample: Sample): string => {
    const text = withoutEnd(afterReasoning(sample, reasoning).trimEnd(), end.trim())
    if (content === undefined || content.calls === 'instead') return text
    const [open, close] = [content.open.trim(), content.close.trim()]
    return content.calls === 'inside' ? withoutEnd(after(text, open), close) : after(text, close)
  }
  return findCalls(callTexts(samples, bare)).map((syntax) => ({ ...prose, ...syntax }))
}
