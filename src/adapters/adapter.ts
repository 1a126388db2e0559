import type { Generate, Generated, GenerateInput } from '../client/index.ts'
import { FORMAT } from '../format/validate.ts'
import { STRING, type Table } from '../options/index.ts'
import type { Model, ModelParts } from '../tokens/index.ts'

/** The options of `createFetch` for one model. Spread them to add others. */
export interface InProcessModel {
  tokenizer: Model
  generate: Generate
  appliesGrammars: boolean
  contextLength?: number
}

/** What an adapter may be told in place of what it would find. */
export type Overrides = Pick<ModelParts, 'format' | 'chatTemplate'>

export const OVERRIDES: Table<Overrides> = { format: FORMAT, chatTemplate: STRING }

/** Runs one turn, handing over each piece, until it ends or `input.signal` is aborted. Gives why it ended. */
type RunTurn = (input: GenerateInput, emit: (piece: Generated) => void) => Promise<string | undefined>

/** The latest turn of each thing that runs turns, which may serve several adapters. */
const latest = new WeakMap<object, Promise<unknown>>()

/** Runs the turns of `runner` one at a time. A turn does not wait for its client, which could then hold up the others. */
export function inTurns(runner: object, run: RunTurn): Generate {
  return async function* (input) {
    let pieces: Generated[] = []
    let isOver = false
    let wake: (() => void) | undefined
    const emit = (piece: Generated) => {
      pieces.push(piece)
      wake?.()
    }
    const end = () => {
      isOver = true
      wake?.()
    }
    const turn = Promise.resolve(latest.get(runner)).then(() => (input.signal.aborted ? undefined : run(input, emit)))
    latest.set(runner, turn.then(end, end))
    while (!isOver || pieces.length > 0) {
      if (pieces.length === 0) await new Promise<void>((resolve) => (wake = resolve))
      const ready = pieces
      pieces = []
      for (const piece of ready) yield piece
    }
    return turn
  }
}

/** The fields that have a value, since a library may take `undefined` to override its default. */
export function given<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)) as Fields
}
