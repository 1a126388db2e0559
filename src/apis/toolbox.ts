import type { ChatTool, JsonSchema } from '../common/index.ts'
import type { Omissions } from '../common/omissions.ts'
import { compact } from './api.ts'

/** How the client knows a tool that the model knows as a plain function. */
export interface ClientTool {
  name: string
  namespace?: string | undefined
  /** Its type in the client's API, such as `function` or `apply_patch`. */
  type: string
}

/** A tool as the model is shown it. */
export interface Definition {
  description?: string | null | undefined
  parameters?: JsonSchema | null | undefined
  strict?: boolean | null | undefined
}

interface Entry {
  client: ClientTool
  chat: ChatTool
  state: 'offered' | 'deferred' | 'withdrawn'
}

/** Where OpenAI's tools stand if they are given no namespace. */
const DEFAULT_NAMESPACE = 'functions'

/** The name by which the model knows a tool. Few templates and grammars take a dot in one. */
export function qualified(name: string, namespace?: string | null): string {
  if (!namespace || namespace === DEFAULT_NAMESPACE) return name
  return namespace.endsWith('__') ? namespace + name : `${namespace}__${name}`
}

/** The tools of a request, as its history loads and withdraws them. */
export class Toolbox {
  readonly #entries = new Map<string, Entry>()
  readonly #omissions: Omissions
  #spellings: Map<string, ClientTool | undefined> | undefined

  constructor(omissions: Omissions) {
    this.#omissions = omissions
  }

  get offered(): ChatTool[] {
    return [...this.#entries.values()].filter(({ state }) => state === 'offered').map(({ chat }) => chat)
  }

  /** A tool in the request's own list. A deferred one is not shown until it is loaded. */
  declare(client: ClientTool, definition: Definition, isDeferred?: boolean | null): void {
    const name = qualified(client.name, client.namespace)
    if (this.#entries.has(name)) this.#omissions.duplicate(name)
    this.add(client, definition, isDeferred)
  }

  /** A tool that the history brings, which may well take the place of an earlier one. */
  add(client: ClientTool, { description, parameters, strict }: Definition, isDeferred?: boolean | null): void {
    const name = qualified(client.name, client.namespace)
    const chat: ChatTool = { type: 'function', function: compact({ name, description, parameters, strict }) }
    const isHidden = isDeferred && this.#entries.get(name)?.state !== 'offered'
    this.#entries.set(name, { client, chat, state: isHidden ? 'deferred' : 'offered' })
    this.#spellings = undefined
  }

  /** The names of all tools, or of those in one namespace. */
  names(namespace?: string): string[] {
    const all = [...this.#entries]
    return all.filter(([, { client }]) => !namespace || client.namespace === namespace).map(([name]) => name)
  }

  has(name: string): boolean {
    return this.#entries.has(name)
  }

  offer(name: string): void {
    this.#move(name, 'offered')
  }

  withdraw(name: string): void {
    this.#move(name, 'withdrawn')
  }

  /** Offers a tool if it is only deferred. */
  load(name: string): void {
    if (this.#entries.get(name)?.state === 'deferred') this.offer(name)
  }

  /** For a request in which the model has no means to load them. */
  loadAll(): void {
    for (const name of this.#entries.keys()) this.load(name)
  }

  /** The tool that a call means: `sea__tide` may also be written `sea.tide` or, if no other has that name, `tide`. */
  find(written: string): ClientTool | undefined {
    const exact = this.#entries.get(written)?.client
    if (exact) return exact
    this.#spellings ??= this.#otherSpellings()
    const key = written.toLowerCase()
    return this.#spellings.get(key) ?? this.#spellings.get(key.replace(`${DEFAULT_NAMESPACE}.`, ''))
  }

  #otherSpellings(): Map<string, ClientTool | undefined> {
    const spellings = new Map<string, ClientTool | undefined>()
    for (const { client } of this.#entries.values()) {
      const { name, namespace } = client
      for (const spelling of namespace ? [name, `${namespace}.${name}`] : [name]) {
        const key = spelling.toLowerCase()
        spellings.set(key, spellings.has(key) ? undefined : client)
      }
    }
    return spellings
  }

  #move(name: string, state: Entry['state']): void {
    const entry = this.#entries.get(name)
    if (entry) entry.state = state
  }
}
