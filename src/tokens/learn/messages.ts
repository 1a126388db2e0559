/** Declares a turn that is a list of messages, each with a header that says what it holds. */
import type { Call, HeaderWords, Route } from '../../format/index.ts'
import type { Layout } from './blocks.ts'
import { findCalls } from './calls.ts'
import type { Frame } from './frame.ts'
import { after, before, between, distinct, isMarker, markersIn, piecesOf, withoutEnd } from './markup.ts'
import { ANSWER, FIRST_CALL, SECOND_CALL, THOUGHT } from './probes.ts'
import type { Samples } from './samples.ts'

/** None, unless the template repeats the turn's header inside a turn. */
export function messageLayouts(samples: Samples, { header }: Frame): Layout[] {
  const { answer, call, twoCalls, typedValues } = samples
  const thought = samples.thought ?? samples.thoughtAndCall
  const gaps = [
    after(thought?.text ?? '', THOUGHT),
    between(twoCalls?.text ?? '', FIRST_CALL.arguments.qzb, SECOND_CALL.arguments.qza),
  ]
  const closer = markersIn(before(gaps.find((gap) => gap.includes(header)) ?? '', header)).at(-1)
  if (closer === undefined || answer === undefined) return []

  const lastMessage = (text = '') => withoutEnd((text.split(header).at(-1) as string).trimEnd(), closer)
  const opener = (text: string, body: string) => before(text, body).split(header).at(-1) as string
  const reasoning = thought && { open: opener(thought.text, THOUGHT), close: closer }
  const answers = distinct([samples.thought, answer].map((sample) => sample && opener(sample.text, ANSWER)))
  const content = { open: answers[0] ?? '', close: closer }
  const texts = { call: lastMessage(call?.text), typedValues: lastMessage(typedValues?.text) }
  const calls = call ? findCalls({ ...texts, twoCalls: '', textAndCall: '' }) : [{ call: undefined }]

  return calls.map(({ call: found }) => {
    const space = /^\s*/.exec(texts.call)?.[0] ?? ''
    const ending = texts.call === lastMessage(`${call?.text}x`).slice(0, -1) && !twoCalls ? call?.stop : closer
    const spelled = found && {
      ...found,
      separator: undefined,
      open: space + found.open,
      close: found.close || ending || closer,
    }
    const close = distinct([closer, answer.stop, call?.stop])
    const words = wordsOf({ reasoning: reasoning?.open, content: content.open }, spelled)
    return { reasoning, content, call: spelled, messages: { open: header, close, ...words } }
  })
}

/** A header ends with its last marker. That of a call may go on into the call's own markup. */
function wordsOf(openers: Record<'reasoning' | 'content', string | undefined>, call: Call | undefined) {
  const ends = distinct(Object.values(openers).map((opener) => markersIn(opener ?? '').at(-1)))
  const callMarkers = markersIn(call?.open.replace(/\{\w+\}/g, ' ') ?? '')
  const callEnd = callMarkers.find((marker) => ends.includes(marker)) ?? callMarkers[0] ?? ''
  const callHeader = before(call?.open ?? '', callEnd)
  const terminators = distinct([...ends, callEnd])
  const headers = [openers.reasoning ?? '', openers.content ?? '', callHeader]
  const fields = distinct(headers.flatMap(markersIn)).filter((marker) => !terminators.includes(marker))
  const wordsIn = (text: string) => piecesOf(text).filter((piece) => piece.trim() && !isMarker(piece))

  const kinds: Record<string, Route['kind']> = {}
  for (const kind of ['reasoning', 'content'] as const) {
    const opener = openers[kind]
    if (opener) kinds[wordsIn(opener)[0] ?? (markersIn(opener).at(-1) as string)] = kind
  }
  const [, recipient, namespace] = /(\w+[=:])(\S*?)\{name\}/.exec(callHeader) ?? []
  if (callEnd && !ends.includes(callEnd)) kinds[callEnd] = 'call'
  const ignored = wordsIn(callHeader).filter((word) => !word.includes('{name}') && !(word in kinds))
  const header: HeaderWords = { kinds, recipient, namespace: namespace || undefined, ignored }
  return { terminators, fields, header }
}
