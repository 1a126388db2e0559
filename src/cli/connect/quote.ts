/** A server chooses its model's name, so wherever that is written it must stay text. */

/** One word for a POSIX shell. */
export function shellWord(text: string): string {
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}

/** TOML reads JSON's strings, so long as they hold no control codes. */
export const tomlString = (text: string): string => JSON.stringify(text)

/** JSON for opencode, which first replaces `{env:NAME}` and `{file:PATH}` in its text. `kept` is the one that is meant. */
export function opencodeJson(config: object, kept: string): string {
  return JSON.stringify(config, null, 2).replace(/"(?:\\.|[^"\\])*"/g, (literal, at: number, json: string) =>
    literal === JSON.stringify(kept) && json.endsWith('"apiKey": ', at) ? literal : literal.replaceAll('{', '\\u007b'),
  )
}
