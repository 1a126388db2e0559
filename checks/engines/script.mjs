/** Turns a case into a script: whole outputs in order of preference, of which the model says the first that is allowed. */
import { THOUGHT } from './cases.mjs'
import { json } from './families.mjs'

/** The ways in which engines and unbraid force a call as plain JSON. */
function asJson({ name, args }) {
  const envelopes = ['arguments', 'parameters'].map((key) => ({ name, [key]: args }))
  return [...envelopes.map((envelope) => [envelope]), ...envelopes, args].map((value) => ({ text: json(value) }))
}

export function scriptFor({ wrong, right, thinking, choice, schema, prefill }, family) {
  if (prefill) return [family.say(right.text, [])].flat().map((turn) => turn.slice(turn.indexOf(right.text)))

  const plain = choice && right.calls ? asJson(right.calls[0]) : []
  // A grammar may let the model talk before a forced call, and only forbid it to stop there.
  const talkFirst = choice === 'required' && { ...wrong, ...right }
  const turns = [wrong, right, talkFirst, ...plain].filter(Boolean)
  const bodies = turns.flatMap(({ text = '', calls = [] }) => family.say(text, calls))
  const thoughts = thinking === 'off' && !family.alwaysThinks ? [] : family.think(THOUGHT)
  // A grammar may bind from the first token, and leave room for neither a thought nor a header.
  const bare = (schema ? [wrong, right] : plain).map(({ text }) => text + family.end)
  return [...new Set([...thoughts.flatMap((thought) => bodies.map((body) => thought + body)), ...bodies, ...bare])]
}
