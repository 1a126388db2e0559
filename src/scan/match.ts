import * as strings from '../common/strings.ts'
import type { Holes, Pattern } from './pattern.ts'

const { sliceOf, codeAt, lengthOf } = strings

/** A marker, and what it means to the mode that listens for it. */
export type Rule<Exit> = readonly [Pattern, Exit]

export interface Match<Exit> {
  readonly exit: Exit
  /** The marker as the model wrote it, less what was only looked ahead at. */
  text: string
  readonly holes: Holes
}

/** Every match has all the keys, so that all have one shape. */
function emptyHoles(): Holes {
  return { name: undefined, key: undefined, type: undefined, index: undefined, id: undefined, ahead: undefined }
}

const NO_HOLES = emptyHoles()

/** Reads the holes of the texts that a rule matches. */
export class MatchReader<Exit> {
  private readonly exit: Exit
  private readonly holes: readonly (keyof Holes)[]
  private readonly regExp: RegExp | undefined

  constructor([{ source, holes }, exit]: Rule<Exit>) {
    this.exit = exit
    this.holes = [...holes]
    this.regExp = holes.length > 0 ? new RegExp(`^${source}$`) : undefined
  }

  read(text: string): Match<Exit> {
    const { exit, regExp } = this
    if (regExp === undefined) return { exit, text, holes: NO_HOLES }
    const holes = emptyHoles()
    // Reading a character joins the deltas that the text is made of, which `exec` would do far more slowly.
    codeAt(text, 0)
    const groups = regExp.exec(text) as RegExpExecArray
    for (let group = 1; group < groups.length; group++) {
      const value = groups[group]
      if (value === undefined) continue
      const hole = this.holes[group - 1]
      if (hole === 'key') holes.key = value
      else if (hole === 'name') holes.name = value
      else if (hole === 'type') holes.type = value
      else if (hole !== 'ahead') holes[hole as keyof Holes] = value
      else {
        // Any further holes lie inside this one, and belong to the next marker.
        holes.ahead = value
        return { exit, text: sliceOf(text, 0, lengthOf(text) - lengthOf(value)), holes }
      }
    }
    return { exit, text, holes }
  }
}
