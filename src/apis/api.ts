import { z } from 'zod'
import {
  type ChatTool,
  type ChatToolChoice,
  type Diagnostic,
  isObject,
  type Json,
  RequestError,
} from '../common/index.ts'
import type { EngineChunk } from '../common/wire.ts'
import type { ApiFailure } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import type { Relay } from '../stream/relay.ts'
import type { ReadResponse } from '../stream/wrap.ts'
import { firstFault } from '../validation/zod-fault.ts'

/** An OpenAI chat request. */
export interface ChatRequest extends Json {
  model?: string
  messages: (Json & { role: string })[]
  tools?: ChatTool[]
  tool_choice?: ChatToolChoice
}

/** An API that clients speak: a translation in, and a way to write the answer out. */
export interface Api<Request = ChatRequest> {
  /** Throws a `RequestError` that names the field at fault. `echoed` is what a store has the reply say of its state. */
  translate(body: unknown, echoed?: Json): Translation<Request>
  /** The JSON body of an error response. */
  errorBody(failure: ApiFailure): Json
}

/** Patterns for the fields of a translated request, each with the field that the client wrote. */
export type FieldNames = readonly (readonly [RegExp, string])[]

/** A fault that was found after the translation must still name the client's own field. */
export function inClientTerms(failure: ApiFailure, names: FieldNames): ApiFailure {
  const { param, message, status, code } = failure
  const renaming = param && names.find(([pattern]) => pattern.test(param))
  if (!renaming) return failure
  const own = param.replace(...renaming)
  return { status, code, param: own, message: message.replace(param, () => own) }
}

/** A client's request in the engine's terms, and the means to answer it in the client's. */
export interface Translation<Request = ChatRequest> {
  request: Request
  stream: boolean
  /** The client's thinking switch, where the request cannot say it. Absent, the model's default holds. */
  thinking?: boolean
  /** The most tokens that the client allows for reasoning. */
  thinkingBudget?: number
  /** The field in which the client asked for an output format, if it did. */
  formatField?: 'response_format' | 'text.format' | 'output_config.format'
  /** The fields that it wrote and OpenAI does not know. */
  extensions?: readonly string[]
  /** What the translation had to leave out. */
  warnings: Diagnostic[]
  /** Answers from the engine's stream. */
  relay(options: StreamOptions, userAgent?: string): Relay
  /** Answers from the engine's whole response, unless that has been `read`. It gives JSON text, so that numbers keep their digits. */
  respond(response: EngineChunk, options: StreamOptions, read?: ReadResponse): string
}

/** Any object, kept as it is: a schema or a tool's input may have a key such as `__proto__`, which a copy would lose. */
export const jsonObject = z.custom<Json>(isObject, 'Invalid input: expected object')

/** For a bigint, the nearest integer that a double holds. Anything else is left as it is. */
export function nearestSafe(value: unknown): unknown {
  if (typeof value !== 'bigint') return value
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number(value), Number.MAX_SAFE_INTEGER))
}

/** A number that may also be a bigint, which keeps its digits. */
export function orLarge(schema: z.ZodType<number>) {
  return z.custom<number | bigint>().superRefine((value, context) => {
    for (const { message } of schema.safeParse(nearestSafe(value)).error?.issues ?? []) context.addIssue(message)
  })
}

/** A field that refers to something that only the vendor's own servers keep. */
export const stored = z.never('This server keeps no such thing, so send the content itself with each request')

/** A list of items, for which a bare string may stand. */
export function listOr<Item extends z.ZodType>(fromText: (text: string) => unknown, item: Item) {
  return z.preprocess((value) => (typeof value === 'string' ? [fromText(value)] : value), z.array(item))
}

type Typed = z.ZodObject<{ type: z.ZodLiteral<string> | z.ZodEnum }, z.core.$ZodObjectConfig>

/** One of these objects, told apart by `type`. Vendors keep adding types, so any other becomes `{ type: 'other' }`. */
export function orOther<const Options extends readonly Typed[]>(options: Options) {
  const known = new Set(options.flatMap(({ shape: { type } }) => ('values' in type ? [...type.values] : type.options)))
  const other = z.object({ type: z.literal('other'), given: z.string() })
  return z.preprocess(
    (value) => {
      const type = (value as Json | null | undefined)?.type
      return typeof type === 'string' && !known.has(type) ? { type: 'other', given: type } : value
    },
    z.discriminatedUnion('type', [other, ...options], 'Invalid input: expected an object with a type'),
  )
}

/** Describing each of a long list's faults would take seconds. */
const FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true }

/** Checks a body against a schema, and throws a `RequestError` for its first fault. */
export function validate<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const result = schema.safeParse(body, FIRST_FAULT)
  if (result.success) return result.data
  const { path, message } = firstFault(result.error)
  throw new RequestError(path, message)
}

/** Leaves out the fields that the client did not set, since some engines refuse a null. */
export function compact<Fields extends object>(fields: Fields): { [Key in keyof Fields]: Exclude<Fields[Key], null> } {
  const set: Partial<Fields> = {}
  for (const key in fields) if (fields[key] != null) set[key] = fields[key]
  return set as never
}

/** Asks for a stream with the usage that Responses and Messages must report. */
export function streamFields(stream: boolean): Json {
  return stream ? { stream, stream_options: { include_usage: true } } : {}
}
