import { envelope, json } from '../bodies/index.ts'
import type { CallSyntax, Format } from '../format/index.ts'
import { isMarkup } from '../scan/index.ts'

const listed = { open: '', close: '', separator: ', ', body: envelope({ arguments: 'parameters' }) }

/** How calls are written under a plain JSON grammar, when any tool may be called and when one is named. */
const ANY_TOOL: CallSyntax[] = [{ section: { open: '[', close: ']' }, call: listed }, { call: listed }]
const NAMED_TOOL: CallSyntax[] = [{ call: { open: '', close: '', body: json() } }]

const variants = new WeakMap<Format, { anyTool: Format; namedTool: Format }>()

/** A format that also reads calls that a JSON grammar forced. */
export function withJsonCalls(format: Format, isNamed: boolean): Format {
  const known = variants.get(format)
  if (known) return isNamed ? known.namedTool : known.anyTool
  // A syntax of the format's own that has no marker would take the JSON first, so it gives way.
  const isMarked = ({ section, call }: Partial<CallSyntax>): boolean => isMarkup(section?.open ?? call?.open ?? '')
  const reading = (syntaxes: CallSyntax[]): Format => ({
    ...format,
    ...(format.messages || isMarked(format) ? undefined : syntaxes[0]),
    otherCalls: [...syntaxes, ...(format.otherCalls ?? []).filter(isMarked)],
  })
  const both = { anyTool: reading(ANY_TOOL), namedTool: reading(NAMED_TOOL) }
  variants.set(format, both)
  return isNamed ? both.namedTool : both.anyTool
}
