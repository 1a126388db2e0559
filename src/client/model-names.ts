/** Finds the model that is served under the name that a client asks for. */

/** The `models` option, with its settings in any form. */
type Models<Settings> = Readonly<Record<string, Settings | string>>

/** `name` is set if the engine must be asked for another, and `settings` if that model has its own. */
export function servedAs<Settings extends object>(
  models: Models<Settings> | undefined,
  asked: unknown,
): { name?: string; settings?: Settings } {
  const entry = models && entryFor(models, typeof asked === 'string' ? asked : '')
  if (typeof entry !== 'string') return { settings: entry }
  const own = models && entryFor(models, entry)
  return { name: entry, settings: typeof own === 'string' ? undefined : own }
}

/** A name's own entry, else that of the longest key whose last `*` stands for the rest of the name. */
function entryFor<Settings>(models: Models<Settings>, name: string): Settings | string | undefined {
  if (Object.hasOwn(models, name)) return models[name]
  const keys = Object.keys(models).filter((key) => key.endsWith('*') && name.startsWith(key.slice(0, -1)))
  const [longest] = keys.sort((a, b) => b.length - a.length)
  return longest === undefined ? undefined : models[longest]
}
