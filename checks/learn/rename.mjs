// Gives every marker of a template, and of its turns, a made-up name.

/** The tags whose name may be renamed: `<name`, `</name`, `<|name|>`, `[NAME]` and their like. */
const MARKER = /<[|｜/]*[A-Za-z][^<>\s"'={}\\]*(?=>| \w+=\\?"|=)|\[\/?[A-Z][A-Z_ ]+\]|\[\|\w+\|\]/g

/** Roles, which templates put into markers from a message's `role`, and what the turns' own values hold. */
const KEPT = /^\W*(user|assistant|system|tool|b|CDATA)\W*$/

function randomFrom(text) {
  let state = [...text].reduce((hash, character) => Math.imul(hash ^ character.codePointAt(0), 16777619), 2166136261)
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * below)
  }
}

/**
 * Each word of a marker gets a new one, the same wherever it stands in a marker. A marker that the template puts
 * together from pieces keeps its name, since the turns could not be renamed to match.
 */
export function renamed({ file, source, tokens, cases }, seed) {
  const newWord = (word) => {
    const random = randomFrom(`${seed} ${file} ${word}`)
    const letters = Array.from({ length: 4 + random(5) }, () => 'abcdefghijklmnopqrstuvwxyz'[random(26)]).join('')
    return word === word.toUpperCase() ? letters.toUpperCase() : letters
  }
  const opener = (marker) => marker.replace('/', '')
  const spelled = new Set([source, tokens.bos_token, tokens.eos_token].join('\n').match(MARKER)?.map(opener))
  const rename = (text) =>
    text?.replace(MARKER, (marker) =>
      spelled.has(opener(marker)) && !KEPT.test(marker) ? marker.replace(/[A-Za-z]+/g, newWord) : marker,
    )
  return {
    file,
    source: rename(source),
    tokens: { bos_token: rename(tokens.bos_token), eos_token: rename(tokens.eos_token) },
    cases: cases.map((each) => ({
      ...each,
      prompt: rename(each.prompt),
      text: rename(each.text),
      stop: rename(each.stop),
    })),
  }
}
