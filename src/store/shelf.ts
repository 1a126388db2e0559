/**
 * One credential's part of the store: lists of JSON values, each under a name.
 *
 * Every turn of a conversation repeats the turns before it, so a list is kept as a tree whose nodes are named by their
 * digests. Where a branch ends depends only on its last child. Two lists that share a run of values thus share its
 * nodes, wherever the run stands in each, and a turn adds little more than what is new in it.
 */
import { createHash } from 'node:crypto'
import { outlineOf, readJson, writeJson } from '../common/index.ts'
import type { Backend } from './backend.ts'

/** One digest in this many ends its branch. */
const USUAL_WIDTH = 16
const MAX_WIDTH = 64
const decoder = new TextDecoder()

/** The top of a list's tree, which is kept under the list's name. */
export interface Root {
  children: string[]
  /** How many levels of branches there are between it and the values. */
  height: number
  /** The bytes of all its values. */
  size: number
  /** How many JSON values they hold, at any depth. */
  count: number
}

/** The server's limits, under which what is recalled counts as part of the request. */
export interface Room {
  /** Waits until so many more bytes and JSON values may be read. Throws if they are too many. */
  reserve(size: number, values: number): Promise<void>
}

/** Lists by their names. */
export type Lists = Map<string, readonly unknown[]>

/** 132 bits that stand for a text. */
export const digest = (text: string): string => createHash('sha256').update(text).digest('base64url').slice(0, 22)

export class Shelf {
  readonly #backend: Backend
  readonly #prefix: string

  constructor(backend: Backend, credentials: readonly string[]) {
    this.#backend = backend
    this.#prefix = `unbraid:${digest(JSON.stringify(credentials))}:`
  }

  /** Names are written last, so that whoever finds one finds its whole list. */
  async put(lists: Lists): Promise<void> {
    const nodes = new Map<string, string>()
    const add = (text: string) => {
      const id = digest(text)
      nodes.set(this.#nodeKey(id), text)
      return id
    }
    const roots = [...lists].map(([name, list]) => [this.#rootKey(name), JSON.stringify(plant(list, add))] as const)
    const isThere = await this.#backend.renew([...nodes.keys()])
    await this.#backend.write([...[...nodes].filter((_, at) => !isThere[at]), ...roots])
  }

  /** The list of each name, if all of it is still there. */
  async get(names: readonly string[], room: Room): Promise<(unknown[] | undefined)[]> {
    return this.open(await this.roots(names), room)
  }

  /** The first half of `get`, for a caller that chooses among the lists by their size. */
  async roots(names: readonly string[]): Promise<(Root | undefined)[]> {
    const found = await this.#read(names.map((name) => this.#rootKey(name)))
    return found.map((bytes) => bytes && parsed<Root>(bytes))
  }

  /** The second half. All the trees are descended together, a level at a time. */
  async open(roots: readonly (Root | undefined)[], room: Room): Promise<(unknown[] | undefined)[]> {
    const total = (measure: 'size' | 'count') => roots.reduce((sum, root) => sum + (root?.[measure] ?? 0), 0)
    if (total('size') > 0) await room.reserve(total('size'), total('count'))
    let level = roots
    while (level.some((root) => root?.height)) {
      const branches = await this.#childrenOf(level.map((root) => (root?.height ? root : undefined)))
      level = level.map((root, at) => {
        if (!root?.height) return root
        const children = branches[at]?.flatMap((bytes) => parsed<string[]>(bytes))
        return children && { ...root, children, height: root.height - 1 }
      })
    }
    return (await this.#childrenOf(level)).map((values) => values?.map(parsed))
  }

  /** The nodes are left to expire, as other lists may share them. */
  delete(names: readonly string[]): Promise<void> {
    return this.#backend.delete(names.map((name) => this.#rootKey(name)))
  }

  /** Gives nothing for a root that has lost a child. */
  async #childrenOf(roots: readonly (Root | undefined)[]): Promise<(Uint8Array[] | undefined)[]> {
    const found = await this.#read(roots.flatMap((root) => root?.children.map((id) => this.#nodeKey(id)) ?? []))
    let end = 0
    return roots.map((root) => {
      const start = end
      end += root?.children.length ?? 0
      const children = found.slice(start, end)
      return root && children.every((bytes) => bytes !== undefined) ? children : undefined
    })
  }

  async #read(keys: readonly string[]): Promise<(Uint8Array | undefined)[]> {
    const distinct = [...new Set(keys)]
    const found = new Map((await this.#backend.read(distinct)).map((bytes, at) => [distinct[at], bytes]))
    return keys.map((key) => found.get(key))
  }

  /** A name may be a client's text, of any length. */
  #rootKey(name: string): string {
    return `${this.#prefix}list:${digest(name)}`
  }

  #nodeKey(id: string): string {
    return `${this.#prefix}node:${id}`
  }
}

/** Builds a list's tree. `add` keeps a node, and gives its digest. */
function plant(list: readonly unknown[], add: (text: string) => string): Root {
  const texts = list.map(writeJson)
  let children = texts.map(add)
  let height = 0
  for (; children.length > USUAL_WIDTH; height++) children = branchesOf(children).map((ids) => add(JSON.stringify(ids)))
  const bytes = Buffer.from(texts.join(''))
  return { children, height, size: bytes.length, count: texts.length + outlineOf(bytes).values }
}

function branchesOf(ids: readonly string[]): string[][] {
  const branches: string[][] = []
  let branch: string[] = []
  for (const id of ids) {
    const width = branch.push(id)
    if (width === 1) branches.push(branch)
    else if (width === MAX_WIDTH || id.charCodeAt(0) % USUAL_WIDTH === 1) branch = []
  }
  return branches
}

function parsed<Value>(bytes: Uint8Array): Value {
  return readJson(decoder.decode(bytes)) as Value
}
