/** Reads a request's body, within the server's limits. */
import type { Readable, Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import type { Context } from 'hono'
import { type Json, type Outline, outlineOf, RequestError } from '../common/index.ts'
import type { KeptTranslation, Room, Translator } from '../store/index.ts'
import { excerpt, StreamError } from '../stream/errors.ts'
import type { BodyBuffer, Memory } from './memory.ts'
import { readBytes, type Sources } from './read-bytes.ts'
import type { Env } from './sink.ts'

/** Parsing more would hold up every other request for seconds. A prompt of a million token ids is well within it. */
const MAX_VALUES = 2_000_000
/** What a value counts for, in bytes: it is parsed, checked and copied. */
const VALUE_WEIGHT = 128
/** A body up to this size is read in one call, which is faster than through a web stream. */
const SMALL_BODY = 2 ** 18
/** Names are remembered, and quoted in the log. */
const MAX_NAME_LENGTH = 1024
const DECODERS = new Map<string, () => Transform>([
  ['gzip', createUnzip],
  ['x-gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
])

/** A request's body. `free` gives its memory back, once it has been answered. */
interface Admitted<Body> {
  body: Body
  free(): void
}

/** The server's limits on bodies. */
export interface BodyLimits {
  maxSize: number
  memory: Memory
}

/** A request that has been read. */
export interface ReadRequest {
  translated: KeptTranslation
  sources: Sources | undefined
}

/** Reads and translates a request. */
export function readBody(c: Context<Env>, api: Translator, limits: BodyLimits): Promise<Admitted<ReadRequest>> {
  return admit(c, limits, async (bytes, share) => {
    const outline = outlineOf(bytes)
    await share.take(bytes.length, weigh(bytes, outline, limits.memory))
    const { value, sources } = await parse(bytes, outline)
    const translated = await api.translate(value, share)
    checkNames(translated.request)
    return { translated, sources }
  })
}

/** Reads a request that is not to be parsed. */
export function readUnparsed(c: Context<Env>, limits: BodyLimits): Promise<Admitted<Buffer>> {
  return admit(c, limits, (bytes, share) => share.take(bytes.length, bytes.length).then(() => bytes))
}

/** Hono's `bodyLimit` would need the global `Request` replaced, and would read every body through a web stream. */
async function admit<Body>(
  c: Context<Env>,
  { maxSize, memory }: BodyLimits,
  read: (bytes: Buffer, share: Share) => Promise<Body>,
): Promise<Admitted<Body>> {
  const encoding = c.req.header('content-encoding')?.toLowerCase() || 'identity'
  const decoder = encoding === 'identity' ? undefined : decoderOf(encoding)
  const declared = Number(c.req.header('transfer-encoding') ? undefined : c.req.header('content-length'))
  checkSize(declared, maxSize)
  const sent = memory.buffer(declared)
  const decoded = decoder && memory.buffer()
  const share = new Share({ maxSize, memory }, c.req.raw.signal)
  try {
    let bytes = await receive(c, declared, maxSize, sent)
    if (decoder && decoded) bytes = await decode(decoder().end(bytes), encoding, maxSize, decoded)
    return { body: await read(bytes, share), free: share.free }
  } catch (error) {
    share.free()
    throw error
  } finally {
    sent.drop()
    decoded?.drop()
  }
}

/** One request's share of the limits: its body, and then whatever it recalls from the store. */
export class Share implements Room {
  readonly #limits: BodyLimits
  readonly #hangUp: AbortSignal
  readonly #taken: (() => void)[] = []
  #size = 0
  #weight = 0

  constructor(limits: BodyLimits, hangUp: AbortSignal) {
    this.#limits = limits
    this.#hangUp = hangUp
  }

  async take(size: number, weight: number): Promise<void> {
    const { maxSize, memory } = this.#limits
    if (this.#size + size > maxSize)
      throw tooLarge(`and what it refers to are over the limit of ${maxSize} bytes, which --max-body-size raises`)
    this.#size += size
    this.#taken.push(await memory.admit(weight, this.#hangUp, this.#weight))
    this.#weight += weight
  }

  reserve(size: number, values: number): Promise<void> {
    if (values > MAX_VALUES) throw tooLarge(`refers to ${values} JSON values, over the limit of ${MAX_VALUES}`)
    return this.take(size, size + values * VALUE_WEIGHT)
  }

  readonly free = (): void => {
    for (const free of this.#taken.splice(0)) free()
  }
}

/** Throws a `RequestError` if a translated request's model or one of its tools has too long a name. */
function checkNames({ model, tools }: Json): void {
  const check = (param: string, name: unknown) => {
    if (typeof name === 'string' && name.length > MAX_NAME_LENGTH)
      throw new RequestError(param, `A name may have at most ${MAX_NAME_LENGTH} characters.`)
  }
  check('model', model)
  if (Array.isArray(tools))
    for (const [at, tool] of tools.entries()) check(`tools[${at}].function.name`, tool?.function?.name)
}

function decoderOf(encoding: string): () => Transform {
  const decoder = DECODERS.get(encoding)
  if (decoder) return decoder
  const message = `The request body is encoded as ${excerpt(encoding)}. Send it plain, or as gzip, deflate or br.`
  throw new StreamError('unsupported-encoding', message, { status: 415 })
}

async function receive(
  { req, env }: Context<Env>,
  declared: number,
  maxSize: number,
  into: BodyBuffer,
): Promise<Buffer> {
  if (env?.direct) return gatherFromNode(env.direct.req, maxSize, into)
  if (declared <= SMALL_BODY) return Buffer.from(await req.raw.arrayBuffer())
  // Cancelling the body would close the socket before the refusal is sent.
  return gather(req.raw.body?.values({ preventCancel: true }) ?? [], maxSize, into)
}

/** A body that is too large is read to its end and dropped, so that its client gets the refusal and keeps its connection. */
async function gatherFromNode(incoming: Readable, maxSize: number, into: BodyBuffer): Promise<Buffer> {
  let size = 0
  await new Promise((resolve, reject) => {
    const add = (part: Buffer) => {
      size += part.length
      if (size <= maxSize) into.add(part)
      else resolve(incoming.off('data', add))
    }
    incoming.on('data', add).on('end', resolve).on('error', reject)
  })
  checkSize(size, maxSize)
  return into.end()
}

async function decode(parts: Transform, encoding: string, maxSize: number, into: BodyBuffer): Promise<Buffer> {
  try {
    return await gather(parts, maxSize, into)
  } catch (error) {
    if (error instanceof StreamError) throw error
    throw new RequestError(undefined, `It is not valid ${encoding}: ${(error as Error).message}`)
  }
}

async function gather(parts: AsyncIterable<Uint8Array> | never[], maxSize: number, into: BodyBuffer): Promise<Buffer> {
  let size = 0
  for await (const part of parts) {
    size += part.length
    checkSize(size, maxSize)
    into.add(part)
  }
  return into.end()
}

function checkSize(size: number, maxSize: number): void {
  if (size > maxSize) throw tooLarge(`is over the limit of ${maxSize} bytes, which --max-body-size raises`)
}

function weigh(bytes: Uint8Array, { values }: Outline, memory: Memory): number {
  const most = Math.min(MAX_VALUES, Math.floor((memory.maxWeight - bytes.length) / VALUE_WEIGHT))
  const cure = most < MAX_VALUES ? ', which --max-bytes-in-flight raises' : ''
  if (values > most) throw tooLarge(`holds ${values} JSON values, over the limit of ${most}${cure}`)
  return bytes.length + values * VALUE_WEIGHT
}

function tooLarge(fault: string): StreamError {
  return new StreamError('request-too-large', `The request body ${fault}.`, { status: 413 })
}

async function parse(bytes: Buffer, outline: Outline) {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b)
    throw new RequestError(undefined, 'It is gzip, so it needs the header Content-Encoding: gzip.')
  try {
    return await readBytes(bytes, outline)
  } catch (error) {
    throw new RequestError(undefined, `It is not valid JSON: ${(error as Error).message}`)
  }
}
