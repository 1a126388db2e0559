/** Follows a message through the branches of a template's source, to see whether it is printed. */
import { areExclusive, type Block, type Statement } from './outline.ts'

const ONLY_FIRST = /(?<!not )loop\.first|index0? == [01]\b/

const isHistoryLoop = ({ test }: Block) => /^for \S+ in .{0,40}(messages|msgs)\b(?!\[0\])/.test(test)
const isCallsLoop = ({ test }: Block) => /^for \S+ in .{0,40}tool_calls/.test(test)
const readsContent = ({ text }: Statement) => /(?<!reasoning_)content\b/.test(text) && !text.includes('raise_exception')
const printsContent = (statement: Statement) => statement.prints && readsContent(statement)

/** Whether a test picks messages of this role, of some others, or neither. */
function picks(test: string, role: string): 'it' | 'others' | undefined {
  const namesIt = test.includes(`'${role}'`) || test.includes(`"${role}"`) || test.includes(`${role}_token`)
  if (/!=|not in|if not \(/.test(test)) return namesIt && !/ or /.test(test) ? 'others' : undefined
  if (namesIt || (role === 'assistant' && test.includes('tool_calls'))) return namesIt ? 'it' : undefined
  return /role\b.{0,12}(==| in )|tool_calls/.test(test) ? 'others' : undefined
}

/** The statements of the loop over the history that can run for a message of this role, if it is not the first. */
function reachedBy(role: string, statements: Statement[]): Statement[] {
  const lets = ({ test, passed }: Block) =>
    picks(test, role) !== 'others' &&
    !ONLY_FIRST.test(test) &&
    !passed.some((earlier) => picks(earlier, role) === 'it' && !/ and /.test(earlier))
  return statements.filter(({ within }) => within.some(isHistoryLoop) && within.every(lets))
}

/** Whether a system message is printed where it stands, and is not refused or gathered for the top. In doubt, it is not. */
export function writesAnySystem(statements: Statement[]): boolean {
  const reached = reachedBy('system', statements)
  const own = reached.filter(({ within }) => within.some(({ test }) => picks(test, 'system') === 'it'))
  const isKeptOut = own.some(({ text }) => /^set \w+\.\w+ = .*content|raise_exception.*(begin|first)/s.test(text))
  const usersLoop = reachedBy('user', statements).findLast(printsContent)?.within.find(isHistoryLoop)
  const loops = reached.filter(printsContent).map(({ within }) => within.find(isHistoryLoop))
  return !isKeptOut && loops.length > 0 && loops.every((loop) => loop === usersLoop)
}

/** Whether nothing that reads a message's content can run for one whose calls are printed. In doubt, something can. */
export function dropsTextBesideCalls(statements: Statement[]): boolean {
  const reached = reachedBy('assistant', statements)
  const calling = reached.findLast(({ prints, within }) => prints && within.some(isCallsLoop))
  const readers = reached.filter(readsContent)
  return calling !== undefined && readers.length > 0 && readers.every((reader) => areExclusive(calling, reader))
}
