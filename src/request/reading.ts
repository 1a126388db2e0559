import { detectFormat } from '../catalog/index.ts'
import { resolveModel } from '../catalog/resolve.ts'
import { isObject, type Json, OptionsError, RequestError } from '../common/index.ts'
import type { Format, RequestHook } from '../format/index.ts'
import { type Engine, engineNamed } from './engines.ts'
import { mendHistory } from './history.ts'
import type { AdjustOptions } from './options.ts'
import { readSettings, type Settings } from './settings.ts'
import { assuming, certainStart, guessedStart, type Start } from './start.ts'
import { isSwitchedOn, needsEngineBudget, type Subject, switchThinking } from './thinking.ts'
import { type Choice, readChoice } from './tools.ts'
import type { Warn } from './warnings.ts'

/** What a request and its options ask for: all that the choice of a grammar depends on. */
export interface Reading {
  /** After the hooks, but still in the caller's terms. */
  request: Json
  format: Format
  engine: Engine
  backend: Engine['backend']
  isChat: boolean
  settings: Settings
  start: Start
  choice: Choice
  /** A cap on reasoning that is left for the engine to keep. */
  budget: number | undefined
  warn: Warn
}

/** Takes checked options. */
export function readRequest(given: unknown, options: AdjustOptions, warn: Warn): Reading {
  const engine = engineNamed(options.engine)
  const settings = readSettings(options)
  if (!isObject(given)) throw new RequestError(undefined, 'expected an object')
  const subject = identify(given, options)
  const { format } = subject
  const certain = certainStart(format, options)
  const wishes = {
    thinking: options.thinking,
    budget: options.thinkingBudget,
    ifUnsaid: certain?.strand === 'reasoning',
  }
  const switched = switchThinking(given, subject, engine, wishes, warn)
  const mended = { ...switched, messages: mendHistory(given.messages, format, engine, warn) }
  const request = [format.request?.hook, options.hook].reduce(runHook, mended)
  // A hook may have switched thinking too.
  const isOn = isSwitchedOn(request, subject)
  return {
    request,
    format,
    engine,
    backend: options.grammarBackend ?? engine.backend,
    isChat: options.route !== 'completions',
    settings,
    start: certain ?? assuming(options.assume, guessedStart(subject, isOn, request)),
    choice: readChoice(request, settings.schema === 'strict'),
    budget: needsEngineBudget(subject, isOn) ? wishes.budget : undefined,
    warn,
  }
}

function runHook(request: Json, hook: RequestHook | undefined): Json {
  const result = hook?.(request) ?? request
  if (isObject(result) && Array.isArray(result.messages)) return result
  throw new OptionsError('A "hook" must return the whole request or nothing, and cannot be async.')
}

function identify(request: Json, { format, model: given, chatTemplate }: AdjustOptions): Subject {
  const model = given ?? (typeof request.model === 'string' ? request.model : undefined)
  return { chatTemplate, ...resolveModel({ format: format ?? detectFormat({ chatTemplate }), model }) }
}
