import { explainFormat, resolveFormat } from '../catalog/index.ts'
import { type Format, RequestError } from '../format/index.ts'
import type { Engine } from './engines.ts'
import { mendHistory } from './history.ts'
import { isObject, type Json } from './json.ts'
import { type AdjustOptions, readOptions } from './options.ts'
import type { Settings } from './settings.ts'
import { certainStart, guessedStart, type Start } from './start.ts'
import { type Subject, switchThinking } from './thinking.ts'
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

export function readRequest(given: unknown, options: AdjustOptions, warn: Warn): Reading {
  const { engine, settings } = readOptions(options)
  if (!isObject(given)) throw new RequestError(undefined, 'expected an object')
  const subject = identify(given, options)
  const { format } = subject
  const certain = certainStart(format, options)
  const wishes = {
    thinking: options.thinking ?? undefined,
    budget: options.thinkingBudget ?? undefined,
    ifUnsaid: certain?.strand === 'reasoning',
  }
  const switched = switchThinking(given, subject, engine, wishes, warn)
  let request: Json = { ...switched.request, messages: mendHistory(given.messages, format, engine, warn) }
  for (const hook of [format.request?.hook, options.hook]) request = hook?.(request) ?? request
  return {
    request,
    format,
    engine,
    backend: options.grammarBackend ?? engine.backend,
    isChat: options.route !== 'completions',
    settings,
    start: certain ?? guessedStart(subject, switched.isOn, request),
    choice: readChoice(request, settings.schema === 'strict'),
    budget: switched.budget,
    warn,
  }
}

function identify(request: Json, options: AdjustOptions): Subject {
  const model = options.model ?? (typeof request.model === 'string' ? request.model : undefined)
  const chatTemplate = options.chatTemplate ?? undefined
  const detected = explainFormat({ model, chatTemplate: options.format == null ? chatTemplate : undefined })
  const format = resolveFormat({ format: options.format ?? detected?.format, model })
  return { format, chatTemplate, model: detected?.format === format ? detected.model : undefined }
}
