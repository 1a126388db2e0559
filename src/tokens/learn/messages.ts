/** Declares a turn that is a list of messages, each with a header that says what it holds. */
import type { Call, HeaderWords, Route } from '../../format/index.ts'
import type { Layout } from './blocks.ts'
import { callTexts, findCalls } from './calls.ts'
import type { Frame } from './frame.ts'
import { after, before, between, distinct, isMarker, leadingSpace, markersIn, piecesOf, withoutEnd } from './markup.ts'
import { ANSWER, FIRST_CALL, SECOND_CALL, THOUGHT } from './probes.ts'
import type { Sample, Samples } from './samples.ts'

/** None, unless the template repeats the turn's header inside a turn. */
export function messageLayouts(samples: Samples, { header }: Frame): Layout[] {
  const { answer, call, twoCalls, textAndCall } = samples
  const thought = samples.thought ?? samples.thoughtAndCall
  const gaps = [
    after(thought?.text ?? '', THOUGHT),
    between(twoCalls?.text ?? '', FIRST_CALL.arguments.qzb, SECOND_CALL.arguments.qza),
  ]
  const closer = markersIn(before(gaps.find((gap) => gap.includes(header)) ?? '', header)).at(-1)
  if (closer === undefined || answer === undefined) return []

  const openerOf = (sample: Sample | undefined, body: string) =>
    sample && before(sample.text, body).split(header).at(-1)
  const [thinks, preamble] = [openerOf(thought, THOUGHT), openerOf(textAndCall, ANSWER)]
  const answers = openerOf(samples.thought ?? answer, ANSWER) ?? ''
  const prose = {
    reasoning: thinks ? { open: thinks, close: closer } : undefined,
    content: { open: answers, close: closer },
  }
  const openers: Opener[] = [
    [thinks, 'reasoning'],
    [answers, 'content'],
    [preamble, 'content'],
  ]
  const messages = {
    open: header,
    close: distinct([closer, answer.stop, call?.stop]),
    preamble: preamble === answers ? undefined : preamble,
  }
  const calls = call ? callsIn(samples, call, header, closer) : [undefined]
  return calls.map((each) => ({ ...prose, call: each, messages: { ...messages, ...wordsOf(openers, each) } }))
}

/** What a message's header is, and what the message holds. */
type Opener = [spelling: string | undefined, kind: Route['kind']]

/** Each call is a message, so one call shows all of its markup. */
function callsIn(samples: Samples, { text, stop }: Sample, header: string, closer: string): Call[] {
  const lastMessage = (sample: Sample) => withoutEnd((sample.text.split(header).at(-1) as string).trimEnd(), closer)
  const texts = callTexts(samples, lastMessage)
  const space = leadingSpace(texts.call)
  const ending = text.trimEnd().endsWith(closer) ? closer : samples.twoCalls ? '' : stop
  return findCalls({ ...texts, twoCalls: '', textAndCall: '' }).map(({ section, call }) => ({
    open: space + (section?.open ?? '') + call.open,
    close: call.close + (section?.close ?? '') || ending,
    body: call.body,
  }))
}

/** A header ends with its last marker. That of a call may go on into the call's own markup. */
function wordsOf(openers: Opener[], call: Call | undefined) {
  const ends = distinct(openers.map(([opener = '']) => markersIn(opener).at(-1)))
  const callMarkers = markersIn(call?.open.replace(/\{\w+\}/g, ' ') ?? '')
  const callEnd = callMarkers.find((marker) => ends.includes(marker)) ?? callMarkers[0] ?? ''
  const callHeader = before(call?.open ?? '', callEnd)
  const terminators = distinct([...ends, callEnd])
  const headers = [...openers.map(([opener = '']) => opener), callHeader]
  const fields = distinct(headers.flatMap(markersIn)).filter((marker) => !terminators.includes(marker))
  const wordsIn = (text: string) => piecesOf(text).filter((piece) => piece.trim() && !isMarker(piece))

  const kinds: Record<string, Route['kind']> = {}
  for (const [opener, kind] of openers) {
    if (opener) kinds[wordsIn(opener)[0] ?? (markersIn(opener).at(-1) as string)] = kind
  }
  const [, recipient, namespace] = /(\w+[=:])(\S*?)\{name\}/.exec(callHeader) ?? []
  if (callEnd && !ends.includes(callEnd)) kinds[callEnd] = 'call'
  const ignored = wordsIn(callHeader).filter((word) => !word.includes('{name}') && !(word in kinds))
  const header: HeaderWords = { kinds, recipient, namespace: namespace || undefined, ignored }
  return { terminators, fields, header }
}
