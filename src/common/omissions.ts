/** What a client sent that the model will not see. */
import type { Warn } from './warnings.ts'

/** Clients choose the names that are quoted, so there must be limits. */
const MAX_WARNINGS = 32
const MAX_NAME = 100

const quoted = (name: unknown): string => JSON.stringify(String(name).slice(0, MAX_NAME))

/** Warns once of each kind of thing that is left out of one request. */
export class Omissions {
  readonly #said = new Set<string>()
  readonly #warn: Warn

  constructor(warn: Warn) {
    this.#warn = (code, message) => {
      if (this.#said.size >= MAX_WARNINGS || this.#said.has(message)) return
      this.#said.add(message)
      warn(code, message)
    }
  }

  /** Refusing it would fail every later turn too, as clients send their whole history each time. */
  item(type: unknown): void {
    this.#warn('item-dropped', `The model cannot be shown an item of type ${quoted(type)}, so it is left out.`)
  }

  /** Gives the note that stands in a file's place, so that the model does not make its content up. */
  file(name: string | null | undefined): string {
    this.#warn('item-dropped', 'The model cannot be shown a file that is not text, such as a PDF, so it gets a note.')
    return `[${name ? `The file ${quoted(name)}` : 'A file'} is left out here, as only text and images can be shown.]`
  }

  /** Clients offer hosted tools unasked, so refusing them would shut those clients out. */
  tool(type: unknown): void {
    const message = `The tool of type ${quoted(type)} is defined by its vendor's own API, so the model was not offered it.`
    this.#warn('tool-dropped', message)
  }

  duplicate(name: string): void {
    this.#warn('tool-dropped', `Several tools are named ${quoted(name)}, so the model was offered only the last.`)
  }

  field(name: string): void {
    this.#warn('field-dropped', `${name} is a service of its vendor's own API, so it has no effect.`)
  }
}

const TEXT_FILE = /^data:(?:text\/[^;,]*|application\/(?:[^;,]*\+)?(?:json|xml|yaml))((?:;[^;,]*){0,4}?);base64,/i

/** The text of a file in a `data:` URL, if it is a text file. */
export function textInFile(url: unknown): string | undefined {
  const head = typeof url === 'string' && TEXT_FILE.exec(url.slice(0, 500))
  if (!head) return undefined
  try {
    const binary = atob((url as string).slice(head[0].length))
    const bytes = new Uint8Array(binary.length)
    for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
    return new TextDecoder(/charset=([\w-]+)/i.exec(head[1] as string)?.[1]).decode(bytes)
  } catch {
    return undefined
  }
}
