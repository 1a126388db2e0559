/** Takes a key out of what others have written. */

const REDACTED = '[redacted]'
/** A shorter key may be a word that a model writes, such as `EMPTY`, so answers keep it. */
const DISTINCT_LENGTH = 12
/** A shorter key may be part of a word, even in an error. */
const WORD_LENGTH = 8
/** The most characters in which one of a key's is spelled. */
const LONGEST_SPELLING = 12
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' }

/** A key, in each spelling that an error may quote it in: as it is, or escaped for JSON, a URL or HTML. */
export class Secret {
  readonly #pattern: RegExp
  readonly #isDistinct: boolean
  readonly #maxLength: number

  constructor(key: string) {
    const spelled = [...key].map(spellingsOf).join('')
    const alone = String.raw`(?<![a-z\d](?<!\\.|%..))${spelled}(?![a-z\d])`
    this.#pattern = new RegExp(key.length < WORD_LENGTH ? alone : spelled, 'gi')
    this.#isDistinct = key.length >= DISTINCT_LENGTH
    this.#maxLength = key.length * LONGEST_SPELLING
  }

  redact(text: string): string {
    return text.replace(this.#pattern, REDACTED)
  }

  /** Redacts the body of a response that has a good status, and may be an error all the same. */
  redactAnswer(text: string): string {
    return this.#isDistinct || !/^\s*\{/.test(text) || text.includes('"error"') ? this.redact(text) : text
  }

  /** Gives a function that redacts a stream. It keeps a line until it ends, or is longer than any event may be. */
  streamRedactor(maxLine: number): (text: string, isLast: boolean) => string {
    const redactLine = (line: string) =>
      line.includes('"choices"') && !line.includes('"error"') ? line : this.redact(line)
    let held = ''
    return (text, isLast) => {
      const ended = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1
      const cut = isLast || (ended === 0 && held.length > maxLine) ? text.length : ended
      if (cut === 0 && !isLast) {
        held += text
        return ''
      }
      const lines = held + text.slice(0, cut)
      held = text.slice(cut)
      if (lines.search(this.#pattern) < 0) return lines
      return this.#isDistinct ? this.redact(lines) : lines.replace(/[^\r\n]+/g, redactLine)
    }
  }

  /** As `streamRedactor`, for a body of any type that has a good status. It keeps only what may be the start of the key. */
  byteRedactor(): (bytes: Buffer, isLast: boolean) => Buffer {
    let held = ''
    return (bytes, isLast) => {
      const given = held + bytes.toString('latin1')
      const text = this.#isDistinct || given.includes('"error"') ? this.redact(given) : given
      const cut = isLast ? text.length : Math.max(text.lastIndexOf('\n') + 1, text.length - this.#maxLength)
      held = text.slice(cut)
      return Buffer.from(text.slice(0, cut), 'latin1')
    }
  }
}

/** An error that has passed through several servers is escaped several times over. */
function spellingsOf(character: string): string {
  const code = character.charCodeAt(0)
  const hex = code.toString(16)
  const plain = /\w/.test(character) ? character : String.raw`\\{0,7}\x${hex}`
  const entities = [`#0*${code}`, `#x${hex}`, ENTITIES[character] ?? []].flat().join('|')
  return String.raw`(?:\\{1,4}u00${hex}|%${hex}|&(?:${entities});|${plain})`
}
