import { explainFormat, resolveFormat } from '../catalog/index.ts'
import { spelledBy } from '../catalog/resolve.ts'
import { type Format, OptionsError, RequestError, type RequestHook } from '../format/index.ts'
import { type Engine, engineNamed } from './engines.ts'
import { mendHistory } from './history.ts'
import { isObject, type Json } from './json.ts'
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
  /** The model's name, if it spells its format in its own way, which the parser must then be told. */
  respelledBy: string | undefined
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
    respelledBy: subject.model?.spells && modelName(given, options),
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

function modelName(request: Json, options: AdjustOptions): string | undefined {
  return options.model ?? (typeof request.model === 'string' ? request.model : undefined)
}

function identify(request: Json, options: AdjustOptions): Subject {
  const model = modelName(request, options)
  const chatTemplate = options.chatTemplate
  const detected = explainFormat({ model, chatTemplate: options.format == null ? chatTemplate : undefined })
  const format = resolveFormat({ format: options.format ?? detected?.format, model })
  const line = detected?.format === format ? detected.model : undefined
  return { format: spelledBy(line, format), chatTemplate, model: line }
}
