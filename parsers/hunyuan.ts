import type { CallSyntax, FormatDeclaration } from '../src/format/index.ts'

/** Each checkpoint ends all its markers with one of these. */
const SUFFIXES = [':opensource', '', ':6124c78e']

const each = (...spellings: string[]): string[] =>
  spellings.flatMap((spelling) => SUFFIXES.map((suffix) => spelling.replace('%', suffix)))

/** What Hunyuan 3 and 4 share, given how each writes its calls. */
export function hunyuan(callsWith: (suffix: string) => CallSyntax): Omit<FormatDeclaration, 'id'> {
  const [own, ...otherCalls] = SUFFIXES.map(callsWith)
  const [open = '', ...opens] = each('<think%>')
  const [close = '', ...closes] = each('</think%>')
  return {
    turn: each('<｜hy_Assistant%｜>'),
    stops: [...each('<｜hy_eos%｜>'), '<eos:6124c78e>'],
    newTurn: each('<｜hy_User%｜>', '<tool_responses%>'),
    controls: each('<｜hy_User%｜>', '<｜hy_Assistant%｜>'),
    reasoning: { open, close, also: { open: opens, close: closes } },
    ...own,
    otherCalls,
    thinking: {
      toggles: { reasoning_effort: ['no_think', 'high'] },
      opensAfter: ['user', 'tool'],
      effort: { variable: 'reasoning_effort', levels: ['low', 'high'] },
    },
  }
}
