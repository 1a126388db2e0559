import type { JSONPath } from 'jsonc-parser'
import { z } from 'zod'
import { createParser, resolveFormat } from '../catalog/index.ts'
import { PARSER_OPTIONS, type ParserOptions } from '../catalog/options.ts'
import { isBuiltIn } from '../catalog/stored.ts'
import { type Diagnostic, isObject } from '../common/index.ts'
import type { Format } from '../format/index.ts'
import { describeFault } from '../validation/zod-fault.ts'
import { sourceFinder } from './exact-json.ts'
import { heldFormat, withinTimeLimit } from './held-format.ts'

/** A call as a case expects it. A missing key is not checked. */
export interface ExpectedCall {
  /** Checked only where the model wrote it, since a minted id is new on every run. */
  id?: string
  name?: string
  /** JSON text. */
  arguments?: string
  /** The case gave the arguments as a value, so their spacing and key order are free. */
  byValue?: boolean
}

/** Any part of a message. A missing key is not checked. */
export interface Expectation {
  reasoning?: string
  content?: string
  toolCalls?: ExpectedCall[]
  /** `null` says that no call was cut. */
  cutCall?: ExpectedCall | null
  finishReason?: string
  diagnostics?: { code: string; message?: string }[]
}

/** One turn of a model's output, with all that is needed to parse it again. */
export interface Case {
  id: string
  /** Where it was read. */
  file?: string
  line?: number
  /** The name under which the engine served the model. */
  servedModel?: string
  /** Ready for `createParser`. */
  options: ParserOptions & { format: Format }
  text: string
  /** The deltas as they arrived; joined, they are `text`. */
  chunks?: string[]
  tokenIds?: number[]
  /** The engine's. */
  finishReason: string
  expect?: Expectation
  /** What `checkCalls` found when the turn was recorded. */
  checks?: Diagnostic[]
  /** Whether `expect` holds to the byte, as in a recording, or up to outer whitespace and the spelling of JSON. */
  exact: boolean
}

/** What to make of cases that do not name a built-in format. */
export interface CaseDefaults {
  /** The format of cases that name neither a format nor a model. */
  format?: string | Format
  /** The same, by a model's name. */
  model?: string
  /** Formats of your own, which cases may then name by id or alias. One replaces a case's own format of the same id. */
  formats?: readonly Format[]
}

/** Unknown keys are allowed, but one from OpenAI's wire format would look like a test and check nothing. */
const instead = (advice: string) => z.undefined(`write ${advice}`).optional()

const expectedCall = z.object({
  id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
  function: instead('"name" and "arguments" in the call itself'),
})

/** Other languages write `null` for what JavaScript leaves out. */
export const optional = <T extends z.ZodType>(type: T) => type.nullish().transform((value) => value ?? undefined)

const expectation = z.object({
  reasoning: optional(z.string()),
  content: optional(z.string()),
  toolCalls: optional(z.array(expectedCall)),
  cutCall: expectedCall.nullish(),
  finishReason: optional(z.string()),
  diagnostics: optional(z.array(z.object({ code: z.string(), message: z.string().optional() }))),
  reasoning_content: instead('"reasoning"'),
  tool_calls: instead('"toolCalls"'),
  finish_reason: instead('"finishReason"'),
})

/** What a recording tells besides. A case written by hand may use these keys in a way of its own, which is ignored. */
const remarks = z.object({
  servedModel: z.string().optional().catch(undefined),
  checks: z
    .array(
      z.object({
        code: z.string().regex(/^[\w-]{1,60}$/),
        message: z.string(),
        call: z.int().optional(),
        argument: z.string().optional(),
      }),
    )
    .optional()
    .catch(undefined),
})

const storedCase = z.object(
  {
    version: optional(z.literal(1, 'this release reads only version 1')),
    id: optional(z.union([z.string(), z.number().transform(String)])),
    text: optional(z.string()),
    chunks: optional(z.array(z.string())),
    tokenIds: optional(z.array(z.int().nonnegative())),
    finishReason: optional(z.string()),
    expect: optional(expectation),
  },
  'a case is a JSON object',
)

