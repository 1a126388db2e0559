import { knownGaps } from '../catalog/detect.ts'
import type { TemplateGap } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { gapsIn } from './source.ts'

interface Clues {
  format?: Format | undefined
  model?: string | undefined
  chatTemplate?: string | undefined
}

/** A template's source seldom shows these, so what is known of its family counts too. */
const UNSEEN_IN_SOURCE: readonly TemplateGap[] = ['developer', 'parallel-calls', 'text-beside-calls', 'orphaned-result']

/** What a template that cannot be run is taken to lack: by its source, else by its model or format. */
export function presumedGaps({ format, model, chatTemplate }: Clues): readonly TemplateGap[] {
  const [known, read] = [knownGaps(format, model), gapsIn(chatTemplate)]
  return read ? [...new Set([...read, ...known.filter((gap) => UNSEEN_IN_SOURCE.includes(gap))])] : known
}
