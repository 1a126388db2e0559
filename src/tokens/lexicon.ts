/** A token that was added to a vocabulary, and is spelled as it is. */
export interface AddedToken {
  id: number
  content: string
  special?: boolean | undefined
}

/** A model's tokens and the way to encode with them, whichever file they came from. */
export interface Lexicon {
  /** The parsed tokenizer.json, if it came from one. */
  readonly json?: object
  readonly size: number
  readonly added: readonly AddedToken[]
  /** The added tokens that are markup. */
  readonly controls: readonly AddedToken[]
  /** How the other tokens are spelled. With `byte-fallback`, SentencePiece writes a lone byte as `<0x0A>`. */
  readonly spelling: 'byte-level' | 'sentencepiece' | 'byte-fallback'
  /** SentencePiece puts a space before the first word of a text, and takes it off again when it decodes. */
  readonly dropsFirstSpace: boolean
  tokenOf(id: number): string | undefined
  /** The ids of a text between two control tokens, either of which may be empty. No control token may span its pieces. */
  encode(before: string, pieces: readonly string[], after: string): readonly number[]
  /** Whether a text that is cut between a letter and a space still has the same ids. */
  keepsWordsApart?(): boolean
  /** How many tokens the text takes, with no regard to control tokens. */
  count(text: string): number
}

/**
 * Some vocabularies add plain text as tokens too, such as runs of spaces and HTML tags. Those are not controls.
 * `markup` is all the text in which the template and the formats spell their markers.
 */
export function controlsAmong(added: readonly AddedToken[], markup: string): AddedToken[] {
  return added.filter(({ content, special }) => {
    const isMarker = /[|｜]/.test(content) || (/\W/.test(content) && markup.includes(content))
    return /^\S./su.test(content) && (special === true || isMarker)
  })
}
