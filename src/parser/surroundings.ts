import type { Surroundings } from '../bodies/body.ts'
import type { CallSyntax, Format } from '../format/index.ts'
import {
  allSpellings,
  anyOf,
  END,
  either,
  GAP,
  isMarkup,
  literalsOf,
  lookAlikes,
  optional,
  type Pattern,
  partsOf,
  sequence,
  spelled,
} from '../scan/index.ts'

/** What may follow the body of a call in this syntax. */
export function surroundingsOf(format: Format, syntax: CallSyntax): Surroundings {
  const { section, call } = syntax
  const { content, messages, escapes } = format
  const stop = stopOf(format)
  const newTurns = newTurnsOf(format)
  const nextMessage = messages
    ? [partsOf(messages.open)[0] as string, ...(messages.fields ?? []), ...messages.terminators.filter(isMarkup)]
    : []
  const nextCall = anyOf(
    messages
      ? nextMessage
      : [call.open, call.bare ?? '', section?.close === '' ? section.open : ''].filter(
          (next) => isMarkup(next) && /^\W/.test(next),
        ),
  )
  const outerClosers = messages?.close ?? (content?.calls === 'inside' ? [content.close] : [])
  const lastClosers = [...allSpellings(section, 'close'), ...outerClosers]
  const next = either(anyOf(triggersOf(syntax)), anyOf(lastClosers.filter(isMarkup)), stop, END)
  const closer = anyOf(withLookAlikes([...closersOf(syntax), ...(messages?.close ?? [])]))
  const close = either(closer, nextCall)
  const endsAtStop = call.close === '' && !section?.close
  return {
    closer: endsAtStop ? close : closer,
    endsAtStop,
    close,
    fullClose: isMarkup(call.close) ? sequence(spelled(call.close), GAP, next) : either(),
    stop,
    end: either(END, sequence(stop, GAP, optional(sequence(stop, GAP)), END)),
    runOn: either(
      anyOf(newTurns.filter((marker) => format.stops.includes(marker))),
      sequence(stop, GAP, anyOf(newTurns)),
    ),
    escapes,
  }
}

/** How a call may begin: each opener's first line, up to its first hole. */
export function triggersOf({ section, call }: CallSyntax): string[] {
  return [section?.open ?? '', call.open].filter(isMarkup).map(triggerOf)
}

export function triggerOf(spelling: string): string {
  return (literalsOf(spelling)[0] as string).trim().split('\n')[0] as string
}

export function linesOf(spelling: string): string[] {
  return spelling.split('\n').filter((line) => line.trim() !== '')
}

/** Every closer that is distinctive enough to be recognised out of place. */
export function closersOf({ section, call }: CallSyntax): string[] {
  const others = [...allSpellings(call, 'close').slice(1), ...allSpellings(section, 'close')]
  return [...linesOf(call.close), ...others].filter(isMarkup)
}

export function withLookAlikes(spellings: readonly string[]): string[] {
  return [...spellings, ...spellings.flatMap(lookAlikes)]
}

/** What a turn may end with. */
export function stopOf(format: Format): Pattern {
  return anyOf(format.end ? [...format.stops, format.end] : format.stops)
}

/** What begins another turn, after a stop token or as one. */
export function newTurnsOf({ newTurn = [], messages, turn }: Format): string[] {
  return [...newTurn, ...(messages ? [] : [turn].flat())]
}
