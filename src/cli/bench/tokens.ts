/**
 * Cuts text as a real tokenizer does, without its 11 MB vocabulary. A BPE tokenizer first splits text into words,
 * and cuts each word by itself. So it is enough to know how it cuts the workloads' words, which bench/cuts.mjs stores.
 */

import type { Format } from '../../format/index.ts'
import { escapeRegExp } from '../../scan/index.ts'
import cuts from './cuts.json' with { type: 'json' }

const WORD = /'(?:[stmd]|re|ve|ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+/giu

const tokensOfWord = new Map<string, string[]>(cuts.map((tokens) => [tokens.join(''), tokens]))

const BRACKETED = /^[<[\]]\S+[>[\]]$/
const NAMESPACE = /｜\w+｜(?!>)/

/**
 * The markers that are single tokens in the format's own vocabulary, told by their shape. A tag that takes a name or
 * attributes is ordinary text, and so is its closer. Of a tag in a namespace, only the namespace is a token.
 */
export function markerTokens({ markers, stops }: Format): string[] {
  const isToken = (marker: string) =>
    stops.includes(marker) || (BRACKETED.test(marker) && markers.includes(marker.replace(/^<\//, '<')))
  return [...new Set(markers.flatMap((marker) => NAMESPACE.exec(marker)?.[0] ?? (isToken(marker) ? marker : [])))]
}

/** Splits text round the format's marker tokens, which land at the odd places. */
export function splitAtMarkers(format: Format, text: string): string[] {
  const longestFirst = markerTokens(format).sort((a, b) => b.length - a.length)
  const patterns = longestFirst.map(escapeRegExp)
  return patterns.length > 0 ? text.split(new RegExp(`(${patterns.join('|')})`)) : [text]
}

/** The words within which the tokenizer cuts. */
export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? []
}

/** One delta a token. A word that is not in the workloads stays whole. */
export function cutIntoTokens(format: Format, text: string): string[] {
  return splitAtMarkers(format, text).flatMap((part, place) =>
    place % 2 === 1 ? part : wordsOf(part).flatMap((word) => tokensOfWord.get(word) ?? word),
  )
}
