/** Which conditions each statement of a Jinja template stands under, read from its tags without running it. */

/** A loop, a macro, or one branch of an `if`. */
export interface Block {
  /** Its own tag's words, such as `for m in messages` or `elif m.role == 'user'`. */
  test: string
  /** Those of the branches before it, which must all have failed. */
  passed: readonly string[]
  /** The same for all branches of one `if`. */
  choice: object
}

export interface Statement {
  text: string
  prints: boolean
  within: readonly Block[]
}

/** No real template nests or branches so far, and the cost stays linear in one that does. */
const MAX_BLOCKS = 32

export function outline(tags: readonly string[]): Statement[] {
  const statements: Statement[] = []
  let within: readonly Block[] = []
  for (const tag of tags) {
    const text = tag.slice(2, -2).replace(/^[-+]/, '').trim()
    const prints = tag.startsWith('{{')
    const keyword = prints ? '' : (/^\w+/.exec(text)?.[0] ?? '')
    const last = within.at(-1)
    if (['if', 'for', 'macro'].includes(keyword)) within = [...within, { test: text, passed: [], choice: {} }]
    else if (['endif', 'endfor', 'endmacro'].includes(keyword)) within = within.slice(0, -1)
    else if (last && ['elif', 'else'].includes(keyword))
      within = within.with(-1, { test: text, passed: [...last.passed, last.test], choice: last.choice })
    else statements.push({ text, prints, within })
    if (Math.max(within.length, last?.passed.length ?? 0) > MAX_BLOCKS) return []
  }
  return statements
}

/** Whether two statements are in different branches of one `if`. */
export function areExclusive(one: Statement, other: Statement): boolean {
  return one.within.some(
    (block, depth) => other.within[depth]?.choice === block.choice && other.within[depth] !== block,
  )
}
