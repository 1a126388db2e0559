// Seeded random assistant turns with awkward values, within what a template can express.
import fc from 'fast-check'

export const WORDS = [
  ...['Paris', 'top-left', '408', 'null', 'True', '1.0', ' ', '    indented', '\t', '\n', '\n\n', 'a\r\nb', 'Zürich'],
  ...[
    '日本語',
    '👩‍👩‍👧',
    '𝒳',
    '"quoted"',
    "it's",
    '\\',
    'C:\\new\\n',
    '&amp; &quot;',
    '<b>bold</b>',
    'a < b',
    '<',
    '>',
  ],
  ...['{', '}', '[1, 2]', '{"city": "Reykjavik"}', '```json\n{}\n```', 'f(x=1), y', ',', ':', '\u00a0x', '\x07'],
]
// Spelled as Python prints them, so that the very same text must come back.
const INTEGERS = ['0', '-7', '408', '9007199254740993', '-123456789012345678901234567890']
const FLOATS = ['1.0', '-0.5', '3.14159', '1e-07', '1e+21', '100000.0']
const KEYS = ['path', 'name', 'arguments', 'type', 'items', 'file-path', 'Zone', '__proto__', 'constructor', '_x1']
/** In a raw value this is how a forgotten closer looks, and it is specified to end the value. */
const LINE_OPENS_KEY = new RegExp(`^[ \\t]*<[^>]*[="](${KEYS.join('|')})[">]`, 'm')
const NESTED_KEYS = [...KEYS, '10', '2', 'città']
const NAMES = ['get_weather', 'f', 'write-file', 'fs.read', 'mcp__db__query2']

const oneOf = (list) => fc.constantFrom(...list)
const joined = (piece, maxLength) => fc.array(piece, { maxLength }).map((pieces) => pieces.join(''))

/** The markers that the template spells, and those that it wrote in a sample turn. */
export function markersIn(text) {
  const found = text.match(/\]<\]minimax\[>\[|\[e~\[|\[\/?[A-Z_]{4,}\]|<[/|｜]?[^\s<>'{}]{1,40}(?: [\w ="]{1,30})?>/g)
  return [...new Set(found)]
}

/** Values as `{ json, schema }`. They are built as text, since a JavaScript value cannot hold every number. */
function values(template, markers) {
  const marker = oneOf(markers)
  // In a raw value, a closer that more markup follows is the real closer: no parser can tell otherwise.
  const piece = fc.oneof(
    { arbitrary: oneOf(WORDS), weight: 3 },
    marker.map((text) => `${text} said`),
  )
  // A closer that no space comes before is taken for a repeat of the value's own.
  const last = marker.map((text) => (text.startsWith('</') ? ` ${text}` : text))
  const text = fc
    .tuple(joined(piece, 5), fc.oneof({ arbitrary: fc.constant(''), weight: 5 }, last))
    .map((parts) => parts.join(''))
    .filter((string) => !template.unwritable.test(string) && !LINE_OPENS_KEY.test(string))
  const typed = (type, json) => json.map((spelled) => ({ json: spelled, schema: { type } }))
  const scalar = fc.oneof(
    { arbitrary: typed('string', text.map(JSON.stringify)), weight: 5 },
    typed('integer', oneOf(INTEGERS)),
    typed('number', oneOf(FLOATS)),
    typed('boolean', oneOf(['true', 'false'])),
    // An untyped tree has no way to write null.
    ...(template.untyped ? [] : [typed('null', fc.constant('null'))]),
  )
  const nest = (inner) =>
    fc.oneof({ arbitrary: scalar, weight: 3 }, listOf(inner, template), objectOf(inner, NESTED_KEYS))
  return nest(nest(nest(scalar)))
}

function listOf(value, { untyped }) {
  return fc.array(value, { maxLength: 3 }).map((all) => {
    // In an untyped tree only the schema tells the items' type, so they all have the first one's.
    const items = untyped ? all.filter(({ schema }) => JSON.stringify(schema) === JSON.stringify(all[0].schema)) : all
    const schema = { type: 'array', items: (untyped && all[0]?.schema) || {} }
    return { json: `[${items.map((item) => item.json).join(', ')}]`, schema }
  })
}

function objectOf(value, keys) {
  return fc.uniqueArray(fc.tuple(oneOf(keys), value), { maxLength: 4, selector: ([key]) => key }).map((members) => ({
    json: `{${members.map(([key, { json }]) => `"${key}": ${json}`).join(', ')}}`,
    schema: { type: 'object', properties: Object.fromEntries(members.map(([key, { schema }]) => [key, schema])) },
  }))
}

/** `count` turns, each as an OpenAI assistant `message` and the `tools` that declare its calls. */
export function randomTurns(template, markers, count, seed) {
  const mentions = template.mentions.map((marker) => `the ${marker} tag, `)
  const prose = joined(oneOf([...WORDS, ...mentions]), 6).filter((text) => text === '' || text.trim() !== '')
  const call = fc.record({ name: oneOf(NAMES), args: objectOf(values(template, markers), KEYS) })
  const calls = fc.uniqueArray(call, { maxLength: template.maxCalls, selector: ({ name }) => name })
  const turns = fc.record({ reasoning: prose, content: prose, calls }).filter((t) => t.content || t.calls.length > 0)
  return fc.sample(turns, { numRuns: count, seed }).map((turn) => asMessage(template, turn))
}

function asMessage(template, { reasoning, content, calls }) {
  const calling = calls.length > 0
  const message = { role: 'assistant', content: calling && !template.contentBesideCalls ? '' : content }
  if (reasoning && template.reasoning && (calling || !template.reasonsOnlyWithCalls))
    message.reasoning_content = reasoning
  const spell = ({ name, args }, n) => ({
    id: template.callId(name, n),
    type: 'function',
    function: { name, arguments: args.json },
  })
  if (calling) message.tool_calls = calls.map(spell)
  const declare = ({ name, args }) => ({
    type: 'function',
    function: { name, description: `Runs "${name}" – carefully.`, parameters: { ...args.schema, required: [] } },
  })
  const unused = { name: 'unused', args: { schema: { type: 'object', properties: { q: { type: 'string' } } } } }
  return { message, tools: [...calls, unused].map(declare) }
}
