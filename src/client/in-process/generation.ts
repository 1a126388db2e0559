/** Answers a completions request by calling `generate`, as an engine would by sampling. */
import { isObject, type Json, merged, RequestError, without } from '../../common/index.ts'
import { type EngineChunk, mintId, type Usage, unixTime } from '../../common/wire.ts'
import { readResponseFormat } from '../../grammar/constraints.ts'
import { excerpt, StreamError } from '../../stream/errors.ts'
import type { StreamOptions } from '../../stream/options.ts'
import { piecesOf } from '../../stream/pieces.ts'
import type { Generate, GenerateInput, GenerateRequest } from './generate.ts'
import { Pacer } from './pacer.ts'
import { rulesFor } from './rules.ts'
import { TurnSoFar } from './turn-so-far.ts'
import { type Delta, IdTurn, TextTurn, type Turn, type TurnRules } from './turns.ts'

/** Hears one choice. While a promise that it gives is pending, the model waits. */
export interface ChoiceListener {
  onDelta(field: Turn['field'], delta: Delta): unknown
  onFinish(reason: string): unknown
}

/** What is for us to do, and not for the model. */
const OUR_FIELDS = 'prompt prompt_text context_length n stop stream stream_options'.split(' ')

export class Generation {
  readonly envelope: EngineChunk
  /** How many choices there are to run. */
  readonly n: number
  readonly pacer = new Pacer()
  readonly #generate: Generate
  readonly #options: StreamOptions
  readonly #rules: TurnRules
  readonly #input: Omit<GenerateInput, 'signal'>
  readonly #turns: Turn[] = []
  #running: AbortController | undefined

  /** `options` are those that the reply will be read with. Throws for what an engine would refuse. */
  constructor(generate: Generate, body: Json, options: StreamOptions) {
    const rules = rulesFor(body, options)
    const limit = Number.isFinite(rules.maxTokens) && { max_tokens: rules.maxTokens }
    // Libraries take only a number for a seed.
    const seed = typeof body.seed === 'bigint' && { seed: Number(BigInt.asUintN(32, body.seed)) }
    const own = { ...limit, ...seed, stop_token_ids: [...rules.stopIds] }
    const request = merged(without(body, OUR_FIELDS), own) as GenerateRequest
    const format = readResponseFormat(body.response_format)
    const wanted = merged(
      format?.kind === 'json' && { schema: format.given ?? format.schema },
      typeof body.grammar === 'string' && { grammar: body.grammar },
    )
    this.envelope = { id: mintId('chatcmpl-'), created: unixTime(), model: request.model }
    this.n = Number(body.n ?? 1)
    this.#generate = generate
    this.#options = options
    this.#rules = rules
    this.#input = merged({ prompt: body.prompt_text as string, promptIds: body.prompt as number[], request }, wanted)
  }

  get usage(): Usage {
    const prompt_tokens = this.#rules.promptIds.length
    const completion_tokens = this.#turns.reduce((sum, turn) => sum + turn.tokens, 0)
    return { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens }
  }

  /** Tells the model to stop. */
  cancel(reason?: unknown): void {
    this.#running?.abort(reason)
  }

  /** Runs one choice to its end. It throws a `StreamError` if the model fails, and gives up if it is cancelled. */
  async run(index: number, listener: ChoiceListener): Promise<void> {
    this.#running = new AbortController()
    const { signal } = this.#running
    const { request, promptIds } = this.#input
    // With one seed, all the choices would be the same.
    const seed = typeof request.seed === 'number' && { seed: request.seed + index }
    const input = merged(this.#input, { promptIds: [...promptIds], request: merged(request, seed), signal })
    let turn: Turn | undefined
    let returned: unknown
    let failure: StreamError | undefined
    const { pacer } = this
    try {
      const pieces = piecesOf(await this.#generate(input), 'generate must return')
      signal.addEventListener('abort', () => pieces.close())
      if (signal.aborted) pieces.close()
      while (!signal.aborted && turn?.finishReason === undefined) {
        const { done, value } = await pieces.next()
        if (done) returned = value
        if (done || signal.aborted) break
        pacer.tick()
        const piece = deltaOf(value)
        if (piece.length > 0) {
          turn ??= this.#begin(piece)
          const pause = listener.onDelta(turn.field, turn.read(piece))
          if (pause !== undefined) await pause
        }
        if (pacer.isBreakDue) await pacer.takeBreak()
      }
    } catch (error) {
      failure = failureOf(error)
    }
    if (signal.aborted) return
    if (failure || turn?.finishReason) this.cancel()
    this.#running = undefined
    if (turn && !turn.finishReason) await listener.onDelta(turn.field, turn.rest())
    if (failure) throw failure
    await listener.onFinish(reasonFor(turn, returned))
  }

  #begin(first: Delta): Turn {
    const turn = new (typeof first === 'string' ? TextTurn : IdTurn)(
      this.#rules,
      new TurnSoFar(this.#options, this.#input.schema !== undefined),
    )
    this.#turns.push(turn)
    return turn
  }
}

function deltaOf(piece: unknown): Delta {
  if (typeof piece === 'string') return piece
  if (Array.isArray(piece) && piece.every(Number.isInteger)) return piece
  if (piece instanceof Uint8Array) throw new TypeError('it must yield text or arrays of token ids, not bytes')
  const list = Array.isArray(piece) || ArrayBuffer.isView(piece) ? Array.from(piece as unknown[]) : [piece]
  if (list.every((id) => typeof id === 'bigint' || Number.isInteger(id))) return list.map(Number)
  const kind = isObject(piece) ? `an object with the keys ${Object.keys(piece).join(', ')}` : String(piece)
  throw new TypeError(`it must yield text or arrays of token ids, not ${excerpt(kind)}`)
}

/** Many libraries leave the stop token out, so a bare end is a stop wherever a model could have stopped. */
function reasonFor(turn: Turn | undefined, returned: unknown): string {
  if (returned === 'stop' || returned === 'length') return returned
  if (turn?.finishReason) return turn.finishReason
  if (typeof returned !== 'string' && turn?.isWhole()) return 'stop'
  const how = typeof returned === 'string' ? `with ${JSON.stringify(excerpt(returned))}` : 'with no stop token'
  const cure = "If the model did end it, yield its stop token, or return 'stop' or 'length'."
  throw new StreamError('unfinished', `generate ended ${how} before the turn was whole. ${cure}`)
}

function failureOf(cause: unknown): StreamError {
  if (cause instanceof RequestError) return new StreamError(cause.code, cause.message, { status: cause.status, cause })
  const message = `generate failed: ${String(Object(cause).message ?? cause)}`
  return new StreamError('engine-error', message, { status: 500, cause })
}
