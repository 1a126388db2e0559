/** What parts a namespace from a name. */
const SEPARATOR = /[.:/]+|__/g

/** `Sea__tide` and `sea.tide` are one name. */
const plain = (name: string): string => name.toLowerCase().replace(SEPARATOR, '.')

/** The name itself, and then what is left of it without each of its namespaces in turn. */
function tailsOf(name: string): string[] {
  return [name, ...Array.from(name.matchAll(SEPARATOR), (match) => name.slice(match.index + match[0].length))]
}

/**
 * The one declared name that a model meant by a name that is not declared: the same but for letter case, quotes or a
 * namespace. If two come equally close, neither is meant.
 */
export function meantName(written: string, declared: readonly string[]): string | undefined {
  if (written.length > 512) return undefined
  const bare = written.replace(/^[\s"'`]+|[\s"'`/():]+$/g, '')
  const like = (name: string): string[] => {
    const exact = declared.filter((other) => other === name)
    return exact.length > 0 ? exact : declared.filter((other) => plain(other) === plain(name))
  }
  const namespaced = (name: string): string[] =>
    declared.filter((other) => tailsOf(other.toLowerCase()).includes(name.toLowerCase()))
  const matches =
    tailsOf(bare)
      .map(like)
      .find((names) => names.length > 0) ?? namespaced(bare)
  return new Set(matches).size === 1 ? matches[0] : undefined
}
