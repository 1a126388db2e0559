/** Asks a running server what it serves. */

import { isObject, type Json } from '../../common/index.ts'
import { inert } from '../../common/inert.ts'
import { jsonOrText } from '../../common/wire.ts'
import { InputError, reasonOf } from '../../files/errors.ts'
import { engineError, excerpt } from '../../stream/errors.ts'
import { KEY_VARIABLE } from './agents.ts'

/** An engine may load a model in order to tell of it. */
const TIMEOUT_MS = 300_000
const MAX_LISTED = 10

/** The address without `/v1`, which people may or may not write. */
export function rootOf(given: string): string {
  const text = given.includes('://') ? given : `http://${given}`
  const url = URL.canParse(text) ? new URL(text) : undefined
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search)
    throw new Error("Give the proxy's address, such as http://127.0.0.1:8080, and any key with --api-key.")
  return url.origin + url.pathname.replace(/(\/v1)?\/*$/, '')
}

/** `wanted` may be left out if the server has only one model. */
export async function askServer(url: string, key: string | undefined, wanted: string | undefined) {
  async function get(path: string): Promise<Json | undefined> {
    const headers = key ? { authorization: `Bearer ${key}` } : undefined
    const init = { headers, redirect: 'manual', signal: AbortSignal.timeout(TIMEOUT_MS) } as const
    const response = await fetch(url + path, init).catch((error) => {
      throw new InputError(url, `${reasonOf(error.cause ?? error)}. Start \`unbraid serve\`, or give its address.`)
    })
    const body = jsonOrText(await response.text())
    if (response.ok || response.status === 404) return response.ok && isObject(body) ? body : undefined
    const cure = response.status === 401 ? ` Give the key with --api-key or ${KEY_VARIABLE}.` : ''
    throw new InputError(url, `status ${response.status}: ${excerpt(engineError(body).message)}${cure}`)
  }

  const cards = [(await get('/v1/models'))?.data].flat().filter(isObject)
  const names = cards.map(({ id }) => id).filter((id) => typeof id === 'string')
  const listed = names.slice(0, MAX_LISTED).map(excerpt).join(', ') + (names.length > MAX_LISTED ? ', …' : '')
  const model = wanted ?? (names.length === 1 ? names[0] : undefined)
  if (!model && listed) throw new InputError(url, `it lists several models (${listed}). Name one with --model.`)
  if (!model) throw new InputError(url, 'it lists no model. Check the address, or name one with --model.')
  if (inert(model) !== model || /[\t\n]|\p{Surrogate}/u.test(model))
    throw new InputError(url, `the model's name holds control characters: ${JSON.stringify(excerpt(model))}`)
  const card = (await get(`/v1/models/${encodeURIComponent(model)}`)) ?? cards.find(({ id }) => id === model)
  if (!card && names.length > 0) throw new InputError(url, `it serves no model called ${model}, only ${listed}.`)
  const sizes = [card?.context_window, card?.max_model_len] as number[]
  return { model, contextLength: sizes.find((size) => Number.isSafeInteger(size) && size > 0) }
}
