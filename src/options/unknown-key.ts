import { distance, simplify } from './names.ts'
import type { AnyTable, Terms } from './types.ts'

/** Where the keys belong that are most often given to the wrong function. */
export const HOMES: Readonly<Record<string, string>> = {
  'a field of the request':
    'messages stream temperature top_p max_tokens response_format parallel_tool_calls reasoning_effort chat_template_kwargs',
  'an option of parse': 'finishReason',
  'an option of createParser and wrapStream, and a field of the request': 'tools toolChoice stop',
  'an option of createParser and wrapStream': 'prompt startsIn assume maxCalls limits',
  'an option of wrapStream and createFetch': 'onDiagnostic reasoningField record maxEventSize checkCalls',
  'an option of wrapStream': 'detokenizer includeReasoning onTurn',
  'an option of adjustRequest and createFetch': 'engine chatTemplate thinking thinkingBudget structuralTag hook',
  'an option of createFetch': 'mode models tokenizer fetch generate onWarning retries',
  'an option of createApp and serve': 'upstream apiKey upstreamKey store',
  'an option of serve': 'host port',
}

/** What to write in place of a key that the table at `path` lacks. */
export function adviceOn(key: string, table: AnyTable, path: string, { noun, top = table }: Terms): string {
  if (Object.keys(table).length === 0) return 'There are none to give.'
  const above = path && `${path}.`
  const inner = Object.entries(table).flatMap(([outer, check]) => keysOf(check.table ?? {}, `${above}${outer}.`))
  const own = keysOf(table, above).sort((a, b) => distance(key, a.name) - distance(key, b.name))
  const isSame = (name: string) => simplify(name) === simplify(key)

  const same = [...own, ...inner].find(({ name }) => isSame(name))
  if (same) return `Did you mean "${same.path}"?`

  const near = own.filter(({ name }) => isNear(key, name)).slice(0, 3)
  const nearest =
    near.length > 0
      ? `Did you mean ${near.map(({ path }) => `"${path}"`).join(' or ')}?`
      : `The keys, nearest first, are ${own.map(({ name }) => name).join(', ')}.`
  const outermost = Object.keys(top).find(isSame)
  if (outermost) return `"${outermost}" belongs at the top level. ${nearest}`
  const home = !noun && !path && Object.keys(HOMES).find((home) => HOMES[home]?.split(' ').some(isSame))
  return home ? `It is ${home}. ${nearest}` : nearest
}

function keysOf(table: AnyTable, above: string): { name: string; path: string }[] {
  return Object.keys(table).map((name) => ({ name, path: above + name }))
}

/** A slip in every third letter at most, or one name within the other. */
function isNear(given: string, known: string): boolean {
  const [short = '', long = ''] = [simplify(given), simplify(known)].sort((a, b) => a.length - b.length)
  return distance(given, known) <= Math.round(short.length / 3) || (short.length > 3 && long.includes(short))
}
