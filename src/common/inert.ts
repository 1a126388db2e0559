/** Control characters other than tab and line feed, and the marks that reorder the text round them. */
const ACTIVE = /[^\t\n -~\u00a0-\u2029\u202f-\u2065\u206a-\uffff]/g

/** Text that cannot act on a terminal or disguise its neighbours: each such character is shown as a symbol or a code. */
export function inert(text: string): string {
  return text.replace(ACTIVE, (character) => {
    const code = character.charCodeAt(0)
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `\\u${code.toString(16).padStart(4, '0')}`
  })
}
