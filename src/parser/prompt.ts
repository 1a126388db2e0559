import type { Format } from '../format/index.ts'
import { allSpellings } from '../scan/index.ts'

/** The part of a prompt that bears on the start state: a turn marker, and what the model is to go on from. */
export interface PromptTail {
  marker: string
  text: string
}

export function tailOf(format: Format, prompt: string): PromptTail {
  const markers = [format.turn].flat()
  const whole = afterLast(prompt, markers)
  const unclosed = afterLast(whole.text, format.messages ? [...format.stops, ...(format.newTurn ?? [])] : format.stops)
  if (whole.marker !== '' && unclosed.marker === '') return whole
  const text = openMarkup(format, unclosed.text)
  return (text === '' && unclosed.marker === '' && afterCutMarker(prompt, markers, format)) || { marker: '', text }
}

/** A tail that was cut inside the turn marker. A few letters prove that only if markup follows them. */
function afterCutMarker(prompt: string, markers: readonly string[], format: Format): PromptTail | undefined {
  for (const marker of markers) {
    for (let from = 1; from < marker.length; from++) {
      if (!prompt.startsWith(marker.slice(from))) continue
      const text = prompt.slice(marker.length - from)
      if (marker.length - from >= 6 || format.markers.some((markup) => text.trimStart().startsWith(markup)))
        return { marker, text }
    }
  }
  return undefined
}

/** With no turn marker, the text may be anyone's, so only markup at its very edge counts. */
function openMarkup({ messages, reasoning, content, section }: Format, text: string): string {
  if (messages) {
    const header = afterLast(text, messages.close).text
    const { fields = [], terminators } = messages
    const recipient = messages.header?.recipient
    const isHeader = [...fields, ...terminators].some((marker) => header.startsWith(marker))
    return isHeader || (recipient && header.trimStart().startsWith(recipient)) ? header : ''
  }
  const opener = reasoning?.open.trim()
  if (opener && text.trimStart().startsWith(opener)) return text
  const markers = [
    ...allSpellings(reasoning, 'open'),
    ...allSpellings(reasoning, 'close'),
    ...allSpellings(content, 'open'),
    ...(section ? [section.open] : []),
  ]
  const end = text.trimEnd()
  return markers.find((marker) => end.endsWith(marker.trim())) ?? ''
}

/** Each search covers only what the ones before have left, so a long prompt is rarely read at all. */
function afterLast(whole: string, markers: readonly string[]): PromptTail {
  const tail = { marker: '', text: whole }
  for (const marker of markers) {
    const at = tail.text.lastIndexOf(marker)
    if (at < 0) continue
    tail.marker = marker
    tail.text = tail.text.slice(at + marker.length)
  }
  return tail
}
