/** JSON read from its source text, since `JSON.parse` rounds the numbers that a test must tell apart. */
import { findNodeAtLocation, type JSONPath, type Node, parseTree } from 'jsonc-parser'
import { parseJson } from '../common/index.ts'

/** Whether `text` is one JSON value. */
export function isJson(text: string): boolean {
  return parseJson(text) !== undefined
}

/** The syntax tree of text that is known to be JSON. */
export function treeOf(json: string): Node {
  return parseTree(json) as Node
}

/** The text that `node` was read from. */
export function sourceOf(json: string, node: Node): string {
  return json.slice(node.offset, node.offset + node.length)
}

/** A function from a path in `json` to the text of the value there. */
export function sourceFinder(json: string): (path: JSONPath) => string | undefined {
  let tree: Node | undefined
  return (path) => {
    tree ??= treeOf(json)
    const node = findNodeAtLocation(tree, path)
    return node && sourceOf(json, node)
  }
}

/** An object's keys, each with its value's node. */
export function membersOf(object: Node | undefined): Map<string, Node> {
  const pairs = (object?.children ?? []).map((member) => member.children as [Node, Node])
  return new Map(pairs.map(([key, value]) => [key.value, value]))
}

/**
 * One spelling for all the ways to write a JSON value: keys sorted, no spaces, uniform escapes.
 * Numbers keep every digit. With `asWritten`, `1.0` and `1` also stay apart.
 */
export function canonicalJson(json: string, asWritten: boolean): string {
  const spell = (node: Node): string => {
    if (node.type === 'number') return asWritten ? sourceOf(json, node) : canonicalNumber(sourceOf(json, node))
    if (node.type === 'array') return `[${(node.children ?? []).map(spell).join(',')}]`
    if (node.type !== 'object') return JSON.stringify(node.value)
    const members = [...membersOf(node)].map(([key, value]) => `${JSON.stringify(key)}:${spell(value)}`)
    return `{${members.sort().join(',')}}`
  }
  return spell(treeOf(json))
}

/** Spells `1500`, `1500.0` and `1.5e3` alike, with no rounding. */
function canonicalNumber(text: string): string {
  const [, sign, whole = '', fraction = '', exponent = '0'] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text) ?? []
  const digits = (whole + fraction).replace(/^0+/, '')
  const significant = digits.replace(/(?<!0)0+$/, '')
  if (significant === '') return '0'
  const scale = Number(exponent) - fraction.length + digits.length - significant.length
  if (scale >= 0 && scale <= 30) return sign + significant + '0'.repeat(scale)
  if (scale >= 0 || scale < -30) return `${sign}${significant}e${scale}`
  const padded = significant.padStart(1 - scale, '0')
  return `${sign}${padded.slice(0, scale)}.${padded.slice(scale)}`
}
