/** What a turn's own text shows. A model is random, so none of this rests on what it ought to have said. */
import { spellings } from '../catalog/detect.ts'
import { parse } from '../catalog/index.ts'
import type { ChatTool, Message } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import type { Turn } from './link.ts'

/** A marker that no answer would hold by chance. */
const isTag = (marker: string): boolean => /^(<.{3,}>|\[[A-Z_/]{4,}\])$/.test(marker)
const ALL_TAGS = [...new Set(spellings.flatMap(({ markers }) => markers.filter(isTag)))]

const markersOf = (format: Format | undefined): string[] => [
  ...ALL_TAGS,
  ...(format?.markers.filter((marker) => marker.length > 3 && !marker.includes('"')) ?? []),
]

/** The first marker in a text, of this format or any other. */
export function markerIn(text: string, format: Format | undefined): string | undefined {
  const found = markersOf(format).filter((marker) => text.includes(marker))
  return found.sort((a, b) => text.indexOf(a) - text.indexOf(b) || b.length - a.length)[0]
}

/** Whether the model wrote the same for both, so that any difference is a parser's. A parser may lose words, but adds none. */
export function isSameTurn(one: Turn, other: Turn): boolean {
  if (one.raw !== undefined && other.raw !== undefined && one.raw !== other.raw) return false
  const isSameSize = one.tokens !== undefined && one.tokens === other.tokens && one.promptTokens === other.promptTokens
  const [few = [], many = []] = [wordsOf(one), wordsOf(other)].sort((a, b) => a.length - b.length)
  return isSameSize && one.finishReason !== 'length' && few.every((word) => many.includes(word))
}

function wordsOf({ raw = '', reasoning, content, calls }: Turn): string[] {
  const text = [raw, reasoning, content, ...calls.flatMap((call) => [call.name, call.arguments])].join(' ')
  return [...new Set(text.replace(/\\(u[\da-f]{4}|.)/gi, ' ').match(/[a-z]+/gi))]
}

/** What a format makes of a text from this turn. */
export function read(text: string, format: Format, { request, finishReason }: Turn): Message {
  const tools = (request.tools ?? []) as ChatTool[]
  return parse(text, { format, tools, assume: 'content', finishReason: finishReason === 'length' ? 'length' : 'stop' })
}

/** Whether it has calls, and none needed mending. */
export const hasCleanCalls = ({ toolCalls, diagnostics }: Pick<Message, 'diagnostics'> & { toolCalls: unknown[] }) =>
  toolCalls.length > 0 && diagnostics.length === 0

/**
 * The other format in which a text makes a clean call. A weak model writes bare JSON of its own accord, which some
 * formats would take, so the call must have a marker. If its own format can mend the call, that must be a new one,
 * or the arguments must be in another syntax.
 */
export function otherFormatOf(text: string, own: Format | undefined, turn: Turn): Format | undefined {
  const mended = own && read(text, own, turn).toolCalls.length > 0
  const shown = ({ markers }: Format) => markers.filter((marker) => /^[<[]\S{3}/.test(marker) && text.includes(marker))
  const isNew = (marker: string) => !own?.markers.includes(marker)
  const hasOtherBody = ({ call }: Format) => call?.body.kind !== own?.call?.body.kind
  const opensCall = ({ section, call }: Format, marker: string) => `${section?.open}${call?.open}`.includes(marker)
  return spellings
    .filter((format) => format.id !== own?.id)
    .filter((format) =>
      shown(format).some((marker) => opensCall(format, marker) && (!mended || isNew(marker) || hasOtherBody(format))),
    )
    .sort((a, b) => shown(b).length - shown(a).length)
    .find((format) => hasCleanCalls(read(text, format, turn)))
}

/** Whether `text` is `whole` with special tokens taken out. The token that ends a turn is always taken out. */
export function isStrippedOf(whole: string, text: string, format: Format | undefined): boolean {
  const unspaced = (words: string) => words.replace(/\s/g, '')
  const without = (words: string, markers: readonly string[]) =>
    unspaced(markers.reduce((rest, marker) => rest.replaceAll(marker, ''), words))
  const unended = without(whole, format?.stops ?? [])
  const lost = markersOf(format).filter((marker) => unended.includes(marker) && !text.includes(marker))
  return lost.length > 0 && text.trim() !== '' && without(unended, lost) === unspaced(text)
}

/** Whether the tokens that the engine counted hold some that its text lacks. */
export function hidesTokens({ tokenTexts = [], content, raw = content }: Turn, format: Format | undefined): boolean {
  const whole = tokenTexts.join('')
  return tokenTexts.slice(0, -1).includes('') ? whole.trim() === raw.trim() : isStrippedOf(whole, raw, format)
}

/** Whether the model wrote more than can be accounted for, since no token is shorter than a character. */
export function lostText({ tokens = 0, reasoning, content, calls }: Turn): boolean {
  const FRAMING_TOKENS = 6
  return calls.length === 0 && tokens > Buffer.byteLength(reasoning + content) + FRAMING_TOKENS
}
