import type { Engine } from './engine.ts'
import { KEEP_UNSPACED } from './shared.ts'

/** Any other server with OpenAI's API. It may be billed by the token, and may refuse whatever OpenAI does not know. */
export const generic: Engine<'generic'> = {
  name: 'generic',
  isStandard: true,
  routeFor: () => 'chat',
  backend: 'own',
}

/** One that cannot be asked what it is. So it is sent what gets raw text from those that know it, until it refuses that. */
export const unasked: Engine<'generic'> = {
  ...generic,
  isLikelyRaw: true,
  chatFields: { ...KEEP_UNSPACED, return_prompt_text: true },
}
