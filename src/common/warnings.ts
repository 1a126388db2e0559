/** What a warning is about. docs/diagnostics.md says what to do about each. */
export type WarningCode =
  | 'format-not-enforced'
  | 'choice-not-enforced'
  | 'call-limit-not-enforced'
  | 'constraint-dropped'
  | 'json-fallback'
  | 'schema-relaxed'
  | 'reasoning-skipped'
  | 'thinking-budget-ignored'
  | 'thinking-not-switchable'
  | 'history-repaired'
  | 'words-added'
  | 'chat-not-raw'
  | 'field-dropped'
  | 'item-dropped'
  | 'tool-dropped'
  | 'max-tokens-assumed'
  | 'max-tokens-lowered'

/** Something that a request asks for and will not get in full. It never quotes a message. */
export interface Warning {
  code: WarningCode
  message: string
}

export type Warn = (code: WarningCode, message: string) => void

export const warnInto =
  (warnings: Warning[]): Warn =>
  (code, message) =>
    warnings.push({ code, message })
