/** Control characters other than tab and line feed, and the marks that reorder the text round them. */
const ACTIVE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

/** Text that cannot act on a terminal or disguise its neighbours: each such character is shown as a symbol or a code. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (character) => {
    const code = character.charCodeAt(0)
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `\\u${code.toString(16).padStart(4, '0')}`
  })
}
