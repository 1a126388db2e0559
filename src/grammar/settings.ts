import { OptionsError } from '../common/index.ts'
import { check, either, FLAG, oneOf, shape, type Table } from '../options/index.ts'

/** When structural tags are sent, and what they enforce. */
export interface StructuralTagSettings {
  /** `'always'` (the default) tags every request with tools; `'auto'` spares an `auto` choice with no strict tool or call limit. */
  scope?: 'always' | 'auto'
  /** `'auto'` (the default) enforces a tool's parameters unless it says `strict: false`; `'strict'` enforces them all. */
  schema?: 'auto' | 'strict'
  /** Under `auto` with a `response_format`, the model may either call or answer. Default: true. */
  allowToolCallsWithStructuredOutput?: boolean
  /** Who lets reasoning through: the tag, or the engine (`'backend'`). `'auto'`, the default, follows `engineParsesReasoning`. */
  reasoningBoundary?: 'auto' | 'structural_tag' | 'backend'
  /** Bars think markers from the answer, and call openers from reasoning. Default: true. */
  excludeSpecialTokens?: boolean | null
  /** Arguments may come in any order. Required and repeated keys then go unchecked. Default: false. */
  toolArgumentsAnyOrder?: boolean
}

/** The options that decide what a tag may hold. */
export interface TagOptions {
  /** Default: on, with the default settings. */
  structuralTag?: boolean | StructuralTagSettings
  /** The engine's xgrammar, such as `'0.2.8'`. Default: a current one. */
  xgrammarVersion?: string
  /** The engine runs its own reasoning parser, and so holds a grammar back until reasoning ends. Default: false. */
  engineParsesReasoning?: boolean
}

export interface TagSettings
  extends Required<Omit<StructuralTagSettings, 'reasoningBoundary' | 'excludeSpecialTokens'>> {
  isOn: boolean
  /** The engine's xgrammar can compile our tags. */
  isCompilable: boolean
  /** The engine has refused the tag. */
  isRefused?: boolean
  /** The engine lets reasoning through before the grammar starts. */
  grammarWaits: boolean
  excludeSpecialTokens: boolean
}

/** The first xgrammar that lets unbounded text stand before the end of a sequence, as nearly every tag needs. */
export const FIRST_XGRAMMAR = '0.1.34'

const VERSION = /^\s*v?(\d+)\.(\d+)(?:\.(\d+))?/i

const SINCE = {
  excludeSpecialTokens: '0.1.30',
  allowToolCallsWithStructuredOutput: '0.1.34',
  toolArgumentsAnyOrder: '0.2.3',
} as const

export const TAG_OPTIONS: Table<TagOptions> = {
  structuralTag: either(
    FLAG,
    shape<StructuralTagSettings>({
      scope: oneOf(['always', 'auto']),
      schema: oneOf(['auto', 'strict']),
      allowToolCallsWithStructuredOutput: FLAG,
      reasoningBoundary: oneOf(['auto', 'structural_tag', 'backend']),
      excludeSpecialTokens: FLAG,
      toolArgumentsAnyOrder: FLAG,
    }),
  ),
  xgrammarVersion: check('a version, such as "0.2.8"', (value) => typeof value === 'string' && VERSION.test(value)),
  engineParsesReasoning: FLAG,
}

/** Takes checked options. Throws an `OptionsError` for settings that cannot work together. */
export function checkTagSettings({ structuralTag, xgrammarVersion, engineParsesReasoning }: TagOptions): void {
  const given = typeof structuralTag === 'object' ? structuralTag : {}
  for (const [key, since] of Object.entries(SINCE)) {
    if (given[key as keyof typeof SINCE] && isOlder(xgrammarVersion, since))
      throw new OptionsError(`The option "structuralTag.${key}" needs xgrammar ${since}, not ${xgrammarVersion}.`)
  }
  if (given.reasoningBoundary === 'structural_tag' && engineParsesReasoning) {
    throw new OptionsError(
      'The option "structuralTag.reasoningBoundary" cannot be "structural_tag" with "engineParsesReasoning": the engine starts the tag after reasoning, so the model would have to close it twice. Use "auto".',
    )
  }
}

export function tagSettings({ structuralTag, xgrammarVersion, engineParsesReasoning }: TagOptions): TagSettings {
  const given = typeof structuralTag === 'object' ? structuralTag : {}
  return {
    isOn: structuralTag !== false,
    isCompilable: !isOlder(xgrammarVersion, FIRST_XGRAMMAR),
    grammarWaits: engineParsesReasoning || given.reasoningBoundary === 'backend',
    scope: given.scope ?? 'always',
    schema: given.schema ?? 'auto',
    allowToolCallsWithStructuredOutput: given.allowToolCallsWithStructuredOutput ?? true,
    excludeSpecialTokens: given.excludeSpecialTokens ?? true,
    toolArgumentsAnyOrder: given.toolArgumentsAnyOrder ?? false,
  }
}

const isOlder = (version: string | undefined, than: string) => version !== undefined && rank(version) < rank(than)

function rank(version: string): number {
  const [, ...parts] = VERSION.exec(version) ?? []
  return parts.reduce((sum, part = '0') => sum * 1000 + Number(part), 0)
}
