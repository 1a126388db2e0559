import type { Engine } from './engine.ts'

/** Any other server with OpenAI's API. It may be billed by the token, and may refuse whatever OpenAI does not know. */
export const generic: Engine<'generic'> = {
  name: 'generic',
  isStandard: true,
  routeFor: () => 'chat',
  backend: 'own',
}
