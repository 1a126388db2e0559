import { siblings } from '../../parsers/siblings.ts'
import type { Call, CallSyntax } from '../format/index.ts'
import { isMarkup, type Pair } from '../scan/index.ts'
import { linesOf, triggerOf } from './surroundings.ts'

/**
 * The outermost markers of a pair, which say only that a call stands between them.
 *    <call>\n<function={name}>…</function>\n</call>
 *    ^^^^^^                                 ^^^^^^^
 */
export function frameOf({ open, close }: Pair): Pair | undefined {
  const trigger = triggerOf(open)
  const marker = /^.*[>\]]|^.*(?=\[$)/.exec(trigger)?.[0] ?? ''
  if (!isMarkup(marker)) return undefined
  const last = linesOf(close).at(-1) ?? ''
  return { open: marker, close: last.replace(trigger.endsWith('[') ? /^\]/ : /^```/, '') }
}

/** Each sibling syntax, and the format's own arguments after a bare name, inside the frames of one of its syntaxes. */
export function driftsOf({ section, call }: CallSyntax): CallSyntax[] {
  const outer = frameOf(section ?? call)
  if (outer === undefined) return []
  const inner = section && frameOf(call)
  const own: Call[] = call.open.includes('{name}') ? [{ open: '{name}', close: '', body: call.body }] : []
  const list = { open: `${outer.open}[`, close: `]${outer.close}` }
  return [...own, ...siblings].flatMap((sibling) => [
    { section: outer, call: sibling },
    ...(sibling.separator ? [{ section: list, call: sibling }] : []),
    ...(inner ? [{ section, call: within(inner, sibling) }] : []),
  ])
}

function within(frame: Pair, { open, close, body }: Call): Call {
  return { open: frame.open + open, close: `${close}\n${frame.close}`, body }
}
