/** What can be found out of an engine and its model before any check, whatever the model chooses to say. */
import { detectFormat, explainFormat } from '../catalog/index.ts'
import { isPlain } from '../catalog/plain.ts'
import { resolveModel } from '../catalog/resolve.ts'
import type { Target } from '../client/target.ts'
import { isObject, type Json, OptionsError, type Strand } from '../common/index.ts'
import type { EngineName } from '../engines/index.ts'
import { textIn } from '../engines/shared.ts'
import { nameOf } from '../format/index.ts'
import { certainStart } from '../request/start.ts'
import { knownModel } from '../request/thinking.ts'
import { excerpt, StreamError } from '../stream/errors.ts'
import type { StreamOptions } from '../stream/options.ts'
import { type Link, TIMED_OUT } from './link.ts'
import { QUESTIONS } from './questions.ts'
import { foreignMarkers } from './vocabulary.ts'

/** What the report begins with. */
export interface Facts {
  engine: string
  model: string
  format?: string
  /** Why it is that format. */
  reason?: string
  mode: string
  /** Where unbraid sends a request with tools, and whether it reads the reply itself. */
  route?: string
  isParsed: boolean
  start?: { strand: Strand; by: 'setting' | 'prompt' | 'guess' }
  grammarBackend: string
  contextLength?: number
}

/** The facts, with what the checks and their causes go by. */
export interface Survey {
  facts: Facts
  target: Target
  /** The flags by which the user has set what unbraid would detect. */
  overrides: readonly string[]
  mayThink: boolean
  /** The prompt changes with the model's switch for thinking. */
  isSwitchable: boolean
  /** The markers of the template's turns, if the model has a token for none of them. */
  foreignMarkers: string[]
}

const LOCKED = [401, 403]
/** What an engine says while it loads, and a gateway while its engine is away. */
const AWAY = [502, 503, 504]
/** What a web site says to a request for a turn, if it does not answer with a page. */
const NO_POSTS = [405, 501]
const MAX_NAMED = 10

/** The name to ask the engine for. `given` may instead say what an engine's only model really is, as it does to `serve`. */
export async function chooseModel(link: Link, given: string | undefined): Promise<string> {
  const { data } = await link.models().catch((error): Json => {
    checkReached(error.name === TIMED_OUT ? { code: TIMED_OUT } : error)
    if (given !== undefined) return {}
    if (error.code === 'broken-frame') throw notAnEngine(error)
    throw new OptionsError(`No models are listed there: ${excerpt(error.message)}. ${UNLISTED}`)
  })
  const names = (Array.isArray(data) ? data.filter(isObject) : []).flatMap(({ id }) => textIn(id) ?? [])
  // Ollama takes a name without its usual tag.
  if (names.length === 1 && names[0] !== `${given}:latest`) return names[0] as string
  if (given !== undefined) return given
  if (names.length === 0) throw new OptionsError(`No models are listed there. ${UNLISTED}`)
  const shown = [...names.slice(0, MAX_NAMED).map(excerpt), ...(names.length > MAX_NAMED ? ['…'] : [])]
  throw new OptionsError(`The engine has ${names.length} models. Choose one with --model: ${shown.join(', ')}`)
}

const UNLISTED = 'Check --upstream, or name the model with --model.'

const notAnEngine = ({ message }: { message: string }) =>
  new OptionsError(`That address does not answer as an engine does. Check --upstream. (${excerpt(message)})`)

/** Throws if an error says that the engine is not there for us. */
function checkReached({ code, status = 0, message }: { code?: string; status?: number; message?: string }) {
  const unreachable = (words: string) => new StreamError('engine-unreachable', words)
  if (code === TIMED_OUT) throw unreachable('The engine did not answer in time. Check --upstream, or raise --timeout.')
  if (code === 'engine-unreachable') throw unreachable(`${message}. Start it, or correct --upstream.`)
  if (LOCKED.includes(status))
    throw unreachable(`The engine wants a key, or another one (${status}). Give --upstream-key.`)
  if (code === 'engine-error' && AWAY.includes(status))
    throw unreachable(`The engine is not ready: ${excerpt(message)}`)
}

export async function survey(link: Link, model: string, overrides: readonly string[]): Promise<Survey> {
  const bare = { model, ...QUESTIONS.greeting }
  const request = { model, ...QUESTIONS.greetingWithTools }
  // This also loads the model, and only a loaded one shows its context.
  const { error } = await link.ask('engine', { request: bare })
  if (error) checkReached(error)
  if (error && (error.code === 'broken-frame' || NO_POSTS.includes(error.status ?? 0))) throw notAnEngine(error)
  if (error?.status === 404) throw new OptionsError(`${excerpt(error.message)} (404). Check --upstream and --model.`)

  const { target } = await link.describe('unbraid', { request })
  const { engine, format, chatTemplate, mode = 'auto' } = target
  link.introduce({ engine: engine.name as EngineName, format, model: target.model, chatTemplate })
  const { route, error: refusal } = await link.ask('unbraid', { request })
  const options = refusal ? {} : link.lastOptions
  const facts: Facts = {
    engine: engine.name,
    model,
    format: format && nameOf(format),
    reason: reasonFor(target),
    mode,
    route: refusal ? undefined : route,
    isParsed: format !== undefined && mode !== 'passthrough' && options.parse !== false,
    start: startOf(target, options),
    grammarBackend: target.grammarBackend ?? engine.backend,
    contextLength: target.contextLength ?? target.details.slotLength,
  }
  return {
    facts,
    target,
    overrides,
    ...(await thinkingOf(link, target, bare)),
    foreignMarkers: await foreignMarkers(link, target, model),
  }
}

function reasonFor(target: Target): string | undefined {
  const { format, isFormatNamed, isFormatLearned, model, chatTemplate, tokenizer } = target
  if (!format) return undefined
  if (isFormatNamed) return 'your settings name it'
  if (isPlain(format)) return 'the chat template has no calls, so unbraid describes plain ones'
  if (isFormatLearned || format === tokenizer?.format) return 'it reads back what the chat template writes'
  if (detectFormat({ chatTemplate })) return 'the chat template has its markup'
  return explainFormat({ model })?.reason.replace(/^its/, "the model's")
}

function startOf({ format, startsIn: given }: Target, { prompt, startsIn, assume }: StreamOptions): Facts['start'] {
  const certain = format && certainStart(format, { prompt, startsIn })
  if (certain) return { strand: certain.strand, by: given ? 'setting' : 'prompt' }
  return assume && { strand: assume, by: 'guess' }
}

async function thinkingOf(link: Link, target: Target, request: Json) {
  const { format, model, chatTemplate, hasThinkingSwitch, engine } = target
  if (!format) return { mayThink: true, isSwitchable: false }
  const known = knownModel(format, resolveModel({ format, model }).model, chatTemplate, hasThinkingSwitch)
  const promptWith = async (thinking: boolean) => (await link.describe('unbraid', { request, thinking })).prompt.text
  const [on, off] = [await promptWith(true), await promptWith(false)]
  return {
    mayThink: known.thinking !== undefined,
    isSwitchable: known.isSwitchable && !engine.isStandard && (on === undefined || on !== off),
  }
}
