import { knownGaps } from '../catalog/detect.ts'
import type { TemplateGap } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { gapsIn } from './source.ts'

interface Clues {
  format?: Format | undefined
  model?: string | undefined
  chatTemplate?: string | undefined
}

/** Only running a template shows these, so its source leaves them to what is known of its family. */
const UNSEEN_IN_SOURCE: readonly TemplateGap[] = ['parallel-calls', 'text-beside-calls', 'orphaned-result']

/** What a template that cannot be run is taken to lack: by its source, else by its model or format. */
export function presumedGaps({ format, model, chatTemplate }: Clues): readonly TemplateGap[] {
  const [known, read] = [knownGaps(format, model), gapsIn(chatTemplate)]
  return read ? [...read, ...known.filter((gap) => UNSEEN_IN_SOURCE.includes(gap))] : known
}