/** Checks `value` against `schema`, and throws its first fault as one line. */
export function validate<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value)
  if (error) throw new Error(describeFault(error))
  return data
}

/** Reads the case that the JSON text `json` holds, or throws what is wrong with it. */
export function parseCase(json: string, file: string, line: number, defaults: CaseDefaults): Case {
  const value = JSON.parse(json)
  const { version, id, chunks, tokenIds, finishReason, expect, text = chunks?.join('') } = validate(storedCase, value)
  if (text === undefined) throw new Error('a case needs "text" or "chunks"')
  if (chunks && chunks.join('') !== text) throw new Error('"chunks", joined, are not the "text"')
  const exact = version === 1
  const given = Object.fromEntries(
    Object.keys(PARSER_OPTIONS)
      .filter((key) => value[key] != null)
      .map((key) => [key, value[key]]),
  )
  // Beside a format, an old recording may hold a `model` that is not a string.
  if (exact && given.format !== undefined && typeof given.model !== 'string') delete given.model
  const replaces = (own: Format) => own.id === given.format.id && !isBuiltIn(own)
  if (isObject(given.format)) given.format = defaults.formats?.find(replaces) ?? heldFormat(given.format)
  // A case written by hand starts in content unless it says otherwise.
  if (!exact && (given.startsIn ?? given.prompt ?? given.assume) === undefined) given.startsIn = 'content'
  const options = withFormat(given, defaults)
  // A wrong option or a format that stalls is a fault of the line, not a failure of the parser.
  if (isObject(given.format)) withinTimeLimit(text.length, () => tryOut(options, text, finishReason))
  else createParser(options)
  return {
    id: id ?? `${file}:${line}`,
    file,
    line,
    ...remarks.parse(value),
    options,
    text,
    chunks,
    tokenIds,
    finishReason: finishReason ?? 'stop',
    // An empty `expect` must not spare a case the checks that one with none gets.
    expect:
      expect && Object.values(expect).some((part) => part !== undefined) ? withArgumentText(expect, json) : undefined,
    exact,
  }
}

function tryOut(options: ParserOptions, text: string, finishReason?: string): void {
  for (const deltas of [[text], text]) {
    const parser = createParser(options)
    for (const delta of deltas) parser.push(delta)
    parser.end(finishReason)
  }
}

/** Settles the format that `options` or the defaults name. */
export function withFormat(options: ParserOptions, defaults: CaseDefaults): Case['options'] {
  const { format, model } = (options.format ?? options.model) === undefined ? defaults : options
  if ((format ?? model) === undefined) throw new Error('no format is named: give --format or --model')
  const name = typeof format === 'string' ? format.toLowerCase() : undefined
  const own = defaults.formats?.find(({ id, aliases }) => [id, ...aliases].some((key) => key.toLowerCase() === name))
  return { ...options, ...(model && { model }), format: own ?? resolveFormat({ format, model }) }
}

/** Takes arguments that are given as a value from the case's source, where their numbers still have every digit. */
function withArgumentText(expect: z.output<typeof expectation>, json: string): Expectation {
  const sourceAt = sourceFinder(json)
  const read = ({ arguments: given, ...call }: z.output<typeof expectedCall>, ...path: JSONPath): ExpectedCall =>
    given === undefined || typeof given === 'string'
      ? { ...call, arguments: given }
      : { ...call, arguments: sourceAt(['expect', ...path, 'arguments']), byValue: true }
  return {
    ...expect,
    toolCalls: expect.toolCalls?.map((call, index) => read(call, 'toolCalls', index)),
    cutCall: expect.cutCall && read(expect.cutCall, 'cutCall'),
  }
}

/** Whether a call's id stands in the model's output, and so is the same on every run. */
export function isModelsId(id: string, text: string): boolean {
  return id !== '' && text.includes(id)
}
