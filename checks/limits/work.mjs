// Counts the characters that string methods and regular expressions look at, so that cost is measured without a clock.
// Import this before the parser, which keeps its own references to some of these methods.
let work = 0

function count(prototype, name, cost) {
  const original = prototype[name]
  prototype[name] = function (first, second) {
    const from = this.lastIndex
    const result = original.call(this, first, second)
    work += cost(this, result, first, prototype === RegExp.prototype ? from : (second ?? 0))
    return result
  }
}

const { startsWith } = String.prototype

count(String.prototype, 'charCodeAt', () => 1)
count(String.prototype, 'indexOf', (text, at, _, from) => 1 + (at < 0 ? text.length : at) - from)
count(String.prototype, 'lastIndexOf', (text, at) => text.length - at)
count(String.prototype, 'includes', (text) => text.length)
for (const name of ['trim', 'trimStart', 'trimEnd'])
  count(String.prototype, name, (text, rest) => 1 + text.length - rest.length)
// `test`, `match`, `replace` and `split` all go through `exec`.
count(RegExp.prototype, 'exec', (pattern, match, text, lastIndex) => {
  const from = pattern.global || pattern.sticky ? lastIndex : 0
  if (match) return 1 + match.index + match[0].length - from
  return pattern.sticky || startsWith.call(pattern.source, '^') ? 1 : String(text).length - from
})

/** How many characters `action` looks at. */
export function workOf(action) {
  const before = work
  action()
  return work - before
}
